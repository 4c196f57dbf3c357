"""The ledger's rows in memory. A large table is not taken apart until it is much used."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from threading import RLock
from typing import NamedTuple

STAMP_WIDTH = 20

_SMALL = 200_000  # Bytes.
_SEARCHES_BEFORE_INDEXING = 200

Table = dict[bytes, bytes]  # Key -> b"<stamp><JSON>".


class _Span(NamedTuple):
    """Whole lines of a sorted segment."""

    data: bytes
    start: int
    end: int

    def first_from(self, name: bytes) -> int:
        """Where the first line that does not sort before this name starts."""

        def opening(offset: int) -> bytes:
            start = self.data.rfind(b"\n", 0, offset) + 1
            return self.data[start : start + len(name)]

        return bisect_left(range(self.end), name, self.start, key=opening)

    def starting(self, prefix: bytes) -> "_Span":
        return _Span(self.data, self.first_from(prefix), self.first_from(prefix + b"\xff"))


class Rows:
    """A line is `<table> <key>`, a tab and a row. Of two rows with one name, the greater holds."""

    def __init__(self) -> None:
        self._tables: defaultdict[bytes, Table] = defaultdict(dict)
        self._unread: defaultdict[bytes, list[_Span]] = defaultdict(list)
        self._searches: Counter[bytes] = Counter()
        self._reading = RLock()  # The threads that take in answers look up rows too.

    def merge_segment(self, segment: bytes, *, lazily: bool) -> None:
        """A large one must be sorted. Taken lazily, it stays in memory until it is all read."""
        with self._reading:
            if len(segment) < _SMALL or not lazily:
                self._merge(segment.splitlines())
                return
            start = 0
            while start < len(segment):
                table = segment[start : start + 100].partition(b" ")[0]
                end = max(_Span(segment, start, len(segment)).first_from(table + b"!"), start + 1)
                if end - start < _SMALL:
                    self._merge(segment[start:end].splitlines())
                else:
                    self._unread[table].append(_Span(segment, start, end))
                start = end

    def get(self, table: bytes, key: bytes) -> bytes | None:
        if table in self._unread:
            self._searches[table] += 1
            is_much_used = self._searches[table] > _SEARCHES_BEFORE_INDEXING
            self._read(table, b"" if is_much_used else key + b"\t")
        return self._tables[table].get(key)

    def set(self, table: bytes, key: bytes, row: bytes) -> None:
        with self._reading:
            self._tables[table][key] = row

    def starting(self, table: bytes, prefix: bytes) -> Table:
        self._read(table, prefix)
        with self._reading:
            return {key: row for key, row in self._tables[table].items() if key.startswith(prefix)}

    def names(self) -> Iterator[tuple[bytes, bytes]]:
        for table in {*self._tables, *self._unread}:
            yield from ((table, key) for key in self.starting(table, b""))

    def _read(self, table: bytes, prefix: bytes) -> None:
        with self._reading:
            whole = self._unread.get(table, [])
            parts = [stretch.starting(b"%s %s" % (table, prefix)) for stretch in whole]
            is_much = not prefix or sum(part.end - part.start for part in parts) > _SMALL
            for data, start, end in whole if is_much else parts:
                self._merge(data[start:end].splitlines())
            if is_much:
                self._unread.pop(table, None)

    def _merge(self, lines: Iterable[bytes]) -> None:
        for line in lines:
            name, _, row = line.partition(b"\t")
            table, _, key = name.partition(b" ")
            rows = self._tables[table]
            if row > rows.get(key, b"") and row[:STAMP_WIDTH].isdigit():
                rows[key] = row
