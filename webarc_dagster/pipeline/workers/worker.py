"""A parser process. It answers jobs from its input until that closes, or dies trying."""

import faulthandler
import os
import pickle
import pkgutil
import signal
import sys
from dataclasses import replace
from hashlib import sha256
from typing import IO

from webarc_dagster.model import PAGE_BREAK, Examination
from webarc_dagster.parsers.content_hash import content_hash
from webarc_dagster.parsers.decode import storable
from webarc_dagster.parsers.examine import examine
from webarc_dagster.pipeline.workers.jobs import (
    MEMORY_LIMIT,
    PREVIEW_LENGTH,
    READY,
    ParseJob,
    ParseResult,
)

_NICENESS = 3  # The process that stores is alone, so it comes first.


def parse(job: ParseJob, body: bytes) -> tuple[ParseResult, bytes] | str:
    """The verdict and the pickled reading, or why there are none."""
    try:
        examined = examine(body, job.content_type, job.final_url, job.url, job.rules)
        if job.rules.extractor:
            examined = _by_adapter(job, body, examined)
        extraction = examined.extraction
        text_sha256 = sha256(extraction.text.encode()).hexdigest()
    except Exception as error:  # Whatever a parser raises costs only this target.
        return f"the parser failed with {type(error).__name__}: {error}"[:300]
    found = (
        examined.content_hash,
        examined.visible_hash,
        examined.fault,
        extraction.text[:PREVIEW_LENGTH],
    )
    parsed = ParseResult(
        extraction.kind, extraction.extension, text_sha256, *found, examined.fields
    )
    return parsed, pickle.dumps(extraction)


def _by_adapter(job: ParseJob, body: bytes, ours: Examination) -> Examination:
    assert job.rules.extractor
    text = pkgutil.resolve_name(job.rules.extractor[0]).extract(
        body, job.content_type, job.final_url
    )
    if text is None:
        return ours
    kind = "markdown" if ours.extraction.kind in ("other", "text") else ours.extraction.kind
    text = PAGE_BREAK.join(map(storable, text.split(PAGE_BREAK)))
    extraction = replace(ours.extraction, kind=kind, text=text, note=None)
    fault = None if text and ours.fault and ours.fault.reason == "needs_js" else ours.fault
    return replace(ours, extraction=extraction, content_hash=content_hash(extraction), fault=fault)


def _die_after(seconds: float) -> None:
    """Or with 0, do not. The watchdog is outside the interpreter, so it also ends a loop in C."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_REAL, seconds)
    elif seconds:  # It costs a thread each time.
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def serve(answers: IO[bytes], seconds: str, *import_path: str) -> None:
    sys.path += import_path  # Where a project keeps its own adapters.
    if sys.platform == "linux":
        import resource

        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        if ceiling == resource.RLIM_INFINITY or ceiling > MEMORY_LIMIT:
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, ceiling))
    if sys.platform != "win32":
        os.nice(_NICENESS)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
    answers.write(READY)
    answers.flush()
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        job, body = pickle.load(sys.stdin.buffer)
        _die_after(float(seconds))
        result = parse(job, body)
        _die_after(0)
        pickle.dump(result, answers)
        answers.flush()
