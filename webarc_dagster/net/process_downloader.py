"""Downloads in a separate process, so that the network and the archive each have a core."""

import os
import pickle
import shutil
import sys
import threading
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from io import BytesIO
from typing import IO

from webarc_dagster import subprocesses
from webarc_dagster.config import FetchSettings, HostSettings
from webarc_dagster.errors import WebarcError
from webarc_dagster.model import FetchFailure, FetchRequest, FetchResponse
from webarc_dagster.net.body import spool
from webarc_dagster.net.fetchers import open_fetcher
from webarc_dagster.net.thread_downloader import (
    Download,
    HostQueue,
    ThreadDownloader,
    raise_open_file_limit,
)

_PIECE_BYTES = 512 * 1024


@dataclass(frozen=True, slots=True)
class DownloadJob:
    fetch: FetchSettings
    hosts: Mapping[str, HostSettings]
    queues: Sequence[HostQueue]
    at_once: int


@dataclass(frozen=True, slots=True)
class _Message:
    """The response's body follows it in the pipe, unless that is the request's known body."""

    request: FetchRequest
    response: FetchResponse | FetchFailure
    pauses: Mapping[str, float | None]  # Those that have begun, moved or ended.

    @property
    def has_body(self) -> bool:
        known = self.request.known.sha256 if self.request.known else None
        return isinstance(self.response, FetchResponse) and self.response.sha256 != known


class ProcessDownloader:
    """Used as `ThreadDownloader` is. It updates `pauses` in place, as a fetcher does."""

    def __init__(
        self,
        job: DownloadJob,
        pauses: MutableMapping[str, float],
        process: subprocesses.Process | None = None,
    ) -> None:
        """`process` is one that was started ahead of time, and has had no job yet."""
        raise_open_file_limit()
        self._pickled_job = pickle.dumps((job, dict(pauses)))
        self._pauses = pauses
        self._process = process or subprocesses.start(__name__)

    def __iter__(self) -> Iterator[Download]:
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(self._pickled_job)
            self._process.stdin.flush()
            while isinstance(message := pickle.load(self._process.stdout), _Message):
                self._update_pauses(message.pauses)
                yield message.request, _with_body(message, self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise WebarcError(f"the process that fetches has failed: {error}") from error
        if message:
            raise WebarcError(message)

    def stop(self) -> None:
        self._process.kill()

    def close(self) -> None:
        subprocesses.terminate(self._process)

    def _update_pauses(self, pauses: Mapping[str, float | None]) -> None:
        for host, until in pauses.items():
            if until is None:
                self._pauses.pop(host, None)
            else:
                self._pauses[host] = until


def _with_body(message: _Message, pipe: IO[bytes]) -> FetchResponse | FetchFailure:
    response = message.response
    if isinstance(response, FetchFailure):
        return response
    if not message.has_body:
        response.body.close()
        return response
    body, bytes_left = spool(), response.size
    while bytes_left:
        if not (piece := pipe.read(min(bytes_left, _PIECE_BYTES))):
            raise EOFError("it ended in the middle of a body")
        bytes_left -= body.write(piece)
    body.seek(0)
    return replace(response, body=body)


def serve(pipe: IO[bytes]) -> None:
    job, pauses = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    failure, reported = None, dict(pauses)
    try:
        fetcher = open_fetcher(job.fetch, job.hosts, pauses)
        for request, response in ThreadDownloader(fetcher, job.queues, job.at_once):
            latest = dict(pauses)
            changed = {host: latest.get(host) for host, _ in latest.items() ^ reported.items()}
            _send(pipe, request, response, changed)
            reported = latest
    except Exception as error:
        failure = str(error) if isinstance(error, WebarcError) else f"fetching failed: {error!r}"
    pickle.dump(failure, pipe)
    pipe.flush()


def _send(
    pipe: IO[bytes],
    request: FetchRequest,
    response: FetchResponse | FetchFailure,
    pauses: Mapping[str, float | None],
) -> None:
    without_body = (
        replace(response, body=BytesIO()) if isinstance(response, FetchResponse) else response
    )
    message = _Message(request, without_body, pauses)
    pickle.dump(message, pipe)
    if isinstance(response, FetchResponse):
        with closing(response.body) as body:
            if message.has_body:
                shutil.copyfileobj(body, pipe, _PIECE_BYTES)
    pipe.flush()


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)
