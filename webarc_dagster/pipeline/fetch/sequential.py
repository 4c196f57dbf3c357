"""Visits for a caller that needs each answer before it knows the next URL."""

import asyncio
import threading
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager

from webarc_dagster.config import Config
from webarc_dagster.model import Target
from webarc_dagster.net.client import HttpClient
from webarc_dagster.pipeline.fetch.capture import NO_BASELINE, Baseline, Capture, Visits
from webarc_dagster.pipeline.workers.pool import ParserPool


@contextmanager
def sequential_fetcher(
    config: Config,
    pool: ParserPool,
    baseline: Callable[[Target], Baseline] = lambda _: NO_BASELINE,
    pauses: MutableMapping[str, float] | None = None,
) -> Iterator[Callable[[Target], Capture]]:
    """Gives a function that visits a target. Its caller closes each capture."""
    client = HttpClient(config.fetch, config.hosts, pauses=pauses)
    visits, loop = Visits(client, pool, baseline), asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    def visit(target: Target) -> Capture:
        future = asyncio.run_coroutine_threadsafe(visits.visit(target), loop)
        try:
            return future.result()
        finally:
            future.cancel()

    try:
        yield visit
    finally:
        asyncio.run_coroutine_threadsafe(client.__aexit__(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
