"""Adds entries to a mapping, below its last one and in its style. Only ever inserts."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from webarc_dagster.citations.entry_style import (
    DEFAULT_STYLE,
    SAFEST_STYLE,
    EntryStyle,
    fallback_style,
    infer_style,
    render,
    table_row_style,
)
from webarc_dagster.errors import ConfigError
from webarc_dagster.mapping.blocks import blocks
from webarc_dagster.mapping.mapping_file import MappingEntry, MappingFile, parse_mapping, refusal
from webarc_dagster.mapping.new_entry import NewEntry
from webarc_dagster.mapping.text_file import UnreadableError, decoded
from webarc_dagster.mapping.user_file import split_lines

_MAX_EXAMPLES = 8
_HEADINGS = ("heading", "underlined")
_GAP = re.compile(r"[ >]*+(?:[-*_] *+){3,}|[ >]*+")
_LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True, slots=True)
class _Placement:
    style: EntryStyle
    after: int  # This many lines stay above.
    gap: Sequence[str]  # The lines that separate two entries.


def with_entries(data: bytes, entries: Sequence[NewEntry], file: str) -> bytes:
    """The mapping's new bytes, which are read back and must give the old entries plus these."""
    try:
        text = decoded(data)
        before = parse_mapping(text, file)
        wanted = _entries_and_problems(before) + Counter((it.tag, *it.urls) for it in entries)
        labels = {(entry.tag, entry.label) for entry in before.entries}
        for placement in _placements(text, before.entries):
            edited = _inserted(data.decode(), placement, entries).encode()
            after = parse_mapping(decoded(edited), file)
            if _entries_and_problems(after) == wanted and labels <= {
                (entry.tag, entry.label) for entry in after.entries
            }:
                return edited
    except UnreadableError as error:
        raise refusal(file, error) from error
    raise ConfigError(
        f"cannot add {entries[0].tag} to {file} so that it reads back, and nothing was written; "
        "see `webarc check`, and close any code fence or comment that is left open"
    )


def _entries_and_problems(mapping: MappingFile) -> Counter[tuple[str | None, ...]]:
    entries = ((it.tag, *(link.url for link in it.urls)) for it in mapping.entries)
    return Counter([*entries, *((it.code, it.tag) for it in mapping.problems)])


def _placements(text: str, entries: Sequence[MappingEntry]) -> Iterator[_Placement]:
    """Candidates, from the closest match in style to the one most likely to parse."""
    lines = text.removesuffix("\n").split("\n") if text else []
    if entries:
        last = entries[-1]
        kind, end = _extent(text, last)
        end = _without_gap(lines, min(end, len(lines)))
        gap = _gap(lines, entries, kind)
        # The last entry may be unusual, so also try its neighbours if they start the same way.
        start = lines[last.line - 1][:2]
        examples = [it for it in entries[-_MAX_EXAMPLES:] if lines[it.line - 1][:2] == start]
        styles = (
            infer_style(lines, example, in_table=kind == "row") for example in reversed(examples)
        )
        for style in dict.fromkeys(filter(None, styles)):
            yield _Placement(style, end, gap)
        if kind != "row":
            yield _Placement(fallback_style(lines, last, is_heading=kind in _HEADINGS), end, gap)
    else:
        yield from _first_rows(text)
    end = _without_gap(lines, len(lines), rules=False) if entries else _empty_section(text, lines)
    yield _Placement(DEFAULT_STYLE, end, [""])
    yield _Placement(SAFEST_STYLE, len(lines), [""])


def _first_rows(text: str) -> Iterator[_Placement]:
    """Below the header of a table that has no entries yet."""
    for kind, line, header, _ in blocks(text):
        if kind == "head" and (style := table_row_style(header)):
            yield _Placement(style, line + 1, [])


def _extent(text: str, entry: MappingEntry) -> tuple[str, int]:
    """The kind of block that the entry starts in, and the last line before what comes next."""
    entry_kind, level = "text", 0
    for kind, line, _, depth in blocks(text):
        if line <= entry.line:
            entry_kind, level = kind, depth
        elif line > max(link.line for link in entry.urls) and _ends_entry(
            entry_kind, level, kind, depth
        ):
            return entry_kind, line - 1
    return entry_kind, text.count("\n") + 1


def _ends_entry(entry_kind: str, level: int, kind: str, depth: int) -> bool:
    if entry_kind in _HEADINGS:
        return kind in ("rule", "unclosed") or (kind in _HEADINGS and depth <= level)
    if entry_kind == "row":
        return kind != "row"
    return kind in _HEADINGS or depth < level + (entry_kind != "item" or kind == "item")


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
    """As between the last two entries, unless a heading is there too."""
    if kind == "row":
        return []
    start = _without_gap(lines, entries[-1].line - 1)
    if len(entries) > 1 and not lines[start - 1].startswith("#"):
        return lines[start : entries[-1].line - 1]
    return [] if kind == "item" or lines[entries[-1].line - 1].startswith("[") else [""]


def _inserted(text: str, placement: _Placement, entries: Sequence[NewEntry]) -> str:
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    lines = split_lines(text.removeprefix(bom))
    above, below = "".join(lines[: placement.after]), "".join(lines[placement.after :])
    ends = _LINE_END.findall("".join(lines[max(placement.after - 2, 0) : placement.after + 1]))
    end = ends[len(ends) // 2] if ends else "\n"
    new = [
        line
        for position, entry in enumerate(entries, 1)
        for line in (*placement.gap, *render(placement.style, entry, position))
    ]
    if not above:
        return bom + end.join(new[len(placement.gap) :]) + end + below
    if above[-1] in "\r\n":
        return bom + above + end.join(new) + end + below
    return bom + above + end + end.join(new)
