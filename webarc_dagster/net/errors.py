"""The error that ends a fetch. `HttpClient.get` catches it and returns its `FetchFailure`."""

from webarc_dagster.model import FetchFailure
from webarc_dagster.urls import redact


class FetchError(Exception):
    def __init__(
        self, reason: str, detail: str, status: int | None = None, *, retry: bool = False
    ) -> None:
        self.failure = FetchFailure(reason, redact(detail), status)
        self.retry = retry
        super().__init__(self.failure.detail)
