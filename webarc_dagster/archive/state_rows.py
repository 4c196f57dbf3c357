"""The working state's rows in memory. A large table is not parsed until it is heavily used."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from threading import RLock
from typing import NamedTuple

STAMP_WIDTH = 20

_MIN_LAZY_BYTES = 200_000
_SEARCHES_BEFORE_INDEXING = 200

RowsByKey = dict[bytes, bytes]  # Key -> b"<stamp><JSON>".


class _Span(NamedTuple):
    """Whole lines of a sorted segment."""

    data: bytes
    start: int
    end: int

    def lower_bound(self, name: bytes) -> int:
        """Where the first line that does not sort before this name starts."""

        def line_prefix(offset: int) -> bytes:
            start = self.data.rfind(b"\n", 0, offset) + 1
            return self.data[start : start + len(name)]

        return bisect_left(range(self.end), name, self.start, key=line_prefix)

    def with_prefix(self, prefix: bytes) -> "_Span":
        return _Span(self.data, self.lower_bound(prefix), self.lower_bound(prefix + b"\xff"))


class Rows:
    """A line is `<table> <key>`, a tab and a row. Of two rows with one name, the greater wins."""

    def __init__(self) -> None:
        self._tables: defaultdict[bytes, RowsByKey] = defaultdict(dict)
        self._unparsed: defaultdict[bytes, list[_Span]] = defaultdict(list)
        self._searches: Counter[bytes] = Counter()
        self._lock = RLock()  # The threads that handle responses look up rows too.

    def merge_segment(self, segment: bytes, *, lazily: bool) -> None:
        """A large segment must be sorted. Merged lazily, it stays in memory until all is parsed."""
        with self._lock:
            if len(segment) < _MIN_LAZY_BYTES or not lazily:
                self._merge(segment.splitlines())
                return
            start = 0
            while start < len(segment):
                table = segment[start : start + 100].partition(b" ")[0]
                end = max(_Span(segment, start, len(segment)).lower_bound(table + b"!"), start + 1)
                if end - start < _MIN_LAZY_BYTES:
                    self._merge(segment[start:end].splitlines())
                else:
                    self._unparsed[table].append(_Span(segment, start, end))
                start = end

    def get(self, table: bytes, key: bytes) -> bytes | None:
        if table in self._unparsed:
            self._searches[table] += 1
            is_heavily_used = self._searches[table] > _SEARCHES_BEFORE_INDEXING
            self._parse(table, b"" if is_heavily_used else key + b"\t")
        return self._tables[table].get(key)

    def set(self, table: bytes, key: bytes, row: bytes) -> None:
        with self._lock:
            self._tables[table][key] = row

    def with_prefix(self, table: bytes, prefix: bytes) -> RowsByKey:
        self._parse(table, prefix)
        with self._lock:
            return {key: row for key, row in self._tables[table].items() if key.startswith(prefix)}

    def names(self) -> Iterator[tuple[bytes, bytes]]:
        for table in {*self._tables, *self._unparsed}:
            yield from ((table, key) for key in self.with_prefix(table, b""))

    def _parse(self, table: bytes, prefix: bytes) -> None:
        with self._lock:
            spans = self._unparsed.get(table, [])
            parts = [span.with_prefix(b"%s %s" % (table, prefix)) for span in spans]
            parse_all = not prefix or sum(part.end - part.start for part in parts) > _MIN_LAZY_BYTES
            for data, start, end in spans if parse_all else parts:
                self._merge(data[start:end].splitlines())
            if parse_all:
                self._unparsed.pop(table, None)

    def _merge(self, lines: Iterable[bytes]) -> None:
        for line in lines:
            name, _, row = line.partition(b"\t")
            table, _, key = name.partition(b" ")
            rows = self._tables[table]
            if row > rows.get(key, b"") and row[:STAMP_WIDTH].isdigit():
                rows[key] = row
