"""Replaces a document's links with tags."""

import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import quote

from webarc_dagster.citations.plain_links import Links, PlainLink
from webarc_dagster.mapping.find_citations import Citation, citations_in
from webarc_dagster.mapping.lines import clean, tags_in
from webarc_dagster.mapping.tags import bare_tag
from webarc_dagster.mapping.text_file import decoded

_TAG_AFTER = re.compile(r"[ (]{0,2}\[[^\[\]]{5,30}\]")
_TAG_BEFORE = re.compile(r"\[[^\[\]]{5,30}\][ :(—–-]{0,3}$")
_LINE_START = re.compile(r"(?:^|[\r\n])[\ufeff \t>]*+(?:(?:[-+*]|[0-9]++[.)]) ++)?$")
_BLOCK_MARKER = re.compile(r"^(?:[0-9]{1,9}(?=[.)] )|(?=[-+*] |#++ |>))")
_SCHEME = re.compile(r"https?://", re.IGNORECASE)
_GENERIC_LINK_TEXT = re.compile(
    r"(?:\W|[0-9]|\b(?:click|see|read|more|here|this|that|the|these|it|link|page|post|article"
    r"|source|ref|docs?|documentation|(?:web)?site)\b)*+",
    re.IGNORECASE,
)
_LOOKBEHIND_CHARACTERS = 40


def label_of(link: PlainLink) -> str:
    """What the link calls its page; nothing if that is only `here` or the like."""
    names = (clean(" ".join(words.split())) for words in (link.title, link.text))
    return next(
        (it for it in names if "://" not in it and not _GENERIC_LINK_TEXT.fullmatch(it)), ""
    )


def tags_beside(text: str, link: PlainLink) -> list[str]:
    after = _TAG_AFTER.match(text, link.end)
    before = _TAG_BEFORE.search(text[max(link.start - _LOOKBEHIND_CHARACTERS, 0) : link.start])
    return [tag for found in (before, after) if found for tag in tags_in(found[0])]


def retagged(text: str, links: Links, tagged: Sequence[tuple[PlainLink, Citation]]) -> str:
    """A link definition that only these links used is removed too."""
    done = {link for link, _ in tagged}
    needed = links.still_needed | {it.definition for it in links.plain if it not in done}
    replacements = [
        (link.start, link.end, _replacement(text, link, cited)) for link, cited in tagged
    ]
    for definition in {link.definition for link in done} - needed:
        if definition:
            start = definition.start
            while text[start - 1 : start] == " ":
                start -= 1
            if text[start - 1 : start] in ("", "\r", "\n", "\ufeff"):
                replacements.append((start, definition.end, ""))
    parts: list[str] = []
    copied = 0
    for start, end, new in sorted(replacements):
        parts += text[copied:start], new
        copied = end
    return "".join(parts) + text[copied:]


def has_expected_citations(before: str, after: str, new: Sequence[Citation], file: str) -> bool:
    """Whether the edited document cites all that it did, and these, and nothing else."""

    def cited(text: str) -> Counter[str | None]:
        return Counter(found.tag for found in citations_in(decoded(text.encode()), file))

    return cited(after) == cited(before) + Counter(citation.tag for citation in new)


def is_cited_already(text: str, link: PlainLink, key: str | None, mapped: set[str]) -> bool:
    """True beside its own tag, and beside an unmapped tag, whose only record it may be."""
    return any(tag not in mapped or tag == bare_tag(key or "") for tag in tags_beside(text, link))


def _replacement(text: str, link: PlainLink, cited: Citation) -> str:
    anchor = quote(cited.anchor, safe="/:=&%~!$'()+?@")
    tag = f"[{cited.tag}{f'#{anchor}' if anchor else ''}]"
    is_url = _SCHEME.search(link.text) and len(link.text.split()) == 1
    is_number = link.definition and link.text.isdigit()
    words = "" if is_url or is_number else _SCHEME.sub("", link.text).strip(" ")
    following = text[link.end : link.end + 1]
    if _LINE_START.search(text[max(link.start - _LOOKBEHIND_CHARACTERS, 0) : link.start]):
        # At the start of a line, `1. Words` would begin a list, and `[web:001]:` a definition.
        words = _BLOCK_MARKER.sub(lambda marker: marker[0] + "\\", words)
        if not words and following == ":":
            tag = f"\\{tag[:-1]}\\]"
    return f"{words} {tag}".lstrip(" ") + " " * (following == "(")
