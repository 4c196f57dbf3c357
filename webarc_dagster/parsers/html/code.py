"""Code blocks: the exact text, without what a highlighter adds, and the language."""

import re

from selectolax.lexbor import LexborNode

from webarc_dagster.parsers.html.inline import fence_for
from webarc_dagster.parsers.html.tags import NON_TEXT, word_set

_GUTTER = re.compile(
    r"(?:^|[\s_-])(?:linenos?|linenodiv|lnt?|gutter|line-?num(?:ber)?|line-numbers-rows"
    r"|ln-numbers|blob-num|crayon-nums)(?:\s|$)|LineNumber",
)
_NUMBERS = re.compile(r"[\d\s:.]*")
_MAX_GUTTER_DEPTH = 8
_LINE_TAGS = word_set("div p li tr")
_LINE_CLASS = re.compile(r"(?:^|\s)(?:(?:code|token)-)?line(?:\s|$)")
_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-source-|highlight-|brush:\s*|sourceCode |src-)([\w+#-]+)"
)
_LANGUAGE_NAME = re.compile(r"[a-z][a-z0-9+#_-]{0,23}")
_NO_LANGUAGE = word_set("default none text plain plaintext txt undefined auto wrapper container")


def code_block(node: LexborNode) -> list[str]:
    """The lines of a fenced block, or none if it would be empty."""
    code = _text(node).replace("\r\n", "\n").replace("\r", "\n").replace("\f", "\n")
    code = code.replace("\xa0", " ").lstrip("\n").rstrip()
    if not code:
        return []
    fence = fence_for(code, 3)
    return [fence + _language(node), *code.split("\n"), fence]


def _text(block: LexborNode) -> str:
    parts = ["\n"]
    # A line element ends its line unless the text that follows does so itself.
    line_ended = False
    stack = [(block.iter(include_text=True), False)]
    while stack:
        for node in stack[-1][0]:
            tag = node.tag
            if tag in ("-text", "br"):
                if text := "\n" if tag == "br" else node.text_content:
                    if line_ended and text[0] != "\n" and parts[-1][-1] != "\n":
                        parts.append("\n")
                    parts.append(text)
                    line_ended = False
            elif node.is_element_node and tag != "button" and tag not in NON_TEXT:
                classes = node.attrs.get("class") or ""
                if len(classes) > 1 and len(stack) < _MAX_GUTTER_DEPTH and is_gutter(node):
                    continue
                is_line = tag in _LINE_TAGS or (
                    "line" in classes and bool(_LINE_CLASS.search(classes))
                )
                if is_line and (line_ended or tag in _LINE_TAGS) and parts[-1][-1] != "\n":
                    parts.append("\n")
                    line_ended = False
                if tag in _LINE_TAGS and node.first_child is None and "line" in classes:
                    parts.append("\n")
                stack.append((node.iter(include_text=True), is_line))
                break
        else:
            line_ended |= stack.pop()[1]
    return "".join(parts)


def is_gutter(node: LexborNode) -> bool:
    """Whether the element holds line numbers.

    Checks the text too, because some highlighters put the same class on the line of code.
    """
    classes = node.attrs.get("class") or ""
    return bool(_GUTTER.search(classes)) and _NUMBERS.fullmatch(node.text()) is not None


def _language(block: LexborNode) -> str:
    candidates = [child for child in block.iter() if child.tag == "code"][:1]
    node: LexborNode | None = block
    while node is not None and node.is_element_node and len(candidates) < 8:
        candidates.append(node)
        node = node.parent
    for candidate in candidates:
        if candidate.tag in ("body", "html"):  # There, lang-en is the language of the prose.
            break
        attributes = candidate.attributes
        match = _LANGUAGE.search(attributes.get("class") or "")
        name = (
            attributes.get("data-language") or attributes.get("data-lang") or (match and match[1])
        )
        if name and _LANGUAGE_NAME.fullmatch(name := name.lower()):
            return "" if name in _NO_LANGUAGE else name
    return ""
