"""What the archive holds of one target: its text, versions, changes and numbers, within limits."""

import json
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import merge
from itertools import pairwise

from webarc_dagster.archive import captures, journal
from webarc_dagster.archive.archive import Archive
from webarc_dagster.archive.records import JournalEntry, Version
from webarc_dagster.errors import NotArchivedError
from webarc_dagster.model import WATCH, Json, Outcome, Target
from webarc_dagster.pipeline.changes import compare
from webarc_dagster.pipeline.field_values import model_fields, numbers_in
from webarc_dagster.pipeline.texts import Texts
from webarc_dagster.serve.report.diffs import Pieces, Row, glimpse_of, rows_of
from webarc_dagster.serve.report.plots import Plot, plots_of

MOST_READ = 2000
MOST_LISTED = 100
MOST_DIFFS = 20
MOST_TEXT = 300_000


@dataclass(frozen=True, slots=True)
class Moment:
    """A change, as the timeline shows it."""

    number: int
    at: str
    origin: str
    glimpse: list[Pieces]


@dataclass(frozen=True, slots=True)
class Diff:
    moment: Moment
    old: Version
    whole_page: bool
    rows: list[Row]
    is_whole: bool


@dataclass(frozen=True, slots=True)
class HistoryRow:
    """Of the history: a version, or a visit that left none."""

    at: str
    number: int | None = None
    version: Version | None = None
    fields: Json | None = None
    entry: JournalEntry | None = None


@dataclass(frozen=True, slots=True)
class Past:
    lines: list[HistoryRow] = field(default_factory=list)
    diffs: list[Diff] = field(default_factory=list)
    has_older_changes: bool = False
    plots: list[Plot] = field(default_factory=list)
    text: str = ""
    is_text_cut: bool = False


def troubles_by_key(archive: Archive) -> Mapping[str, Sequence[JournalEntry]]:
    """The newest visits that left no version, from one pass over the journal."""
    found: defaultdict[str, deque[JournalEntry]] = defaultdict(lambda: deque(maxlen=MOST_LISTED))
    for record in journal.read(archive.store, journal.segments(archive.store)):
        if isinstance(record, JournalEntry) and record.version is None:
            found[record.key].append(record)
    return found


def past_of(
    archive: Archive, texts: Texts, target: Target, troubles: Sequence[JournalEntry]
) -> Past:
    versions = _newest_versions(archive, target.key)
    fields = {n: {**it.fields, **model_fields(archive, it)} for n, it in versions.items()}
    stored = (HistoryRow(it.fetched_at, n, it, fields[n]) for n, it in versions.items())
    missed = (HistoryRow(entry.at, entry=entry) for entry in troubles)
    # Merged, not sorted: a second-hand copy can be older than the version before it.
    lines = list(merge(stored, missed, key=lambda line: line.at))[: -MOST_LISTED - 1 : -1]
    if not versions:
        return Past(lines)
    changes = [
        (number, old, new)
        for (_, old), (number, new) in pairwise(versions.items())
        if new.outcome is Outcome.CHANGED
    ][::-1]
    series = _facts(archive, target.key) or (
        (it.fetched_at, numbers_in(fields[n], target.rules, it.kind)) for n, it in versions.items()
    )
    try:
        text = texts.text(versions[max(versions)], target.rules)
    except NotArchivedError:
        text = ""
    return Past(
        lines,
        list(_diffs(texts, target, changes[:MOST_DIFFS])),
        len(changes) > MOST_DIFFS or min(versions) > 1,
        plots_of(series, flat=target.source == WATCH),
        text[:MOST_TEXT],
        len(text) > MOST_TEXT,
    )


def _newest_versions(archive: Archive, key: str) -> dict[int, Version]:
    head = archive.head(key)
    if head is None or head.count == 1:
        return {1: head.current} if head else {}
    # What a fetch stores meanwhile is left for the next report.
    paths = [path for path in archive.version_paths(key) if path <= head.current.path]
    newest = paths[-MOST_READ:]
    return dict(enumerate(captures.sidecars(archive.store, newest), len(paths) - len(newest) + 1))


def _diffs(
    texts: Texts, target: Target, changes: Sequence[tuple[int, Version, Version]]
) -> Iterator[Diff]:
    for number, old, new in changes:
        found = compare(texts, old, new, target.rules)
        moment = Moment(number, new.fetched_at, new.origin, glimpse_of(found.hunks))
        yield Diff(moment, old, found.whole_page, *rows_of(found.hunks))


def _facts(archive: Archive, key: str) -> list[tuple[str, Mapping[str, float]]]:
    """A watch's whole series in one read, if it keeps one and that is up to date."""
    view, current = archive.views.get("facts", key), archive.current(key)
    data = view and current and view.shows(current) and archive.views.read(view)
    return [(it["at"], it["numbers"]) for it in map(json.loads, data.splitlines())] if data else []
