"""A diff truncated to fit a page: side-by-side rows, and a short preview for the timeline."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from webarc_dagster.pipeline.diff import Hunk, Side, side_by_side, word_diff

MAX_ROWS = 200
MAX_CHARACTERS = 30_000
_CONTEXT_CHARACTERS = 240
_PREVIEW_ROWS = 3
_PREVIEW_CONTEXT_CHARACTERS = 70
_PREVIEW_CHARACTERS = 320

Pieces = list[tuple[Side, str]]


@dataclass(frozen=True, slots=True)
class DiffRow:
    pieces: Pieces
    is_changed: bool
    line: int | None  # Set where a hunk starts.


def rows_of(hunks: Sequence[Hunk]) -> tuple[list[DiffRow], bool]:
    """The rows that fit, and whether the diff is complete."""
    rows: list[DiffRow] = []
    budget = MAX_CHARACTERS
    for hunk in hunks:
        for number, edit in enumerate(side_by_side(hunk)):
            if len(rows) == MAX_ROWS:
                return rows, False
            pieces, budget = _truncate(word_diff(edit, _CONTEXT_CHARACTERS), budget)
            rows.append(DiffRow(pieces, edit.old != edit.new, None if number else hunk.new_line))
            if budget < 0:
                return rows, False
    return rows, True


def preview_of(hunks: Sequence[Hunk]) -> list[Pieces]:
    edits = (edit for hunk in hunks for edit in side_by_side(hunk) if edit.old != edit.new)
    return [
        _truncate(word_diff(edit, _PREVIEW_CONTEXT_CHARACTERS), _PREVIEW_CHARACTERS)[0]
        for edit in islice(edits, _PREVIEW_ROWS)
    ]


def _truncate(pieces: Iterable[tuple[Side, str]], budget: int) -> tuple[Pieces, int]:
    """The pieces that fit, and the budget that is left, which is negative if any were cut."""
    kept: Pieces = []
    is_truncated = False
    for side, text in pieces:
        # A long removal leaves room for its replacement.
        limit = budget // 2 if side == "old" and budget > 1 else budget
        is_truncated |= len(text) > limit
        kept.append((side, text if len(text) <= limit else f"{text[:limit]} …"))
        if len(text) > limit and side != "old":
            break
        budget -= min(len(text), limit)
    return kept, -1 if is_truncated else budget
