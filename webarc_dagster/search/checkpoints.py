"""Records how much of each source is indexed, so that a search need not check every target."""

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
    """The journal segments that the open archive has read. The store may have more by now."""
    segments = defaultdict(set)
    for path in archive.state.journal_segments:
        segments[path.split("/")[2]].add(path)
    return segments


def keys_to_check(
    archive: Archive, saved: Checkpoint | None, current: Checkpoint
) -> set[str] | None:
    """The keys that may have changed since the saved checkpoint. None means all of them."""
    if (
        saved is None
        or saved.settings != current.settings
        or not saved.segments <= current.segments
    ):
        return None
    added = current.segments - saved.segments
    listings = archive.store.paths_many({path.rpartition("/")[0] for path in added})
    if added.difference(*listings):  # A purge has rewritten them.
        return None
    return {*saved.pending, *(record.key for record in journal.read(archive.store, sorted(added)))}


def load(state_dir: Path, source: str) -> Checkpoint | None:
    with suppress(OSError, ValueError):
        settings, segments, pending = from_json(_path(state_dir, source).read_bytes())
        return Checkpoint(settings, frozenset(segments), tuple(pending))
    return None


def save(state_dir: Path, source: str, checkpoint: Checkpoint) -> None:
    """If a checkpoint is lost, the next search only has to check every target once."""
    content = to_json((checkpoint.settings, checkpoint.segments, checkpoint.pending))
    with suppress(OSError):
        write_file(_path(state_dir, source), content, sync=False)


def forget(state_dir: Path, source: str) -> None:
    _path(state_dir, source).unlink(missing_ok=True)


def _path(state_dir: Path, source: str) -> Path:
    return index_folder(state_dir) / f"{source}.mark"
