"""Renders one paragraph's runs of styled text as Markdown.

It escapes only what would turn the page's text into HTML, a link or code. Underscores are left
alone: keeping `__init__` as typed matters more than a rare stray emphasis.
"""

import re
from typing import NamedTuple


class InlineStyle(NamedTuple):
    href: str = ""
    mark: str = ""  # The outermost emphasis; nesting it adds nothing that a reader needs.
    code: bool = False


Run = tuple[InlineStyle, str]
PLAIN = InlineStyle()
# Stands for <br> until white space has been collapsed. The parser lets no NUL into text.
LINE_BREAK = "\0"

_SPECIAL_CHARACTERS = tuple("&*]<\\`~")
_NEEDS_ESCAPE = re.compile(
    r"""[\\`<&*(~]
    (?: (?<=\\)(?![^\W_]|\ )            # a backslash that would escape what follows
      | (?<=`)
      | (?<=<)(?![\d =])                # a tag, comment or autolink
      | (?<=&)(?=\#?\w{1,32};)          # an entity
      | (?<=[^ ]\*) | (?<=\*)(?!\ )     # emphasis, but not a * b
      | (?<=\]\()                       # a link's target
      | (?<=~)(?=~) )""",
    re.X,
)
_BLOCK_START = re.compile(r"(?:#{1,6}|[-+*])(?: |$)|>|[-=_*:| ]+$|\[[^\]]*\]:|~~~")
_NUMBERED = re.compile(r"\d{1,9}(?=[.)](?: |$))")
_BACKTICKS = re.compile("`+")


def render_lines(runs: list[Run]) -> list[str]:
    """The paragraph's lines, with "" where two line breaks meet."""
    while len(runs) > 1 and runs[-1][1].isspace():
        runs.pop()
    if len(runs) > 1:
        runs = _merge_runs(runs)
    style, text = runs[0]
    if len(runs) == 1 and LINE_BREAK not in text and not (style.code or style.mark):
        text = escape(_collapse_whitespace(text)).strip()
        if not (text and style.href):
            return [text]
        if "[" not in text and "]" not in text:
            return [f"[{text}]({style.href})"]
    return [line.strip() for line in _render_styles(runs).split(LINE_BREAK)]


def _merge_runs(runs: list[Run]) -> list[Run]:
    joined = []
    current = runs[0][0]
    texts: list[str] = []
    for style, text in runs:
        if style == current:
            texts.append(text)
        else:
            joined.append((current, "".join(texts)))
            current, texts = style, [text]
    joined.append((current, "".join(texts)))
    return joined


def _collapse_whitespace(text: str) -> str:
    text = text.strip()
    return text if text.isprintable() and "  " not in text else " ".join(text.split())


def escape(text: str) -> str:
    if not text.isascii():
        text = text.replace("\xad", "").replace("\u200b", "").replace("\ufeff", "")
    for character in _SPECIAL_CHARACTERS:  # Several times faster than one regular expression.
        if character in text:
            return _NEEDS_ESCAPE.sub(r"\\\g<0>", text)
    return text


def escape_start(line: str) -> str:
    """Stops a line of text from reading as a heading, list, quote, rule or link definition."""
    if line[0].isalpha():
        return line
    if number := _NUMBERED.match(line):
        # As a list item it would show the same number, so only a bare one needs the backslash.
        rest = line[number.end() + 2 :]
        if not rest or _BLOCK_START.match(rest) or _NUMBERED.match(rest):
            return f"{number[0]}\\{line[number.end() :]}"
    return "\\" + line if _BLOCK_START.match(line) else line


def fence_for(code: str, min_length: int) -> str:
    longest = max(map(len, _BACKTICKS.findall(code))) if "`" in code else 0
    return "`" * max(min_length, longest + 1)


def _render_styles(runs: list[Run]) -> str:
    spans = _spans(runs)
    parts = [" "]
    href = ""
    for index, (style, text) in enumerate(spans):
        if style.href != href:
            if href:
                parts.append(f"]({href})")
            if style.href and parts[-1].endswith("!"):
                parts[-1] = parts[-1][:-1] + "\\!"
            if href := style.href:
                parts.append("[")
        if style.code:
            fence = fence_for(text, 1)
            text = f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"
        else:
            text = escape(text)
            if text.startswith("(") and parts[-1].endswith("]"):
                text = "\\" + text
            if href and text.count("[") != text.count("]"):
                text = text.replace("[", "\\[").replace("]", "\\]")
            if style.mark and text and _can_emphasise(spans, index):
                text = f"{style.mark}{text}{style.mark}"
        if text:
            parts.append(text)
    if href:
        parts.append(f"]({href})")
    return "".join(parts)


def _spans(runs: list[Run]) -> list[Run]:
    """The runs, with the white space at their edges moved outside the markup."""
    spans: list[Run] = []
    gap = ""
    for style, raw in runs:
        for number, line in enumerate(raw.split(LINE_BREAK)):
            if number:
                gap = LINE_BREAK * 2 if LINE_BREAK in gap else LINE_BREAK
            if line[:1].isspace():
                gap = gap or " "
            text = _collapse_whitespace(line)
            if not text.strip("\xad\u200b\ufeff"):
                continue
            if spans:
                before = spans[-1][0]
                same_link = before.href == style.href
                if not gap and before.code and style.code and same_link:
                    gap = " "  # Touching fences would read as one longer fence.
                if gap:
                    inside = same_link and gap == " " and style.href
                    spans.append((InlineStyle(style.href) if inside else PLAIN, gap))
            spans.append((style, text))
            gap = " " if line[-1].isspace() else ""
    return spans


def _can_emphasise(spans: list[Run], index: int) -> bool:
    """Emphasis inside a word would split it for search, and often not parse."""
    for neighbour, edge in ((index - 1, -1), (index + 1, 0)):
        if 0 <= neighbour < len(spans):
            style, text = spans[neighbour]
            if text[edge].isalnum() or style.mark == spans[index][0].mark:
                return False
    return True
