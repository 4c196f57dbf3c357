"""Turns asset events into Dagster's log entries, to write them to the log directly."""

import logging
import time
from collections.abc import Iterable

from dagster import (
    AssetMaterialization,
    AssetObservation,
    DagsterEvent,
    DagsterEventType,
    EventLogEntry,
    OutputContext,
)
from dagster._core.events import AssetObservationData, StepMaterializationData
from dagster._core.execution.context.system import StepExecutionContext
from dagster._core.instance.utils import RUNLESS_JOB_NAME, RUNLESS_RUN_ID

AssetEvent = AssetMaterialization | AssetObservation


def log_entry(
    event: AssetEvent, level: int, timestamp: float, step: StepExecutionContext | None = None
) -> EventLogEntry:
    """With no step, the entry belongs to no run."""
    data: StepMaterializationData | AssetObservationData
    if isinstance(event, AssetMaterialization):
        kind, data = DagsterEventType.ASSET_MATERIALIZATION, StepMaterializationData(event)
    else:
        kind, data = DagsterEventType.ASSET_OBSERVATION, AssetObservationData(event)
    job_name = step.job_name if step else RUNLESS_JOB_NAME
    handle = step.step.handle if step else None
    return EventLogEntry(  # type: ignore[no-untyped-call]
        error_info=None,
        level=level,
        user_message="",
        run_id=step.run_id if step else RUNLESS_RUN_ID,
        timestamp=timestamp,
        step_key=step.step.key if step else None,
        job_name=job_name,
        dagster_event=DagsterEvent(kind.value, job_name, handle, event_specific_data=data),
    )


def record_events(
    context: OutputContext, events: Iterable[AssetEvent], *, is_asset_run: bool
) -> None:
    """Writes straight to the log, in batches that Postgres stores with one statement.

    Events that pass through the step are stored singly, and held until the run ends. That is how
    a caller of `materialize` gets them back, so only in that case do they pass through it.
    """
    step = context.step_context
    if is_asset_run and step.dagster_run.job_code_origin is None:
        for event in events:
            context.log_event(event)
        return
    entries: dict[type[AssetEvent], list[EventLogEntry]] = {}
    for event in events:
        entry = log_entry(event, logging.DEBUG, time.time(), step)
        entries.setdefault(type(event), []).append(entry)
    for same_type in entries.values():
        step.instance.event_log_storage.store_event_batch(same_type)
