"""Adds entries to a mapping, below its last one and in its style. Only ever inserts."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from webarc_dagster.citations.entry_style import (
    PLAIN,
    PLAINEST,
    EntryStyle,
    imitation,
    likeness,
    render,
    row_under,
)
from webarc_dagster.errors import ConfigError
from webarc_dagster.mapping.blocks import blocks
from webarc_dagster.mapping.mapping_file import MappingEntry, MappingFile, parse_mapping, refusal
from webarc_dagster.mapping.new_entry import NewEntry
from webarc_dagster.mapping.text_file import UnreadableError, decoded
from webarc_dagster.mapping.user_file import split_lines

_MODELS_TRIED = 8
_HEADINGS = ("heading", "underlined")
_GAP = re.compile(r"[ >]*+(?:[-*_] *+){3,}|[ >]*+")
_LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True, slots=True)
class _Placing:
    style: EntryStyle
    after: int  # This many lines stay above.
    gap: Sequence[str]  # The lines that part two entries.


def with_entries(data: bytes, entries: Sequence[NewEntry], file: str) -> bytes:
    """The mapping's new bytes, which are read back and must give the old entries plus these."""
    try:
        text = decoded(data)
        before = parse_mapping(text, file)
        wanted = _meaning(before) + Counter((it.tag, *it.urls) for it in entries)
        labels = {(entry.tag, entry.label) for entry in before.entries}
        for placing in _placings(text, before.entries):
            edited = _inserted(data.decode(), placing, entries).encode()
            after = parse_mapping(decoded(edited), file)
            if _meaning(after) == wanted and labels <= {(it.tag, it.label) for it in after.entries}:
                return edited
    except UnreadableError as error:
        raise refusal(file, error) from error
    raise ConfigError(
        f"cannot add {entries[0].tag} to {file} so that it reads back, and nothing was written; "
        "see `webarc check`, and close any code fence or comment that is left open"
    )


def _meaning(mapping: MappingFile) -> Counter[tuple[str | None, ...]]:
    entries = ((it.tag, *(link.url for link in it.urls)) for it in mapping.entries)
    return Counter([*entries, *((it.code, it.tag) for it in mapping.problems)])


def _placings(text: str, entries: Sequence[MappingEntry]) -> Iterator[_Placing]:
    """From the most faithful to the one most likely to be read."""
    lines = text.removesuffix("\n").split("\n") if text else []
    if entries:
        last = entries[-1]
        kind, end = _extent(text, last)
        end = _without_gap(lines, min(end, len(lines)))
        gap = _gap(lines, entries, kind)
        # The last entry may be an odd one. Its neighbours will do if they start the same way.
        start = lines[last.line - 1][:2]
        models = [it for it in entries[-_MODELS_TRIED:] if lines[it.line - 1][:2] == start]
        styles = (imitation(lines, model, in_table=kind == "row") for model in reversed(models))
        for style in dict.fromkeys(filter(None, styles)):
            yield _Placing(style, end, gap)
        if kind != "row":
            yield _Placing(likeness(lines, last, is_heading=kind in _HEADINGS), end, gap)
    else:
        yield from _first_rows(text)
    end = _without_gap(lines, len(lines), rules=False) if entries else _empty_section(text, lines)
    yield _Placing(PLAIN, end, [""])
    yield _Placing(PLAINEST, len(lines), [""])


def _first_rows(text: str) -> Iterator[_Placing]:
    """Below the header of a table that waits for its entries."""
    for kind, line, header, _ in blocks(text):
        if kind == "head" and (style := row_under(header)):
            yield _Placing(style, line + 1, [])


def _extent(text: str, entry: MappingEntry) -> tuple[str, int]:
    """The kind of block that the entry starts in, and the last line before what comes next."""
    own, level = "text", 0
    for kind, line, _, depth in blocks(text):
        if line <= entry.line:
            own, level = kind, depth
        elif line > max(link.line for link in entry.urls) and _ends(own, level, kind, depth):
            return own, line - 1
    return own, text.count("\n") + 1


def _ends(own: str, level: int, kind: str, depth: int) -> bool:
    if own in _HEADINGS:
        return kind in ("rule", "unclosed") or (kind in _HEADINGS and depth <= level)
    if own == "row":
        return kind != "row"
    return kind in _HEADINGS or depth < level + (own != "item" or kind == "item")


def _empty_section(text: str, lines: Sequence[str]) -> int:
    """In a mapping with no entry: above a closing section of notes, or else at the end."""
    headings = [(line, title) for kind, line, title, _ in blocks(text) if kind in _HEADINGS]
    has_notes = len(headings) > 1 and headings[-1][1].lower().startswith("note")
    return _without_gap(lines, headings[-1][0] - 1 if has_notes else len(lines), rules=False)


def _without_gap(lines: Sequence[str], end: int, *, rules: bool = True) -> int:
    while end and (_GAP.fullmatch(lines[end - 1]) if rules else not lines[end - 1].strip()):
        end -= 1
    return end


def _gap(lines: Sequence[str], entries: Sequence[MappingEntry], kind: str) -> Sequence[str]:
    """As between the last two entries, unless a heading stands there too."""
    if kind == "row":
        return []
    start = _without_gap(lines, entries[-1].line - 1)
    if len(entries) > 1 and not lines[start - 1].startswith("#"):
        return lines[start : entries[-1].line - 1]
    return [] if kind == "item" or lines[entries[-1].line - 1].startswith("[") else [""]


def _inserted(text: str, placing: _Placing, entries: Sequence[NewEntry]) -> str:
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    lines = split_lines(text.removeprefix(mark))
    above, below = "".join(lines[: placing.after]), "".join(lines[placing.after :])
    ends = _LINE_END.findall("".join(lines[max(placing.after - 2, 0) : placing.after + 1]))
    end = ends[len(ends) // 2] if ends else "\n"
    new = [
        line
        for position, entry in enumerate(entries, 1)
        for line in (*placing.gap, *render(placing.style, entry, position))
    ]
    if not above:
        return mark + end.join(new[len(placing.gap) :]) + end + below
    if above[-1] in "\r\n":
        return mark + above + end.join(new) + end + below
    return mark + above + end + end.join(new)
