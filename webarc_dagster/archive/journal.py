"""The journal: immutable segments of JSON lines, by month and source."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256

from webarc_dagster.archive.layout import JOURNAL, hashed_name, matches_hash_in_name, time_in_name
from webarc_dagster.archive.records import JournalEntry, Memo, decode, encode
from webarc_dagster.archive.stores.base import Store
from webarc_dagster.clock import now
from webarc_dagster.errors import ArchiveError

_OUTCOME_PREFIX = b'{"type":"outcome"'
_SEGMENT = re.compile(rf"{JOURNAL}/[\d-]+/[^/]+/\d{{8}}T\d{{12}}Z-[0-9a-f]+\.jsonl")


def append(store: Store, records: Iterable[JournalEntry | Memo]) -> list[str]:
    """Returns the paths of the new segments."""
    lines: defaultdict[str, list[bytes]] = defaultdict(list)
    for record in records:
        lines[record.key.partition(":")[0]].append(encode(record))
    contents = {source: b"".join(source_lines) for source, source_lines in lines.items()}
    files = {_segment_path(source, now(), data): data for source, data in contents.items()}
    store.write(files, read_only=True)
    return list(files)


def replace(store: Store, path: str, data: bytes) -> None:
    """Readers remember segments by name, so new content gets a new name, with the same time."""
    new_path = _segment_path(source_of(path), time_in_name(path), data)
    store.write({new_path: data} if data else {}, read_only=True)
    store.delete({path} - {new_path})


def _segment_path(source: str, time: str, data: bytes) -> str:
    return f"{JOURNAL}/{time[:7]}/{source}/{hashed_name(time, sha256(data).hexdigest(), 'jsonl')}"


def is_intact(path: str, data: bytes) -> bool:
    return matches_hash_in_name(path, sha256(data).hexdigest())


def source_of(path: str) -> str:
    return path.split("/")[2]


def segments(store: Store, month: str | None = None) -> list[str]:
    """A copy that an editor or a file manager has left beside a segment does not count."""
    return list(filter(_SEGMENT.fullmatch, store.paths(f"{JOURNAL}/{month}" if month else JOURNAL)))


def segments_for(store: Store, key: str) -> list[str]:
    """The segments that may mention the key."""
    return [path for path in segments(store) if source_of(path) == key.partition(":")[0]]


def read(
    store: Store, paths: Iterable[str], key: str | None = None
) -> Iterator[JournalEntry | Memo]:
    """The lines of these segments; only those of one key, if it is given."""
    mention = json_string(key) if key else b""
    paths = list(paths)
    for path, data in zip(paths, store.read_many(paths), strict=True):
        for line in (data or b"").splitlines():
            if mention in line:
                record = _parse_line(line, path)
                if key in (None, record.key):
                    yield record


def readable_lines(data: bytes) -> Iterator[tuple[bytes, JournalEntry | Memo]]:
    """Each line of a segment that can be read, with its record."""
    for line in data.splitlines(keepends=True):
        with suppress(ArchiveError):
            yield line, _parse_line(line, "")


def json_string(name: str) -> bytes:
    """A key or path as it is written in the archive's JSON."""
    return json.dumps(name, ensure_ascii=False).encode()


def _parse_line(line: bytes, path: str) -> JournalEntry | Memo:
    return (
        decode(JournalEntry, line, path)
        if line.startswith(_OUTCOME_PREFIX)
        else decode(Memo, line, path)
    )
