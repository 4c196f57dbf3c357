"""Pacing among the processes of one machine: a small locked file holds each host's state.

The locks are the operating system's, so they end with their process, however it ends.
"""

import asyncio
import hashlib
import json
import os
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

from filelock import lock_descriptor, unlock_descriptor
from platformdirs import user_cache_path

from webarc_dagster.errors import ConfigError
from webarc_dagster.net.pacing import HostLock, PacingState

_POLL_SECONDS = 0.01
_CLEANUP_INTERVAL_SECONDS = 3600


class FilePacer:
    def __init__(self) -> None:
        state_dir = os.environ.get("WEBARC_STATE_DIR") or user_cache_path("webarc", appauthor=False)
        self._folder = Path(state_dir, "pacing").absolute()
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
        if not (self._folder.is_dir() and os.access(self._folder, os.W_OK)):
            raise ConfigError(f"cannot write to {self._folder}; set WEBARC_STATE_DIR to a folder")

    @asynccontextmanager
    async def lock(self, host: str, timeout: float) -> AsyncIterator[HostLock]:
        path = os.path.join(self._folder, hashlib.sha256(host.encode()).hexdigest()[:32])
        # A waiter holds the queue file, so whoever just had the lock cannot take it again first.
        queue_path = f"{path}.queue"
        file = None if os.path.exists(queue_path) else _try_lock(path)
        if file is None:
            async with asyncio.timeout(timeout):
                queue_file = await _wait_for_lock(queue_path)
                try:
                    file = await _wait_for_lock(path)
                finally:
                    _unlock(queue_file)
        try:
            yield _FileHostLock(file)
        finally:
            _unlock(file)

    async def close(self) -> None:
        with suppress(OSError):
            await asyncio.to_thread(self._clean_up)

    def _clean_up(self) -> None:
        """Once an hour, delete the files whose waits have all expired."""
        now = time.time()
        marker = self._folder / "swept"
        if marker.exists() and abs(now - marker.stat().st_mtime) < _CLEANUP_INTERVAL_SECONDS:
            return
        marker.touch()
        with os.scandir(self._folder) as entries:
            for entry in entries:
                with suppress(OSError):
                    if now - entry.stat().st_mtime > _CLEANUP_INTERVAL_SECONDS:
                        _delete_if_expired(entry.path, now)


class _FileHostLock:
    def __init__(self, file: int) -> None:
        self._file = file
        try:
            self.state = PacingState.from_json(
                json.loads(os.read(file, 65_536).partition(b"\n")[0])
            )
        except (ValueError, TypeError, AttributeError):  # New, or damaged by a power cut.
            self.state = PacingState()

    def save(self) -> None:
        line = json.dumps(self.state.to_json())
        os.lseek(self._file, 0, os.SEEK_SET)
        os.write(self._file, f"{line}\n".encode())


async def _wait_for_lock(path: str) -> int:
    while (file := _try_lock(path)) is None:
        await asyncio.sleep(_POLL_SECONDS)
    return file


def _try_lock(path: str) -> int | None:
    try:
        file = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    except FileNotFoundError:  # Someone has cleared the cache.
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return None
    with ExitStack() as undo:
        undo.callback(os.close, file)
        # A file deleted between the opening and the locking excludes nobody.
        if not lock_descriptor(file, blocking=False) or not os.fstat(file).st_nlink:
            return None
        undo.pop_all()
    return file


def _unlock(file: int) -> None:
    try:
        unlock_descriptor(file)  # Closing is not enough while a forked child shares the file.
    finally:
        os.close(file)


def _delete_if_expired(path: str, now: float) -> None:
    if (file := _try_lock(path)) is None:
        return
    try:
        state = _FileHostLock(file).state
        state.normalise(now)
        if state.pauses or state.ended_at + state.gap > now:
            return
        if os.name != "nt":
            os.unlink(path)
    finally:
        _unlock(file)
    if os.name == "nt":
        os.unlink(path)  # Windows refuses while anyone has it open, which is the guard we need.
