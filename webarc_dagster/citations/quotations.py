"""Finds the quotations that are next to tags."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from webarc_dagster.mapping.blocks import blocks
from webarc_dagster.mapping.find_citations import GROUP, Citation, in_prose, is_markdown
from webarc_dagster.mapping.spans import MASK, masked

_MAX_TAG_DISTANCE = 80  # Characters. A quotation further from its tag may not be from that source.
_MAX_NEIGHBOURS = 10
_ANY_QUOTE_MARK = re.compile(r"[\"'“„«「『‘>]")
_QUOTED = re.compile(
    r"“[^“”]*+”|„[^„“”]*+[“”]|«[^«»]*+»|「[^「」]*+」|『[^『』]*+』"
    r'|(?<![^\W_])["“](?!\s)[^"“”]*+["”]'
    r"|(?<![^\W_])(?P<single>['‘])(?!\s)(?:[^'‘’]|(?<=\w)['’](?=\w))*+['’]"
)
_NOT_PROSE = re.compile(r"(?<=\])\([^()]*+\)|</?[a-zA-Z][^<>]*+>")
_NEW_SENTENCE = re.compile(r"[.!?][\"”’'»*_)]*+\s++[A-Z]|[。！？].")
# Between a quotation and its tag: no words, or a source's name in brackets or after a dash.
_ATTRIBUTED = re.compile(r"\W*+|[^\w(—–]*+(?:[(—–]|according to|per )[^.;()]*+", re.IGNORECASE)
_INTRODUCED = re.compile(
    r"(?:[:：]|\b(?:says?|said|states?|stated|writes|wrote|notes|reads|warns|promises|puts it)"
    r"(?: that)?|\b(?:according to|per) .*)[\s,*_]*+\Z",
    re.IGNORECASE | re.DOTALL,
)
_ATTRIBUTION = re.compile(r"(?:^|\n)[*_]*+(?:[—–―]|--|Source:)[^\n]*+\Z|\s[—–―][^\n—–]*\]\W*+\Z")
_IN_BLOCK_QUOTE = re.compile(r"[ \t]*+(?:(?:[-+*]|[0-9]++[.)]) ++)?>")


@dataclass(frozen=True, slots=True)
class Quotation:
    text: str
    nearest: tuple[Citation, ...]
    others: tuple[Citation, ...]  # In the same paragraph.
    # Quotation marks also set off names, and a block quote may be a note. Unless it is certain,
    # only an earlier version of the source can show that it was a quotation.
    is_certain: bool


@dataclass(frozen=True, slots=True)
class _TagGroup:
    """One pair of brackets, or several with no word between them."""

    start: int
    end: int
    citations: tuple[Citation, ...]


@dataclass(frozen=True, slots=True)
class _Paragraph:
    text: str
    prose: str  # The text with code, HTML tags and link targets masked.
    tags: list[_TagGroup]
    is_quoted: bool

    @property
    def citations(self) -> tuple[Citation, ...]:
        return tuple(citation for tags in self.tags for citation in tags.citations)


def quotations(text: str, file: str) -> Iterator[Quotation]:
    if not _ANY_QUOTE_MARK.search(text):
        return
    paragraphs = list(_paragraphs(text, file))
    for paragraph in paragraphs:
        for match in _QUOTED.finditer(paragraph.prose) if paragraph.tags else ():
            yield _inline(paragraph, match)
    runs = [list(run) for _, run in groupby(paragraphs, key=lambda it: it.is_quoted)]
    for index, run in enumerate(runs):
        if run[0].is_quoted:
            before = runs[index - 1][-1].citations[-_MAX_NEIGHBOURS:] if index else ()
            after = runs[index + 1][0].citations[:_MAX_NEIGHBOURS] if runs[index + 1 :] else ()
            yield from _block(run, before + after)


def _paragraphs(text: str, file: str) -> Iterator[_Paragraph]:
    if is_markdown(file):
        lines = text.split("\n")
        for kind, first, content, _ in blocks(text):
            if kind not in ("code", "unclosed"):
                is_quoted = bool(_IN_BLOCK_QUOTE.match(lines[first - 1]))
                yield _paragraph(content, file, first, is_quoted)
    else:
        first = 1
        for is_blank, run in groupby(text.split("\n"), key=lambda line: not line.strip()):
            lines = list(run)
            if not is_blank:
                yield _paragraph("\n".join(lines), file, first, False)
            first += len(lines)


def _paragraph(text: str, file: str, line: int, is_quoted: bool) -> _Paragraph:
    prose = _NOT_PROSE.sub(lambda found: MASK * len(found[0]), masked(text))
    tags: list[_TagGroup] = []
    counted = 0
    for group in GROUP.finditer(prose):
        start, end = group.span()
        line, counted = line + text.count("\n", counted, start), start
        if found := tuple(it for it in in_prose(group[0], file, line) if isinstance(it, Citation)):
            if tags and not prose[tags[-1].end : start].strip(f" \n,;{MASK}"):
                earlier = tags.pop()
                start, found = earlier.start, earlier.citations[-_MAX_NEIGHBOURS:] + found
            tags.append(_TagGroup(start, end, found))
    return _Paragraph(text, prose, tags, is_quoted)


def _inline(paragraph: _Paragraph, match: re.Match[str]) -> Quotation:
    start, end = match.span()

    def distance(tags: _TagGroup) -> tuple[bool, int]:
        """A tag of the same sentence is the nearer, and of those, one that follows."""
        follows = tags.start > start
        left, right = (end - 2, tags.start) if follows else (tags.end, start + 1)
        if right - left > _MAX_TAG_DISTANCE:
            return True, right - left
        is_apart = bool(_NEW_SENTENCE.search(paragraph.prose, left, right))
        return is_apart, right - left if follows else right - left + _MAX_TAG_DISTANCE // 4

    index = bisect_left(paragraph.tags, start, key=lambda tags: tags.start)
    around = paragraph.tags[max(index - _MAX_NEIGHBOURS, 0) : index + _MAX_NEIGHBOURS]
    nearest, *rest = sorted(around, key=distance)
    others = tuple(citation for tags in rest for citation in tags.citations)
    is_near = not distance(nearest)[0] and not match["single"]
    is_certain = is_near and _is_attributed(paragraph.prose, start, end, nearest)
    return Quotation(paragraph.text[start + 1 : end - 1], nearest.citations, others, is_certain)


def _is_attributed(prose: str, start: int, end: int, tags: _TagGroup) -> bool:
    """Whether the sentence gives these words as the source's, and not just as a name."""
    if _INTRODUCED.search(prose, max(start - _MAX_TAG_DISTANCE, 0), start):
        return True
    between = prose[end : tags.start] if tags.start > start else prose[tags.end : start]
    return bool(_ATTRIBUTED.fullmatch(between))


def _block(run: Sequence[_Paragraph], around: tuple[Citation, ...]) -> Iterator[Quotation]:
    """Its tag is inside it, or in the paragraph that introduces it or names its source."""
    within = tuple(citation for it in run for citation in it.citations)[:_MAX_NEIGHBOURS]
    for paragraph in run:
        own = paragraph.citations or within
        is_in_marks = paragraph.tags and _QUOTED.match(paragraph.prose.lstrip("*_"))
        if (own or around) and not is_in_marks:
            text = _ATTRIBUTION.sub("", paragraph.text)
            yield Quotation(text, own or around, (), is_certain=False)
