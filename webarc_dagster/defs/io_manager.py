"""The IO manager: it stores each stage's artifacts as they arrive, and records their partitions."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from dagster import (
    Failure,
    InputContext,
    IOManager,
    IOManagerDefinition,
    OutputContext,
    io_manager,
)

from webarc_dagster.defs.compat.log_entries import record_events
from webarc_dagster.defs.events import events_for
from webarc_dagster.pipeline.run import Run
from webarc_dagster.runs.stage_runner import Artifacts

StageProgress = Callable[[Run, str, int], None]

_SECONDS_BETWEEN_LOGS = 5


@dataclass(frozen=True, slots=True)
class Batch:
    """What passes between steps: the run's targets, whose artifacts are in the archive."""

    run: Run
    partitions: tuple[str, ...] | None  # Those selected in an asset run; None in a fetch job.


@dataclass(frozen=True, slots=True)
class StageOutput:
    batch: Batch
    artifacts: Artifacts | None = None  # None when the step only passes its input on.


class ArchiveIOManager(IOManager):
    def __init__(self, progress: StageProgress | None) -> None:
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
        is_asset_run = batch.partitions is not None
        instance = context.step_context.instance
        done, logged_at = len(run.completed_keys), time.monotonic()
        if self._progress:
            self._progress(run, stage, done)
        with closing(artifacts.store_all()) as stored:
            for result_stage, results in stored:
                events = events_for(instance, run, result_stage, results, is_asset_run=is_asset_run)
                record_events(context, events, is_asset_run=is_asset_run)
                done += len(results) if result_stage == stage else 0
                if self._progress:
                    self._progress(run, stage, done)
                if time.monotonic() - logged_at > _SECONDS_BETWEEN_LOGS:
                    context.log.info(f"{stage}: {done:,} of {len(run.targets):,} targets")
                    logged_at = time.monotonic()


def archive_io_manager(progress: StageProgress | None = None) -> IOManagerDefinition:
    @io_manager(description="Writes each artifact to the archive and records its partition.")
    def archive() -> ArchiveIOManager:
        return ArchiveIOManager(progress)

    return archive
