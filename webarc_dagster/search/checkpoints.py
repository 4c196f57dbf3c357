"""How far the index is known to have followed each source, so that a search need not look."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic_core import from_json, to_json

from webarc_dagster.archive import journal
from webarc_dagster.archive.archive import Archive
from webarc_dagster.atomic_files import write_file
from webarc_dagster.search.index import index_folder


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """With these settings and these segments of the journal, all but `pending` was indexed."""

    settings: str
    segments: frozenset[str]
    pending: tuple[str, ...] = ()


def segments_by_source(archive: Archive) -> defaultdict[str, set[str]]:
    """Those that the open archive has taken in, which may be fewer than the store has by now."""
    found = defaultdict(set)
    for path in archive.state.journal_segments:
        found[path.split("/")[2]].add(path)
    return found


def keys_to_check(archive: Archive, then: Checkpoint | None, now: Checkpoint) -> set[str] | None:
    """Those that may have changed since the mark. None if any may have."""
    if then is None or then.settings != now.settings or not then.segments <= now.segments:
        return None
    added = now.segments - then.segments
    listings = archive.store.paths_many({path.rpartition("/")[0] for path in added})
    if added.difference(*listings):  # A purge has rewritten them.
        return None
    return {*then.pending, *(record.key for record in journal.read(archive.store, sorted(added)))}


def load(state_dir: Path, source: str) -> Checkpoint | None:
    with suppress(OSError, ValueError):
        settings, segments, pending = from_json(_path(state_dir, source).read_bytes())
        return Checkpoint(settings, frozenset(segments), tuple(pending))
    return None


def save(state_dir: Path, source: str, mark: Checkpoint) -> None:
    """A mark that is lost costs the next search one look at every target, and nothing more."""
    content = to_json((mark.settings, mark.segments, mark.pending))
    with suppress(OSError):
        write_file(_path(state_dir, source), content, sync=False)


def forget(state_dir: Path, source: str) -> None:
    _path(state_dir, source).unlink(missing_ok=True)


def _path(state_dir: Path, source: str) -> Path:
    return index_folder(state_dir) / f"{source}.mark"
