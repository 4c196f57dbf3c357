"""The tools that tell what changed and who relies on it."""

import heapq
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Annotated

from pydantic import Field

from webarc_dagster.archive.archive import Archive
from webarc_dagster.clock import parse_moment
from webarc_dagster.mapping.citing_lines import CitationIndex, CitingLine, lines_at
from webarc_dagster.mapping.documents import documents
from webarc_dagster.mapping.find_citations import find_citations
from webarc_dagster.model import Json, Outcome
from webarc_dagster.pipeline.changes import Change, Comparison, death_of
from webarc_dagster.pipeline.diff import by_word, marked
from webarc_dagster.project import Project
from webarc_dagster.serve.mcp.reading import key_for
from webarc_dagster.serve.mcp.replies import (
    PAGE,
    Key,
    Length,
    Offset,
    facts,
    fitting,
    page_of_items,
    page_of_text,
    passage,
    passage_of,
)

_GLIMPSE = 1500
_MOST_PLACES = 20

Limit = Annotated[int, Field(ge=1, le=200)]
Which = Annotated[int | str | None, Field(description="A version's number, or a date.")]


def list_changes(
    project: Project,
    source: Annotated[str | None, Field(description="Only this source, or this key.")] = None,
    since: Annotated[str | None, Field(description="A date, or an age such as 7d.")] = None,
    offset: Offset = 0,
    limit: Limit = 10,
) -> Json:
    """List real changes and dead sources, newest first, each with the lines that cite it.

    A diff marks [-removed-] and {+added+} words; diff_source gives a long one in full.
    """
    found = _newest(project, source, parse_moment(since) if since else "", offset + limit + 1)
    shown = fitting(_described(project, change) for change in found[offset : offset + limit])
    end = offset + len(shown)
    return {"next_offset": end if end < len(found) else None, "changes": shown}


def diff_source(
    project: Project,
    key: Key,
    old: Which = None,
    new: Which = None,
    offset: Offset = 0,
    max_characters: Length = PAGE,
) -> Json:
    """Compare two versions of a source, as [-removed-] and {+added+} words.

    With neither `old` nor `new` it is the latest change; with `old` alone, from then to now.
    """
    found = project.diff(key_for(project, key), _number(old), _number(new))
    sides = {"compared_with": passage_of(found.old), "whole_page": found.whole_page}
    return passage_of(found.new) | sides | page_of_text(_words(found), offset, max_characters)


def list_versions(project: Project, key: Key, offset: Offset = 0, limit: Limit = 50) -> Json:
    """List a source's stored versions and failed visits, newest first."""
    key, shown = key_for(project, key), "at outcome reason url version sha256 origin fields"
    events = project.history(key)[::-1]
    return {"key": key} | page_of_items(
        "history", events, offset, limit, lambda it: facts(it, shown)
    )


def who_cites(project: Project, key: Key, offset: Offset = 0, limit: Limit = 50) -> Json:
    """List the lines of the team's own documents that cite a source."""
    key = key_for(project, key)
    citations = _citations(project, key)
    lines = _places(project.root, citations[offset : offset + limit])
    page = page_of_items("cited_by", citations, offset, limit, lambda it: lines[it])
    return {"key": key} | page


def _newest(project: Project, source: str | None, since: str, most: int) -> list[Change]:
    """Without their diffs, and reading the past of only those keys that can be among them."""
    changed, deaths = _latest(project, source)
    streams = [_changes(project.archive, key) for at, key in changed[:most] if at >= since]
    merged = heapq.merge(deaths, *streams, key=_order, reverse=True)
    return [change for change in islice(merged, most) if change.at >= since]


@lru_cache(maxsize=1)
def _latest(project: Project, source: str | None) -> tuple[list[tuple[str, str]], list[Change]]:
    """When each key last changed, and those that have died; newest first."""
    keys = [it.key for it, _ in project.catalog.resolve([source] if source else [])]
    heads = zip(keys, map(project.archive.head, keys), strict=True)
    changed = ((head.changed_at, key) for key, head in heads if head and head.changed_at)
    deaths = filter(None, (death_of(project.archive.visit(key)) for key in keys))
    return sorted(changed, reverse=True), sorted(deaths, key=_order, reverse=True)


def _order(change: Change) -> tuple[str, str]:
    return change.at, change.key


def _changes(archive: Archive, key: str) -> Iterator[Change]:
    for number, _, it in archive.version_pairs(key):
        if it.outcome is Outcome.CHANGED:
            yield Change(key, it.fetched_at, it.outcome, it.url, it.label, version=number)


def _described(project: Project, change: Change) -> Json:
    citations = _citations(project, change.key)
    about = facts(change, "at outcome reason label version") | {
        "cited_by": list(_places(project.root, citations[:_MOST_PLACES]).values()),
        "times_cited": len(citations),
    }
    if not change.version:
        last = project.archive.current(change.key)
        return (passage_of(last) if last else passage(change.key, change.url, None, None)) | about
    found = project.diff(change.key, change.version - 1, change.version)
    glimpse = page_of_text(_words(found), 0, _GLIMPSE)
    diff = {"diff": glimpse["text"], "diff_is_whole": glimpse["next_offset"] is None}
    return passage_of(found.new) | about | diff


def _words(comparison: Comparison) -> str:
    return "".join(
        f"@@ line {hunk.new_line} @@\n" + "".join(marked(*piece) for piece in by_word(hunk))
        for hunk in comparison.hunks
    )


def _number(which: int | str | None) -> int | str | None:
    """Agents often quote a number."""
    is_number = isinstance(which, str) and which.isdecimal() and len(which) < len("20260301")
    return int(which) if which and is_number else which


def _places(root: Path, places: Sequence[CitingLine]) -> dict[CitingLine, Json]:
    words = lines_at(root, places)
    return {it: {"file": it.file, "line": it.line, "text": words.get(it)} for it in places}


def _citations(project: Project, key: str) -> list[CitingLine]:
    paths = (project.root / name for name in documents(project.root, project.config.mapping))
    saved_at = tuple((it, it.stat().st_ctime_ns) for it in paths if it.exists())
    return _citers(project, saved_at).of(key)


@lru_cache(maxsize=1)
def _citers(project: Project, _saved_at: object) -> CitationIndex:
    return CitationIndex(find_citations(project.root, project.config.mapping))
