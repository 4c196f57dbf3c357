"""Parses bodies in other processes: on every core, and where a hang or crash harms nothing else."""

import os
import pickle
import tempfile
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from typing import IO

from webarc_dagster.model import Extraction
from webarc_dagster.pipeline.workers.jobs import ParseFailure, ParseJob, ParseResult
from webarc_dagster.pipeline.workers.process import ParserProcess

_MOST_WORKERS = 8
_LARGE = 10_000_000  # Bytes. A parser takes ten times that and keeps it, so these go one by one.


class ParserPool:
    """Each job is parsed once. Its reading waits in a temporary file until a stage wants it."""

    def __init__(self, seconds: float, import_path: Sequence[str] = ()) -> None:
        self._import_path = import_path
        self._seconds = seconds
        self._threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_WORKERS), "parser")
        self._thread_for_large = ThreadPoolExecutor(1, "parser")
        self._workers: dict[int, ParserProcess] = {}
        self._verdicts: dict[ParseJob, ParseResult | ParseFailure] = {}
        self._under_way: dict[ParseJob, Future[ParseResult | ParseFailure]] = {}
        self._places: dict[ParseJob, int] = {}
        self._shelf_lock = threading.Lock()

    def examine(
        self, job: ParseJob, load: Callable[[], bytes], size: int = 0
    ) -> Future[ParseResult | ParseFailure]:
        """`load` is called only when a worker is free, so few bodies are in memory at once."""
        if (under_way := self._under_way.get(job)) is not None:
            return under_way
        if job not in self._verdicts:
            threads = self._thread_for_large if size > _LARGE else self._threads
            future = self._under_way[job] = threads.submit(self._examine, job, load)
            future.add_done_callback(lambda _: self._under_way.pop(job, None))
            return future
        done: Future[ParseResult | ParseFailure] = Future()
        done.set_result(self._verdicts[job])
        return done

    def extraction(self, job: ParseJob) -> Extraction:
        """The reading of a job that has a verdict."""
        with self._shelf_lock:
            self._shelf.seek(self._places[job])
            extraction: Extraction = pickle.load(self._shelf)
        return extraction

    def close(self) -> None:
        lanes = self._threads, self._thread_for_large
        for threads in lanes:
            threads.shutdown(wait=False, cancel_futures=True)
        for worker in list(self._workers.values()):
            worker.kill()
        for threads in lanes:
            threads.shutdown()
        for worker in self._workers.values():
            worker.close()
        if self._places:
            self._shelf.close()

    @cached_property
    def _shelf(self) -> IO[bytes]:
        return tempfile.TemporaryFile()

    def _examine(self, job: ParseJob, load: Callable[[], bytes]) -> ParseResult | ParseFailure:
        answer = self._own_worker().parse(job, load())
        if isinstance(answer, str):
            self._verdicts[job] = ParseFailure(answer)
        else:
            with self._shelf_lock:
                self._places[job] = self._shelf.seek(0, os.SEEK_END)
                self._shelf.write(answer[1])
            self._verdicts[job] = answer[0]
        return self._verdicts[job]

    def _own_worker(self) -> ParserProcess:
        thread = threading.get_ident()
        if thread not in self._workers:
            self._workers[thread] = ParserProcess(self._seconds, self._import_path)
        return self._workers[thread]
