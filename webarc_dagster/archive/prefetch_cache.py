"""Bytes that a run will soon need from a remote store, kept on disk by their SHA-256."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from typing import IO

from webarc_dagster.archive.stores.base import Store


class PrefetchCache:
    """Does nothing for a local store, and gives up quietly on a full disk."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._file: IO[bytes] | None = None
        self._offset_and_size: dict[str, tuple[int, int]] = {}
        self._lock = threading.Lock()

    def put(self, data: bytes) -> None:
        from tempfile import TemporaryFile

        if self._store.is_remote:
            with self._lock, suppress(OSError):
                self._file = self._file or TemporaryFile()  # noqa: SIM115
                start = self._file.seek(0, 2)
                self._file.write(data)
                self._file.flush()
                self._offset_and_size[sha256(data).hexdigest()] = (start, len(data))

    def fetch(self, hashes: Mapping[str, str]) -> None:
        """Read these paths now, many at once."""
        if self._store.is_remote:
            wanted = [
                path for path, digest in hashes.items() if digest not in self._offset_and_size
            ]
            for data in filter(None, self._store.read_many(wanted)):
                self.put(data)

    def get(self, digest: str) -> bytes | None:
        with self._lock:
            if self._file is None or digest not in self._offset_and_size:
                return None
            start, size = self._offset_and_size[digest]
            self._file.seek(start)
            return self._file.read(size)

    def clear(self) -> None:
        with self._lock, suppress(OSError):
            file, self._file, self._offset_and_size = self._file, None, {}
            if file:
                file.close()
