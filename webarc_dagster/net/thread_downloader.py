"""Asks for many URLs through one door: hosts in parallel, and each host's URLs in order."""

import asyncio
import queue
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress

from webarc_dagster.model import FetchFailure, FetchRequest, FetchResponse
from webarc_dagster.net.fetchers import Fetcher

MAX_CONCURRENT_HOSTS = 256
_MOST_WAITING = 32


HostQueue = tuple[str, Sequence[FetchRequest]]  # A host, and its errands.
Download = tuple[FetchRequest, FetchResponse | FetchFailure]


class ThreadDownloader:
    """At work from the start, in its own thread, so a slow reader never runs down a timeout."""

    def __init__(
        self, fetcher: Fetcher, queues: Sequence[HostQueue], at_once: int = MAX_CONCURRENT_HOSTS
    ) -> None:
        raise_open_file_limit()
        self._fetcher = fetcher
        self._room = asyncio.Semaphore(_MOST_WAITING)
        self._answered: queue.SimpleQueue[Download | BaseException | None] = queue.SimpleQueue()
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(self._all(queues, at_once))
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def __iter__(self) -> Iterator[Download]:
        while isinstance(item := self._answered.get(), tuple):
            self._loop.call_soon_threadsafe(self._room.release)
            yield item
        if item:
            raise item

    def stop(self) -> None:
        """Ends the work, and with it the iteration."""
        self._loop.call_soon_threadsafe(self._task.cancel)
        self._thread.join()

    def close(self) -> None:
        self._loop.close()

    def _work(self) -> None:
        try:
            with suppress(asyncio.CancelledError):
                self._loop.run_until_complete(self._task)
            self._loop.run_until_complete(self._loop.shutdown_asyncgens())
        except BaseException as error:
            self._answered.put(error.exceptions[0] if isinstance(error, ExceptionGroup) else error)
        else:
            self._answered.put(None)

    async def _all(self, queues: Sequence[HostQueue], at_once: int) -> None:
        waiting = iter(queues)
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(min(len(queues), at_once)):
                    group.create_task(self._one_after_another(waiting))
        finally:
            await self._fetcher.close()

    async def _one_after_another(self, queues: Iterator[HostQueue]) -> None:
        for host, requests in queues:
            for request in requests:
                response = await self._fetcher.get(request)
                await self._room.acquire()
                self._answered.put((request, response))
            await self._fetcher.release(host)


def raise_open_file_limit() -> None:
    """Each host at work holds a socket, a lock and a body; macOS allows 256 files by default."""
    with suppress(ImportError, ValueError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 4096 if hard == resource.RLIM_INFINITY else min(4096, hard)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
