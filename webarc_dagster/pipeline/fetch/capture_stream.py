"""Many visits at once: the network, the parsers and the caller's storing all overlap."""

import os
import queue
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, MutableMapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from webarc_dagster.model import FetchFailure, FetchRequest, FetchResponse, Target
from webarc_dagster.net.fetchers import open_fetcher
from webarc_dagster.net.host_names import host_of
from webarc_dagster.net.process_downloader import DownloadJob, ProcessDownloader
from webarc_dagster.net.thread_downloader import (
    MAX_CONCURRENT_HOSTS,
    Download,
    HostQueue,
    ThreadDownloader,
)
from webarc_dagster.pipeline.fetch.capture import (
    Baseline,
    Capture,
    baseline_for,
    capture_of,
    record_response,
    request_for,
    start_parsing,
)
from webarc_dagster.pipeline.run import Run
from webarc_dagster.pipeline.workers.jobs import ParseFailure, ParseResult

_MOST_PROCESSES = 4
_MOST_IN_A_BATCH = 256
_LONGEST_SILENCE = 5  # Then an empty batch lets the caller get on with other work.


class _Batching(NamedTuple):
    backlog: int  # Bodies that wait to be parsed or stored; beyond it the network rests.
    most_bodies: int
    linger: float  # Seconds to wait for company, since a batch shares its flushes to disk.


_FOR_A_DISK = _Batching(256, 64, 0.25)
_FOR_A_BUCKET = _Batching(512, 192, 2.25)  # A batch costs a dozen round trips, whatever its size.


class CaptureStream:
    """The requests go out from the start."""

    def __init__(
        self, run: Run, targets: Sequence[Target], pauses: MutableMapping[str, float]
    ) -> None:
        self._run = run
        self._targets = targets
        self._held: list[str | None] = []  # The path of each target's version when it was asked.
        self._batching = _FOR_A_BUCKET if run.archive.store.is_remote else _FOR_A_DISK
        self._backlog = threading.Semaphore(self._batching.backlog)
        self._is_closing = False
        self._arrived: queue.SimpleQueue[Capture | BaseException] = queue.SimpleQueue()
        requests = [self._errand(number, target) for number, target in enumerate(targets)]
        records = [it for it in requests if targets[it.number].is_record]
        self._runners = _runners(
            run, [e for e in requests if not targets[e.number].is_record], pauses
        )
        made = ((request, record_response(targets[request.number])) for request in records)
        self._threads = [
            threading.Thread(target=self._take_in, args=(answers,), daemon=True)
            for answers in (*self._runners, made)
        ]
        for thread in self._threads:
            thread.start()

    def batches(self) -> Iterator[list[Capture]]:
        """A batch's bodies are closed when the next is asked for."""
        left = len(self._targets)
        while left:
            batch = self._gather(min(left, _MOST_IN_A_BATCH))
            left -= len(batch)
            try:
                yield batch
            finally:
                for capture in filter(lambda it: _has_body(it.response), batch):
                    capture.close()
                    self._backlog.release()

    def close(self) -> None:
        self._is_closing = True
        self._backlog.release(len(self._threads))
        for runner in self._runners:
            runner.stop()
        for thread in self._threads:
            thread.join()
        for runner in self._runners:
            runner.close()

    def _errand(self, number: int, target: Target) -> FetchRequest:
        baseline = baseline_for(self._run, target)
        self._held.append(baseline.current.path if baseline.current else None)
        return request_for(self._run, number, target, baseline)

    def _take_in(self, answers: Iterable[Download]) -> None:
        try:
            for request, response in answers:
                if _has_body(response):
                    self._backlog.acquire()
                if self._is_closing:
                    return
                target, baseline = self._targets[request.number], self._as_asked(request)
                parsed = start_parsing(self._run.texts.pool, target, baseline, response)
                parsed.add_done_callback(partial(self._hand_over, target, baseline, response))
        except BaseException as error:
            self._arrived.put(error)

    def _as_asked(self, request: FetchRequest) -> Baseline:
        """An answer speaks of what was held when it was asked for, whoever has written since."""
        baseline, held = (
            baseline_for(self._run, self._targets[request.number]),
            self._held[request.number],
        )
        if held != (baseline.current.path if baseline.current else None):
            return Baseline(
                self._run.archive.version_at(held) if held else None, None, is_judged=False
            )
        return baseline

    def _hand_over(
        self,
        target: Target,
        baseline: Baseline,
        response: FetchResponse | FetchFailure,
        parsed: Future[ParseResult | ParseFailure | None],
    ) -> None:
        try:
            self._arrived.put(capture_of(target, baseline, response, parsed.result()))
        except BaseException as error:
            self._arrived.put(error)

    def _gather(self, most: int) -> list[Capture]:
        batch, bodies = [], 0
        item = None
        with suppress(queue.Empty):
            item = self._arrived.get(timeout=_LONGEST_SILENCE)
            deadline = time.monotonic() + self._batching.linger
            while isinstance(item, Capture):
                batch.append(item)
                bodies += _has_body(item.response)
                if len(batch) == most or bodies == self._batching.most_bodies:
                    break
                item = self._arrived.get(timeout=max(0, deadline - time.monotonic()))
        if isinstance(item, BaseException):
            raise item
        return batch


def _has_body(response: FetchResponse | FetchFailure) -> bool:
    return isinstance(response, FetchResponse) and not response.body.closed


def _runners(
    run: Run, requests: Sequence[FetchRequest], pauses: MutableMapping[str, float]
) -> Sequence[ThreadDownloader | ProcessDownloader]:
    by_host = defaultdict(list)
    for request in requests:
        by_host[host_of(request.url)].append(request)
    # The longest queues start first, since politeness makes them the last to end.
    queues: list[HostQueue] = sorted(by_host.items(), key=lambda host: -len(host[1]))
    fetch, hosts = run.config.fetch, run.config.hosts
    if len(requests) < run.tuning.min_targets_for_download_process:
        return [ThreadDownloader(open_fetcher(fetch, hosts, pauses), queues)]
    wanted = 1 + len(requests) // run.tuning.targets_per_download_process
    count = min(wanted, len(queues), os.cpu_count() or 1, _MOST_PROCESSES)
    return [
        ProcessDownloader(
            DownloadJob(fetch, hosts, queues[first::count], MAX_CONCURRENT_HOSTS // count),
            pauses,
            run.download_process if first == 0 else None,
        )
        for first in range(count)
    ]
