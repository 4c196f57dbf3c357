"""An asset's event as Dagster's log holds it, for writing there directly."""

from dagster import (
    AssetMaterialization,
    AssetObservation,
    DagsterEvent,
    DagsterEventType,
    EventLogEntry,
)
from dagster._core.events import AssetObservationData, StepMaterializationData
from dagster._core.execution.context.system import StepExecutionContext
from dagster._core.instance.utils import RUNLESS_JOB_NAME, RUNLESS_RUN_ID

Event = AssetMaterialization | AssetObservation


def log_entry(
    event: Event, level: int, timestamp: float, step: StepExecutionContext | None = None
) -> EventLogEntry:
    """With no step, it belongs to no run."""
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
