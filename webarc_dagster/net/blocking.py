"""The door, for a caller with no event loop that wants bytes and no verdict."""

import asyncio
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager

from webarc_dagster.config import Config
from webarc_dagster.model import FetchFailure, FetchResponse
from webarc_dagster.net.client import HttpClient


@contextmanager
def blocking_get(
    config: Config, pauses: MutableMapping[str, float] | None = None
) -> Iterator[Callable[[str], FetchResponse | FetchFailure]]:
    client = HttpClient(config.fetch, config.hosts, pauses=pauses)
    with asyncio.Runner() as runner:
        try:
            yield lambda url: runner.run(client.get(url))
        finally:
            runner.run(client.__aexit__())
