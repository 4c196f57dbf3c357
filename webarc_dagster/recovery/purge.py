"""Removes all of one target's content, and says where copies may remain.

This is the only code that deletes versions.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from webarc_dagster.archive import journal
from webarc_dagster.archive.archive import Archive
from webarc_dagster.archive.layout import (
    QUARANTINE,
    SIDECAR,
    VERSIONS,
    hash_in_name,
    key_folder,
    key_name,
)
from webarc_dagster.archive.records import PURGE, JournalEntry, Memo
from webarc_dagster.archive.stores.base import Store
from webarc_dagster.clock import now
from webarc_dagster.defs.compat.erase_metadata import erase_metadata
from webarc_dagster.errors import UsageError
from webarc_dagster.model import WATCH, WEB
from webarc_dagster.recovery.expected_files import SET_ASIDE, ExpectedFiles
from webarc_dagster.recovery.verify import VIEW_TABLES
from webarc_dagster.runs import lifecycle
from webarc_dagster.runs.plan import Plan
from webarc_dagster.search.index import SearchIndex
from webarc_dagster.stages import VIEW_STAGES
from webarc_dagster.watches.facts import facts_asset_path
from webarc_dagster.workspace.dagster_home import own_home
from webarc_dagster.workspace.workspace import STATE_FOLDER, Workspace


@dataclass(frozen=True, slots=True)
class StoredFiles:
    """What an archive has of one key."""

    key: str
    versions: Sequence[str]  # Also those that are named but lost.
    files: Sequence[str]
    duplicates: Sequence[str]  # Versions of other keys with the same bytes, which a purge leaves.


def stored_files(archive: Archive, key: str) -> StoredFiles:
    store, expected = archive.store, ExpectedFiles(archive.store)
    source, name = key.partition(":")[0], key_name(key)
    folders = [key_folder(area, key) for area in (VERSIONS, QUARANTINE)]
    folders += [*(f"{SET_ASIDE}/{it}" for it in folders), f"derived/{source}/notes/{name}"]
    files = {path for folder in folders for path in store.paths(folder)}
    named = {
        path
        for path in {*expected.entries, *expected.current} - expected.purged.keys()
        if expected.key_of(path) == key
    }
    versions = named | {it.removesuffix(SIDECAR) for it in files if it.startswith(VERSIONS)}
    views = sorted({*_views(archive, key), f"derived/{source}/facts/{name}.jsonl"})
    files |= {path for path, found in zip(views, store.checksum_many(views), strict=True) if found}
    hashes = set(map(hash_in_name, versions))
    others = expected.entries.keys() - expected.purged.keys() - versions
    twins = sorted(path for path in others if hash_in_name(path) in hashes)
    return StoredFiles(key, sorted(versions), sorted(files), twins)


def purge_archive(archive: Archive, key: str, reason: str | None = None) -> StoredFiles:
    """The record comes first, so a purge that is cut short shows in `verify` and can be rerun."""
    archive.prepare()  # It finishes what a killed run began, which would else outlive the purge.
    store, state, held = archive.store, archive.state, stored_files(archive, key)
    segments = dict(_segments_with_memos(store, key))
    record = {"versions": held.versions, "segments": list(segments), "reason": reason}
    archive.add_memo(Memo(PURGE, key, key, now(), record))
    with archive.writing():
        # A view is found by its sidecar, and a version exists by it.
        store.delete(it for it in held.files if it.endswith(SIDECAR) == it.startswith(VERSIONS))
        store.delete(held.files)
        rows = {table.row_name(key) for table in (state.heads, state.notes)}
        rows |= {state.views(table).row_name(key) for table in VIEW_TABLES}
        rows |= {
            state.memos(record.type).row_name(record.name)
            for data in segments.values()
            for _, record in journal.readable(data)
            if isinstance(record, Memo) and _is_content(record, key)
        }
        state.erase(rows)  # Some hold the opening of the text.
        _scrub_journal(store, segments, key)
    return held


def _views(archive: Archive, key: str) -> Iterator[str]:
    """Those that the working state knows, and those that it has forgotten."""
    for table in VIEW_TABLES:
        if view := archive.views.get(table, key):
            yield from (view.path, view.path + SIDECAR)
    source, store = key.partition(":")[0], archive.store
    folders = [stage.folder(source) for stage in VIEW_STAGES.values()]
    sidecars = {
        path: path.removeprefix(f"{folder}/")
        for folder in folders
        for path in store.paths(folder)
        if path.endswith(SIDECAR)
    }
    for (path, name), data in zip(sidecars.items(), store.read_many(sidecars), strict=True):
        if data and journal.quoted(key) in b"".join(data.splitlines()[:2]):  # Its first member.
            yield from (path, path.removesuffix(SIDECAR))
            # A view with no sidecar of its own is known by the name that it shares with this one.
            stem, _, extension = name.removesuffix(SIDECAR).rpartition(".")
            siblings = (stage.path(source, stem, extension) for stage in VIEW_STAGES.values())
            yield from (sibling for sibling in siblings if sibling + SIDECAR not in sidecars)


def _is_content(record: JournalEntry | Memo, key: str) -> bool:
    """A model's answer or a message that was sent quotes the page."""
    return isinstance(record, Memo) and record.key == key and not record.removes_files


