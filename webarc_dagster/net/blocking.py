"""Fetching for a caller that is not async, and needs each response before its next request."""

import asyncio
import threading
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager

from webarc_dagster.config import Config
from webarc_dagster.model import FetchFailure, FetchRequest, FetchResponse
from webarc_dagster.net.fetchers import open_fetcher

BlockingGet = Callable[[FetchRequest], FetchResponse | FetchFailure]


@contextmanager
def blocking_get(
    config: Config, pauses: MutableMapping[str, float] | None = None
) -> Iterator[BlockingGet]:
    """The event loop has a thread of its own, since the caller's may be running one already."""
    fetcher, loop = open_fetcher(config.fetch, config.hosts, pauses), asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    def get(request: FetchRequest) -> FetchResponse | FetchFailure:
        future = asyncio.run_coroutine_threadsafe(fetcher.get(request), loop)
        try:
            return future.result()
        finally:
            future.cancel()

    try:
        yield get
    finally:
        asyncio.run_coroutine_threadsafe(fetcher.close(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
