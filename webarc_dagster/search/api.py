"""Searches a project, after its index has caught up with the archive."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from weakref import WeakKeyDictionary

from webarc_dagster.archive import journal
from webarc_dagster.archive.layout import FORMAT_FILE
from webarc_dagster.search.catch_up import Lag, catch_up
from webarc_dagster.search.index import SearchIndex, index_folder, index_revision
from webarc_dagster.search.ranking import Hit, search
from webarc_dagster.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True)
class _Opened:
    revision: object
    index: SearchIndex
    lag: Lag


_opened: WeakKeyDictionary[Workspace, _Opened] = WeakKeyDictionary()


def search_project(
    workspace: Workspace, query: str, limit: int, within: Sequence[str]
) -> list[Hit]:
    catalog, opened = workspace.catalog, _open(workspace)
    scope = [name if name in catalog.sources else catalog.known_key(name) for name in within]

    def is_current(hit: Hit) -> bool:
        if hit.key in opened.lag.surplus or hit.key.partition(":")[0] not in catalog.sources:
            return False
        if not _has_read_archive(workspace):  # Then the index was found level.
            return True
        version = workspace.archive.current(hit.key)
        return version is not None and version.sha256 == hit.sha256

    return search(opened.index, query, limit, scope, is_current)


def unindexed_count(workspace: Workspace) -> int:
    """How many targets the last search could not see."""
    return len(_opened[workspace].lag.missing)


def full_revision(workspace: Workspace) -> str:
    """As `Folder.revision`, but it also differs after a crash or a `git pull`."""
    store = workspace.store
    pulled = () if store.is_remote else journal.segments(store)
    facts = (workspace.revision(), store.fingerprint(FORMAT_FILE), store.paths("visits"), pulled)
    return sha256(repr(facts).encode()).hexdigest()


def _open(workspace: Workspace) -> _Opened:
    revision = workspace.revision(), index_revision(workspace.state_dir)
    opened = _opened.get(workspace)
    if not opened or opened.revision != revision or opened.lag != Lag():
        index = SearchIndex(workspace.state_dir)
        lag = (
            catch_up(workspace, index)
            if _has_read_archive(workspace)
            else _unless_level(workspace, index)
        )
        opened = _opened[workspace] = _Opened(revision, index, lag)
    return opened


def _unless_level(workspace: Workspace, index: SearchIndex) -> Lag:
    """If nothing has moved since a search last caught up, the archive need not be opened."""
    note, revision = index_folder(workspace.state_dir) / "level", full_revision(workspace)
    with suppress(OSError):
        if note.read_bytes() == f"{revision} {index.revision}".encode():
            return Lag()
    lag = catch_up(workspace, index)
    if lag == Lag():
        with suppress(OSError):
            note.write_bytes(f"{revision} {index.revision}".encode())
    return lag


def _has_read_archive(workspace: Workspace) -> bool:
    """From then on a folder sees the archive as it was, which may be long ago."""
    return "archive" in vars(workspace)