def _segments_with_memos(store: Store, key: str) -> Iterator[tuple[str, bytes]]:
    paths = journal.segments_for(store, key)
    for path, data in zip(paths, store.read_many(paths), strict=True):
        if data and journal.quoted(key) in data and _without_memos(data, key) != data:
            yield path, data


def _without_memos(segment: bytes, key: str) -> bytes:
    gone = {line for line, record in journal.readable(segment) if _is_content(record, key)}
    return b"".join(line for line in segment.splitlines(keepends=True) if line not in gone)


def _scrub_journal(store: Store, segments: dict[str, bytes], key: str) -> None:
    for path, data in segments.items():
        journal.replace(store, path, _without_memos(data, key))
    aside = store.paths(f"{SET_ASIDE}/journal")
    found = zip(aside, store.read_many(aside), strict=True)
    store.delete([path for path, data in found if data and journal.quoted(key) in data])


_PAST_COPIES = {
    "git": "the archive's Git history, and every clone of it",
    "s3": "earlier versions of the objects, if the bucket keeps them",
}


@dataclass(frozen=True, slots=True)
class Purge:
    key: str
    versions: int
    files: Sequence[str]
    is_listed: bool  # Then the next fetch captures it again.
    out_of_reach: Sequence[str]


def preview_purge(workspace: Workspace, key: str) -> Purge:
    """What `purge` would remove."""
    return _account(workspace, stored_files(workspace.archive, workspace.catalog.known_key(key)))


def purge(workspace: Workspace, key: str, *, reason: str | None = None) -> Purge:
    """Remove every version of the key, and all that was made from them. It cannot be undone."""
    from webarc_dagster.pipeline import resume  # Its locks are slow to import.

    key = workspace.catalog.known_key(key)
    if resume.any_alive(workspace.root / STATE_FOLDER):
        raise UsageError("a run is at work, and might put the content back; purge when it ends")
    # What could stop the later steps is tried before anything is deleted.
    source, index = key.partition(":")[0], SearchIndex(workspace.state_dir)
    workspace.catalog.listing(source)
    held = purge_archive(workspace.archive, key, reason)
    index.remove([key])
    index.rewrite()
    workspace.catalog.forget(source)
    lifecycle.execute(
        workspace, Plan(source, [key], offline=True)
    )  # Renews the web index, and seals.
    facts_asset = facts_asset_path(key.partition(":")[2]) if source == WATCH else None
    erase_metadata(own_home(workspace), key, facts_asset)
    with suppress(FileNotFoundError):
        shutil.rmtree(workspace.state_dir / "report")
    return _account(workspace, held)


def _account(workspace: Workspace, held: StoredFiles) -> Purge:
    keys = (
        workspace.archive.state.heads.keys(f"{held.key}.") if held.key.startswith(f"{WEB}:") else ()
    )
    further = sorted(filter(workspace.archive.head, keys))
    places = [
        _PAST_COPIES.get(workspace.config.archive.backend),
        "previews and diffs in a Dagster instance of your own (DAGSTER_HOME)",
        "backups, exports, reports kept elsewhere, messages sent, and other machines' indexes",
        *(f"{path}, which has the same bytes under another key" for path in held.duplicates),
        *(f"{it}, a further URL of this entry, until it is purged too" for it in further),
    ]
    is_listed = bool(workspace.catalog.targets(held.key.partition(":")[0], [held.key]))
    return Purge(held.key, len(held.versions), held.files, is_listed, list(filter(None, places)))
