"""Parses bodies in other processes: on every core, and where a hang or crash harms nothing else."""

import os
import pickle
import shlex
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from typing import IO

from webarc_dagster import subprocesses
from webarc_dagster.errors import WebarcError
from webarc_dagster.model import Extraction
from webarc_dagster.pipeline.workers.jobs import READY, ParseFailure, ParseJob, ParseResult

_WORKER = "webarc_dagster.pipeline.workers.worker"
_MOST_WORKERS = 8
_LARGE = 10_000_000  # Bytes. A parser takes ten times that and keeps it, so these go one by one.


class ParserPool:
    """Each job is parsed once. Its reading waits in a temporary file until a stage wants it."""

    def __init__(self, seconds: float, import_path: Sequence[str] = ()) -> None:
        self._import_path = import_path
        self._seconds = seconds
        self._threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_WORKERS), "parser")
        self._thread_for_large = ThreadPoolExecutor(1, "parser")
        self._workers: dict[int, subprocesses.Process] = {}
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
            subprocesses.terminate(worker)
        if self._places:
            self._shelf.close()

    @cached_property
    def _shelf(self) -> IO[bytes]:
        return tempfile.TemporaryFile()

    def _examine(self, job: ParseJob, load: Callable[[], bytes]) -> ParseResult | ParseFailure:
        answer = self._ask(job, load())
        if isinstance(answer, str):
            self._verdicts[job] = ParseFailure(answer)
        else:
            with self._shelf_lock:
                self._places[job] = self._shelf.seek(0, os.SEEK_END)
                self._shelf.write(answer[1])
            self._verdicts[job] = answer[0]
        return self._verdicts[job]

    def _ask(self, job: ParseJob, body: bytes) -> tuple[ParseResult, bytes] | str:
        worker = self._own_worker()
        assert worker.stdin and worker.stdout
        started = time.monotonic()
        try:
            pickle.dump((job, body), worker.stdin)
            worker.stdin.flush()
            answer: tuple[ParseResult, bytes] | str = pickle.load(worker.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            subprocesses.terminate(self._workers.pop(threading.get_ident()))
            if time.monotonic() - started >= self._seconds:
                return f"the parser took more than {self._seconds:g} s (parse_timeout)"
            return "the parser crashed or ran out of memory"
        return answer

    def _own_worker(self) -> subprocesses.Process:
        thread = threading.get_ident()
        if thread not in self._workers:
            arguments = (_WORKER, str(self._seconds), *self._import_path)
            worker = self._workers[thread] = subprocesses.start(*arguments)
            assert worker.stdout
            if worker.stdout.read(len(READY)) != READY:
                command = shlex.join(subprocesses.command(*arguments))
                raise WebarcError(f"cannot start a parser; to see why, run: {command}")
        return self._workers[thread]
