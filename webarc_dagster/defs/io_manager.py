"""The IO manager: it stores each stage's artifacts as they arrive, and records their partitions."""

import logging
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass

from dagster import (
    EventLogEntry,
    Failure,
    InputContext,
    IOManager,
    OutputContext,
)

from webarc_dagster.defs.compat.log_entries import Event, log_entry
from webarc_dagster.defs.events import events_for
from webarc_dagster.model import Stage
from webarc_dagster.pipeline.run import Run
from webarc_dagster.runs.stage_runner import Artifacts

Progress = Callable[[Run, Stage, int], None]

_SECONDS_BETWEEN_LOGS = 5


@dataclass(frozen=True, slots=True)
class Batch:
    """What passes between steps: the run's targets, whose artifacts are in the archive."""

    run: Run
    partitions: tuple[str, ...] | None  # Those that Dagster awaits; None in a fetch job.


@dataclass(frozen=True, slots=True)
class StageOutput:
    batch: Batch
    artifacts: Artifacts | None = None  # None when the step only passes its input on.


class ArchiveIOManager(IOManager):
    def __init__(self, progress: Progress | None) -> None:
        self._progress = progress
        self._batches: dict[str, Batch] = {}

    def handle_output(self, context: OutputContext, obj: StageOutput) -> None:
        if obj.artifacts:
            self._store(context, obj.batch, obj.artifacts)
        self._batches[context.step_key] = obj.batch

    def load_input(self, context: InputContext) -> Batch:
        assert context.upstream_output
        batch = self._batches.get(context.upstream_output.step_key)
        if batch is None:
            raise Failure(
                "webarc's steps run together in one process. Re-execute all steps: "
                "what is already done is skipped."
            )
        return batch

    def _store(self, context: OutputContext, batch: Batch, artifacts: Artifacts) -> None:
        run, stage = batch.run, artifacts.stage
        awaited = batch.partitions is not None
        instance = context.step_context.instance
        done, logged = len(run.carried), time.monotonic()
        if self._progress:
            self._progress(run, stage, done)
        with closing(artifacts.stored()) as stored:
            for of_stage, results in stored:
                events = events_for(instance, run, of_stage, results, awaited=awaited)
                _record(context, events, awaited=awaited)
                done += len(results) if of_stage is stage else 0
                if self._progress:
                    self._progress(run, stage, done)
                if time.monotonic() - logged > _SECONDS_BETWEEN_LOGS:
                    context.log.info(f"{stage}: {done:,} of {len(run.targets):,} targets")
                    logged = time.monotonic()


def _record(context: OutputContext, events: Iterable[Event], *, awaited: bool) -> None:
    """Straight to the log, a batch at a time, which Postgres takes in one statement.

    Events that pass through the step are stored singly, and held until the run ends. That is how
    a caller of `materialize` gets them back, so only there do they take that way.
    """
    step = context.step_context
    if awaited and step.dagster_run.job_code_origin is None:
        for event in events:
            context.log_event(event)
        return
    entries: dict[type[Event], list[EventLogEntry]] = {}
    for event in events:
        entry = log_entry(event, logging.DEBUG, time.time(), step)
        entries.setdefault(type(event), []).append(entry)
    for of_one_kind in entries.values():
        step.instance.event_log_storage.store_event_batch(of_one_kind)
