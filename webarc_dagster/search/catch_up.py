"""Brings the search index level with the archive, whoever wrote to that and wherever."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from pathlib import Path

from webarc_dagster.archive.archive import Archive
from webarc_dagster.clock import later
from webarc_dagster.cluster import is_worker
from webarc_dagster.config import load_config
from webarc_dagster.model import Target
from webarc_dagster.pipeline.listings import last_discovery
from webarc_dagster.pipeline.run import Run
from webarc_dagster.search import checkpoints
from webarc_dagster.search.checkpoints import Checkpoint
from webarc_dagster.search.index import IndexBusyError, SearchIndex, index_folder
from webarc_dagster.search.updates import stamp_of, updates_for
from webarc_dagster.stages import INDEX
from webarc_dagster.workspace.catalog import Catalog
from webarc_dagster.workspace.workspace import Workspace

_TARGETS_IN_A_COMMIT = 4096
_CLOCKS_DIFFER_BY = 600


@dataclass(frozen=True, slots=True)
class Lag:
    """Keys for which the index is not right."""

    missing: set[str] = field(default_factory=set)
    surplus: set[str] = field(default_factory=set)


def catch_up(workspace: Workspace, index: SearchIndex) -> Lag:
    """Gives what is left to a fetch that is under way, or could not be read."""
    archive, edited_at, left = workspace.archive, workspace.edited_at(), Lag()
    # A mark vouches for the files as they are now, and the folder may have been read long ago.
    catalog = Catalog(workspace.root, load_config(workspace.root), lambda: archive)
    segments = checkpoints.segments_by_source(archive)
    for source in catalog.sources:
        then = checkpoints.load(workspace.state_dir, source)
        now = _mark(archive, source, edited_at, segments[source])
        if then != now:
            keys = checkpoints.keys_to_check(archive, then, now)
            lag = _level(workspace, catalog, index, source, keys)
            pending = tuple(sorted(lag.missing | lag.surplus))
            checkpoints.save(workspace.state_dir, source, replace(now, pending=pending))
            left = Lag(left.missing | lag.missing, left.surplus | lag.surplus)
    return left


def record_checkpoint(workspace: Workspace, run: Run) -> None:
    """Spare the next search from checking a source that this run has indexed whole."""
    if INDEX not in run.stages or is_worker():
        return
    edited_at, written = workspace.edited_at(), _written_by_a_search(workspace.state_dir)
    disturbed_at = max(edited_at, written.stat().st_mtime if written.exists() else 0)
    if disturbed_at >= datetime.fromisoformat(run.started_at).timestamp():
        checkpoints.forget(workspace.state_dir, run.source)
    elif len(run.targets) == len(run.listing.targets):
        archive, since = run.archive, later(run.started_at, -_CLOCKS_DIFFER_BY)
        visits = filter(None, (archive.visit(target.key) for target in run.targets))
        by_others = (it.key for it in visits if it.run != run.id and it.checked_at >= since)
        segments = checkpoints.segments_by_source(archive)[run.source]
        mark = _mark(archive, run.source, edited_at, segments)
        pending = tuple({*by_others, *run.report.problems})
        checkpoints.save(workspace.state_dir, run.source, replace(mark, pending=pending))


def _mark(archive: Archive, source: str, edited_at: float, segments: set[str]) -> Checkpoint:
    discovery = last_discovery(archive, source)
    return Checkpoint(f"{edited_at!r} {discovery.sha256 if discovery else ''}", frozenset(segments))


def _level(
    workspace: Workspace, catalog: Catalog, index: SearchIndex, source: str, keys: set[str] | None
) -> Lag:
    """Check these keys, or all, and put right those that no running fetch is about to."""
    archive, checks_all = workspace.archive, keys is None
    if keys is None:
        keys = {*archive.visited_keys(source), *index.keys(source)}
    wrong = {key for key in keys if not _is_right(archive, index, key)}
    in_hand = _in_hand(workspace, wrong)
    if not (wrong - in_hand or (checks_all and keys)):
        return Lag(in_hand)
    listing = catalog.listing(source)
    listed = {it.key: it for it in listing.targets if it.key in keys}
    stored = {key for key in wrong - in_hand if archive.current(key)}
    unlisted = set() if listing.problems else keys - listed.keys()
    surplus = {key for key in unlisted | (wrong - in_hand - stored) if index.has(key)}
    missing = stored & listed.keys()
    if missing or surplus:
        with suppress(IndexBusyError), index.turn(wait=not _is_fetching(workspace)):
            _written_by_a_search(workspace.state_dir).touch()
            index.remove(list(surplus))
            surplus = set()
            missing = _add(workspace, index, (listed[key] for key in sorted(missing)))
    return Lag(missing | in_hand, surplus)


def _add(workspace: Workspace, index: SearchIndex, targets: Iterable[Target]) -> set[str]:
    """Gives the keys that could not be added."""
    archive = workspace.archive
    # Another search may have done the work while this one waited for its turn.
    needed = [it for it in targets if not _is_right(archive, index, it.key)]
    with workspace.texts() as texts:
        for start in range(0, len(needed), _TARGETS_IN_A_COMMIT):
            index.replace(updates_for(archive, texts, needed[start : start + _TARGETS_IN_A_COMMIT]))
    return {it.key for it in needed if not _is_right(archive, index, it.key)}


def _is_right(archive: Archive, index: SearchIndex, key: str) -> bool:
    version = archive.current(key)
    return index.holds(key, stamp_of(archive, version)) if version else not index.has(key)


def _in_hand(workspace: Workspace, keys: Collection[str]) -> set[str]:
    """Those that a run on this machine has visited and will index itself."""
    if not keys or not _is_fetching(workspace):
        return set()
    from webarc_dagster.pipeline import resume

    is_alive = cache(lambda run: resume.is_alive(workspace.state_dir, run))
    visits = filter(None, map(workspace.archive.visit, keys))
    return {visit.key for visit in visits if visit.run and is_alive(visit.run)}


def _is_fetching(workspace: Workspace) -> bool:
    from webarc_dagster.pipeline import resume  # Its locks are slow to import.

    return resume.any_alive(workspace.state_dir)


def _written_by_a_search(state_dir: Path) -> Path:
    return index_folder(state_dir) / "caught-up"
