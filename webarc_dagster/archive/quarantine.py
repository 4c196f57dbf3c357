"""Bad captures: of each key, the newest few that are distinct."""

from collections.abc import Sequence

from webarc_dagster.archive import captures
from webarc_dagster.archive.layout import QUARANTINE, SIDECAR, key_folder
from webarc_dagster.archive.records import QuarantineSummary, Version
from webarc_dagster.archive.stores.base import Store
from webarc_dagster.archive.working_state import WorkingState

_KEPT = 3


def summary(version: Version) -> QuarantineSummary:
    return QuarantineSummary(version.sha256, version.url, version.fetched_at)


def newest(store: Store, state: WorkingState, keys: Sequence[str]) -> dict[str, QuarantineSummary]:
    """By the working state where a look would be a request: a wall is met again on every run."""
    rows = {key: state.quarantined.get(key) for key in keys if store.is_remote}
    known = {key: row for key, row in rows.items() if row}
    found = _held(store, [key for key in keys if key not in known])
    return known | {key: summary(versions[-1]) for key, versions in found.items() if versions}


def _held(store: Store, keys: Sequence[str]) -> dict[str, list[Version]]:
    """Oldest first. One that another writer has just pushed out is passed over."""
    listings = store.paths_many(key_folder(QUARANTINE, key) for key in keys)
    paths = [path for listing in listings for path in captures.committed_among(listing)]
    found: dict[str, list[Version]] = {key: [] for key in keys}
    for path, data in zip(paths, store.read_many(it + SIDECAR for it in paths), strict=True):
        if data is not None:
            version = captures.parse_sidecar(path, data)
            found.setdefault(version.key, []).append(version)
    return found


def prune(store: Store, arrived: Sequence[Version]) -> None:
    surplus = []
    others = _held(store, [version.key for version in arrived])
    for version in arrived:
        older = [it for it in others[version.key] if it.path < version.path]
        staying = [it for it in older if it.sha256 != version.sha256][1 - _KEPT :]
        surplus += [it.path for it in older if it not in staying]
    store.delete(path + SIDECAR for path in surplus)
    store.delete(surplus)
