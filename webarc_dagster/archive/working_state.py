"""The working state in `visits/`: named rows, where the newest write of each wins.

Writers add segments and never edit one. Merging gives the same result in any order and any number
of times, so compaction needs no agreement between writers.
"""

import time
from collections.abc import Collection, Iterable
from functools import lru_cache
from io import BytesIO
from tempfile import SpooledTemporaryFile
from typing import Any

from webarc_dagster.archive.layout import segment_name
from webarc_dagster.archive.records import Record, decode, encode
from webarc_dagster.archive.state_rows import STAMP_WIDTH, Rows
from webarc_dagster.archive.stores.base import Store

_FOLDER = "visits/state"
_MOST_SEGMENTS = 16
_IN_MEMORY = 1_000_000

Name = tuple[bytes, bytes]  # A table and a key.


def revision(store: Store) -> list[str]:
    """Differs whenever the working state does, and costs one listing."""
    return _segments_among(store.paths(_FOLDER))


class WorkingState:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._rows = Rows()
        self._unsaved: set[Name] = set()
        self._sizes: dict[str, int] = {}  # Of the segments that `_rows` has taken in.

    def drop_unsaved(self) -> None:
        """Forget rows that were put but not saved. The next refresh reads all again if need be."""
        if self._unsaved:
            self._rows, self._unsaved, self._sizes = Rows(), set(), {}

    def refresh(self, listing: Iterable[str] | None = None) -> None:
        """Take in what other writers have added. A listing of `visits` saves making one."""
        is_first = not self._sizes
        present = revision(self._store) if listing is None else _segments_among(listing)
        self._sizes = {path: self._sizes[path] for path in present if path in self._sizes}
        unread = [path for path in present if path not in self._sizes]
        for path, data in zip(unread, self._store.read_many(unread), strict=True):
            if data is not None:
                self._rows.merge_segment(data, lazily=is_first)
                self._sizes[path] = len(data)
        # One that a compaction removed meanwhile has a successor in the next listing.
        if len(self._sizes) < len(present) and (again := revision(self._store)) != present:
            self.refresh(again)

    def has(self, table: str, key: str) -> bool:
        return self._rows.get(table.encode(), key.encode()) is not None

    def get(self, table: str, key: str, kind: type[Record]) -> Record | None:
        row = self._rows.get(table.encode(), key.encode())
        record: Record | None = None if row is None else _decoded(kind, row)
        return record

    def keys(self, table: str, prefix: str = "", *, with_a: str | None = None) -> list[str]:
        """`with_a` leaves out the rows in which a member of that name is null."""
        rows = self._rows.starting(table.encode(), prefix.encode())
        null = f'"{with_a}":null'.encode()
        return [key.decode() for key, row in rows.items() if not with_a or null not in row]

    def put(self, table: str, key: str, value: object) -> None:
        self._put((table.encode(), key.encode()), value, time.time_ns())

    def put_recovered(self, table: str, key: str, value: object) -> None:
        """Replace the row in sight, but lose to any `put` that another writer makes meanwhile."""
        self._put((table.encode(), key.encode()), value, 0)

    def _put(self, name: Name, value: object, moment: int) -> None:
        # Later than the row it replaces, even if the clock has been set back.
        stamp = max(moment, int((self._rows.get(*name) or b"0")[:STAMP_WIDTH]) + 1)
        self._rows.set(*name, b"%0*d%s" % (STAMP_WIDTH, stamp, encode(value).rstrip()))
        self._unsaved.add(name)

    def save(self) -> None:
        if self._unsaved:
            self._write(self._unsaved)
            self._unsaved = set()
        if len(self._sizes) > _MOST_SEGMENTS:
            self._compact()

    def erase(self, rows: Collection[tuple[str, str]]) -> None:
        """Empty these rows, by table and key, and take their earlier values out of every file."""
        for table, key in rows:
            self.put(table, key, None)
        self.save()
        names = {(table.encode(), key.encode()) for table, key in rows}
        paths = list(self._sizes)
        for path, data in zip(paths, self._store.read_many(paths), strict=True):
            if not names.isdisjoint(found := _names_in([data])):
                self._replace([path], found)

    def copy_to(self, store: Store) -> None:
        other = WorkingState(store)
        other.refresh()
        for name in self._rows.names():
            if (row := self._rows.get(*name)) and row > (other._rows.get(*name) or b""):
                other._rows.set(*name, row)
                other._unsaved.add(name)
        other.save()

    def _write(self, names: Iterable[Name]) -> None:
        path = f"{_FOLDER}/{segment_name('tsv')}"
        with SpooledTemporaryFile(_IN_MEMORY) as file:
            for name in sorted(names, key=b"%s %s\t".__mod__):
                if row := self._rows.get(*name):
                    file.write(b"%s %s\t%s\n" % (*name, row))
            size = file.tell()
            self._store.write({path: file})
        self._sizes[path] = size

    def _compact(self) -> None:
        paths = _worth_merging(self._sizes)
        self._replace(paths, _names_in(self._store.read_many(paths)))

    def _replace(self, paths: list[str], names: set[Name]) -> None:
        """With one segment that has the newest row of each of their names."""
        self._write(names)
        self._store.delete(paths)
        for path in paths:
            del self._sizes[path]


def _names_in(segments: Iterable[bytes | None]) -> set[Name]:
    lines = (line for data in segments for line in BytesIO(data or b""))
    return {line[: line.find(b"\t")].partition(b" ")[::2] for line in lines}


def _segments_among(listing: Iterable[str]) -> list[str]:
    return [path for path in listing if path.startswith(_FOLDER) and path.endswith(".tsv")]


def _decode(kind: Any, row: bytes) -> Any:
    if row[STAMP_WIDTH:] == b"null":
        return None
    return decode(kind, row[STAMP_WIDTH:], f"{_FOLDER} (delete it to have it rebuilt)")


# A stage asks for one target's rows several times running.
_decoded: Any = lru_cache(maxsize=4096)(_decode)


def _worth_merging(sizes: dict[str, int]) -> list[str]:
    """All but the snapshots that dwarf the rest, so that a row is rewritten only rarely."""
    paths = sorted(sizes, key=sizes.__getitem__)
    while len(paths) > 2 and sizes[paths[-1]] > sum(sizes[path] for path in paths[:-1]) / 2:
        paths.pop()
    return paths
