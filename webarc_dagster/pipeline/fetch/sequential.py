"""Fetches and parses for a caller that needs each result before it knows the next URL."""

from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager

from webarc_dagster.config import Config
from webarc_dagster.model import Target
from webarc_dagster.net.blocking import blocking_get
from webarc_dagster.pipeline.fetch.capture import (
    NO_BASELINE,
    Baseline,
    Capture,
    capture_of,
    record_response,
    start_parsing,
)
from webarc_dagster.pipeline.workers.pool import ParserPool


@contextmanager
def sequential_fetcher(
    config: Config,
    pool: ParserPool,
    baseline_for: Callable[[Target], Baseline] = lambda _: NO_BASELINE,
    pauses: MutableMapping[str, float] | None = None,
) -> Iterator[Callable[[Target], Capture]]:
    """Gives a function that visits a target. Its caller closes each capture."""
    with blocking_get(config, pauses) as get:

        def visit(target: Target) -> Capture:
            baseline = baseline_for(target)
            response = (
                record_response(target) if target.is_record else get(baseline.request(target))
            )
            parsed = start_parsing(pool, target, baseline, response).result()
            return capture_of(target, baseline, response, parsed)

        yield visit
