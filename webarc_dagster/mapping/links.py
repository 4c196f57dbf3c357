"""Finds the URLs on one line of a mapping, as they were typed.

A Markdown renderer would read `_` and `*` in a bare URL as emphasis and `&copy=` as an entity, and
would percent-encode the rest. Each of those is another URL.
"""

import re
from collections.abc import Iterator, Mapping

ORDINARY_ORIGIN = r"https?://[\w.-]++(?::(?:[1-5]?[0-9]{1,4}|6[0-4][0-9]{3}))?"

_SCHEME = r"(?:[a-z][a-z0-9+]{1,15}+://|(?:mailto|javascript|data|tel|urn|file):(?=[^\s*_]))"
_LINK_TEXT = r"(?>(?:[^\[\]]++|\[[^\[\]]*+\])*)"
_LINK = re.compile(
    rf"(?<![a-z0-9])(?P<bare>{_SCHEME}[^\s<>`]*+)"
    rf"|<(?P<angled>{_SCHEME}[^<>]*+)>"
    rf"|(?P<image>!)?\[(?P<text>{_LINK_TEXT})\]\( *+"
    r"(?P<target><[^<>]*+>|(?>(?:\\.|[^\s()]|\((?:[^\s()]|\([^\s()]*+\))*\))*))"
    r"""(?: ++(?:"[^"]*+"|'[^']*+'))? *+\)"""
    r"""|<a (?>[^<>]*?href=)["'](?P<href>[^"'<>]*+)["'][^<>]*+>(?P<anchor>[^<>]*+)(?:</a>)?""",
    re.IGNORECASE,
)
_ABSOLUTE = re.compile(rf"{_SCHEME}|www\.", re.IGNORECASE)
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_REFERENCE = re.compile(r"\[([^\[\]]++)\](?:\[([^\[\]]*+)\]|(?![(:]))")
DEFINITION = re.compile(r"^\[([^\[\]\n]++)\]:\s*+<?([^\s<>]++)>?(?: ++[\"'(].*+)? *+$", re.M)

_BRACKET_PAIRS = {"(": ")", "[": "]", "（": "）"}
_QUOTES = {"*": "*", "_": "_", '"': '"', "'": "'", "“": "”", "‘": "’", "«": "»"}
_BRACKET = re.compile(r"[()\[\]（）]")

# The text before the link, its URL, and the words it shows. The last has only the text left over.
Piece = tuple[str, str, str]


def pieces(line: str) -> Iterator[Piece]:
    """Split a line at its absolute links. A relative link or an image stays behind as its text."""
    before, offset = "", 0
    while link := _LINK.search(line, offset):
        before += line[offset : link.start()]
        offset, link_text, tail = link.end(), "", ""
        if url := link["bare"]:
            url = _trim_bare_url(url, before, line[offset : offset + 2])
            tail = link[0][len(url) :]
        elif not (url := link["angled"]):
            url = (link["target"] or link["href"] or "").strip("<>").replace("&amp;", "&")
            link_text = link["text"] or link["anchor"] or ""
            if link["image"] or not _ABSOLUTE.match(url):
                before += link_text
                continue
        yield before, unescape(url.strip()), link_text
        before = tail
    yield before + line[offset:], "", ""


def unescape(text: str) -> str:
    return _ESCAPE.sub(r"\1", text) if "\\" in text else text


def _trim_bare_url(url: str, before: str, after: str) -> str:
    """Drop only punctuation that belongs to the surrounding text: `…/Apple_Inc.` keeps its dot."""
    if before:
        opened = before[len(before.rstrip("".join(_QUOTES))) :]
        closing = "".join(_QUOTES[mark] for mark in reversed(opened))
        if closing and (end := url.rfind(closing)) > 0 and not url[end:].strip(closing + ".,;:)"):
            return url[:end]
        if any(before.rfind(left) > before.rfind(right) for left, right in _BRACKET_PAIRS.items()):
            depth = 0
            for bracket in _BRACKET.finditer(url):
                depth += 1 if bracket[0] in _BRACKET_PAIRS else -1
                if depth < 0:
                    return url[: bracket.start()]
    if not after:
        return url
    ends_sentence = after[1:].isalnum() and url[-1] in ".:"
    return url[:-1] if ends_sentence or url[-1] in ",;" else url


def referenced_names(text: str) -> set[str]:
    """The names that `[text][name]` and `[name]` refer to."""
    return {(found[2] or found[1]).casefold() for found in _REFERENCE.finditer(text)}


def with_references(line: str, defined: Mapping[str, str]) -> str:
    """Write `[text][name]` and `[name]` as inline links."""

    def inline(reference: re.Match[str]) -> str:
        url = defined.get((reference[2] or reference[1]).casefold())
        return f"[{reference[1]}](<{url}>)" if url else reference[0]

    return _REFERENCE.sub(inline, line)
