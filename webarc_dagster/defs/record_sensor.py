"""The sensor that brings Dagster's record, and the views, up to date from the archive."""

from collections.abc import Callable, Mapping

from dagster import (
    DagsterInstance,
    DefaultSensorStatus,
    JobDefinition,
    RunRequest,
    SensorDefinition,
    SensorEvaluationContext,
    SensorResult,
    SkipReason,
    sensor,
)

from webarc_dagster.defs.events import recorded_versions
from webarc_dagster.defs.fact_plots import record_facts
from webarc_dagster.defs.jobs import run_config
from webarc_dagster.defs.liveness import live_runs
from webarc_dagster.defs.names import job_name
from webarc_dagster.errors import UsageError
from webarc_dagster.pipeline.resume import any_alive
from webarc_dagster.project import Project
from webarc_dagster.runs.plan import Plan
from webarc_dagster.stages import CHUNKS, INDEX, RAW

_MAX_KEYS_IN_RUN_CONFIG = 500


def record_sensor(
    open_project: Callable[[], Project], jobs: Mapping[str, JobDefinition]
) -> SensorDefinition:
    @sensor(
        name="webarc_record",
        jobs=list(jobs.values()),
        minimum_interval_seconds=30,
        default_status=DefaultSensorStatus.RUNNING,
    )
    def catch_up(context: SensorEvaluationContext) -> SensorResult | SkipReason:
        """After a crash, or in a new instance, records what the archive holds. Uses no network."""
        try:
            return _tick(context, open_project(), jobs)
        except UsageError as error:
            return SkipReason(f"webarc_targets shows why the project cannot be read: {error}")

    return catch_up


def _tick(
    context: SensorEvaluationContext, project: Project, jobs: Mapping[str, JobDefinition]
) -> SensorResult | SkipReason:
    revision = project.revision()
    running = [live_runs(context.instance, project, job_name(source)) for source in jobs]
    if any(running) or any_alive(project.state_dir):
        return SkipReason("A run is at work.")
    if context.cursor == revision:
        return SkipReason("The archive has not changed.")
    record_facts(context.instance, project)
    requests = []
    for source in set(jobs) & set(project.sources()):
        if keys := _outdated_keys(context.instance, project, source):
            selected = keys if len(keys) <= _MAX_KEYS_IN_RUN_CONFIG else None
            plan = Plan(source, selected, offline=True)
            requests.append(RunRequest(job_name=job_name(source), run_config=run_config(plan)))
    return SensorResult(requests, None if requests else "The record is up to date.", revision)


def _outdated_keys(instance: DagsterInstance, project: Project, source: str) -> list[str]:
    raw, index = (recorded_versions(instance, source, it) for it in (RAW, INDEX))
    outdated = []
    for target in project.catalog.listing(source).targets:
        if version := project.archive.current(target.key):
            chunks = project.archive.views.of_version(CHUNKS, version)
            is_indexed = chunks is not None and index.get(target.key) == chunks.sha256
            if raw.get(target.key) != version.sha256 or (version.digests and not is_indexed):
                outdated.append(target.key)
    return outdated
