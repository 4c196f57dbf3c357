"""Turns among the processes of one machine: a small locked file for each host holds its ledger.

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
_SWEEP_SECONDS = 3600


class FilePacer:
    def __init__(self) -> None:
        state = os.environ.get("WEBARC_STATE_DIR") or user_cache_path("webarc", appauthor=False)
        self._folder = Path(state, "pacing").absolute()
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
        if not (self._folder.is_dir() and os.access(self._folder, os.W_OK)):
            raise ConfigError(f"cannot write to {self._folder}; set WEBARC_STATE_DIR to a folder")

    @asynccontextmanager
    async def turn(self, host: str, patience: float) -> AsyncIterator[HostLock]:
        path = os.path.join(self._folder, hashlib.sha256(host.encode()).hexdigest()[:32])
        # A waiter holds the queue file, so whoever just had a turn cannot take the next as well.
        queue = f"{path}.queue"
        file = None if os.path.exists(queue) else _try_lock(path)
        if file is None:
            async with asyncio.timeout(patience):
                place = await _lock(queue)
                try:
                    file = await _lock(path)
                finally:
                    _unlock(place)
        try:
            yield _FileHostLock(file)
        finally:
            _unlock(file)

    async def close(self) -> None:
        with suppress(OSError):
            await asyncio.to_thread(self._sweep)

    def _sweep(self) -> None:
        """Once an hour, delete the files that no longer say anything."""
        now = time.time()
        marker = self._folder / "swept"
        if marker.exists() and abs(now - marker.stat().st_mtime) < _SWEEP_SECONDS:
            return
        marker.touch()
        with os.scandir(self._folder) as entries:
            for entry in entries:
                with suppress(OSError):
                    if now - entry.stat().st_mtime > _SWEEP_SECONDS:
                        _delete_if_spent(entry.path, now)


class _FileHostLock:
    def __init__(self, file: int) -> None:
        self._file = file
        try:
            self.state = PacingState.from_plain(
                json.loads(os.read(file, 65_536).partition(b"\n")[0])
            )
        except (ValueError, TypeError, AttributeError):  # New, or damaged by a power cut.
            self.state = PacingState()

    def save(self) -> None:
        line = json.dumps(self.state.plain())
        os.lseek(self._file, 0, os.SEEK_SET)
        os.write(self._file, f"{line}\n".encode())


async def _lock(path: str) -> int:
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
        # A file swept between the opening and the locking excludes nobody.
        if not lock_descriptor(file, blocking=False) or not os.fstat(file).st_nlink:
            return None
        undo.pop_all()
    return file


def _unlock(file: int) -> None:
    try:
        unlock_descriptor(file)  # Closing is not enough while a forked child shares the file.
    finally:
        os.close(file)


def _delete_if_spent(path: str, now: float) -> None:
    if (file := _try_lock(path)) is None:
        return
    try:
        state = _FileHostLock(file).state
        state.settle(now)
        if state.pauses or state.ended + state.gap > now:
            return
        if os.name != "nt":
            os.unlink(path)
    finally:
        _unlock(file)
    if os.name == "nt":
        os.unlink(path)  # Windows refuses while anyone has it open, which is the guard we need.
