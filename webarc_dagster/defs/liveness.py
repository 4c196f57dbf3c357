"""Runs whose process is gone. Nothing else ends them, and they would hold up their schedule."""

import time
from collections.abc import Iterable

from dagster import DagsterInstance, DagsterRun, DagsterRunStatus, DefaultRunLauncher, RunsFilter

from webarc_dagster.cluster import is_cluster
from webarc_dagster.defs.compat.private_names import SyncInMemoryRunLauncher
from webarc_dagster.defs.names import job_name
from webarc_dagster.defs.shards import waiting_for_shards
from webarc_dagster.pipeline import shared_runs
from webarc_dagster.pipeline.resume import is_alive
from webarc_dagster.project import Project
from webarc_dagster.stages import STAGE_NAMES

_STARTED = [DagsterRunStatus.STARTING, DagsterRunStatus.STARTED, DagsterRunStatus.CANCELING]


def launches_here(instance: DagsterInstance) -> bool:
    return isinstance(instance.run_launcher, DefaultRunLauncher | SyncInMemoryRunLauncher)


def fail_runs(instance: DagsterInstance, run_ids: Iterable[str]) -> None:
    for run in filter(None, map(instance.get_run_by_id, run_ids)):
        if run.status is DagsterRunStatus.CANCELING:  # As a failure, it would be retried.
            instance.report_run_canceled(run)
        elif not run.is_finished:
            instance.report_run_failed(run, "The process was killed.")


def live_runs(instance: DagsterInstance, project: Project, job: str) -> list[DagsterRun]:
    """The job's runs that are yet to end or be split, after failing any that died."""
    marks = shared_runs.unfinished() if is_cluster() else {}
    # Celery goes on calling a task started when its whole worker has died.
    fail_runs(instance, (run_id for run_id, lives in marks.items() if not lives))
    unended = instance.get_runs(RunsFilter(statuses=[*_STARTED, DagsterRunStatus.QUEUED]))
    runs = [it for it in unended if it.job_name == job or (is_cluster() and _backfills(it, job))]
    unmarked = (run for run in runs if run.run_id not in marks)
    dead = [run.run_id for run in unmarked if _has_died(instance, project, run)]
    fail_runs(instance, dead)
    return [run for run in runs if run.run_id not in dead] + waiting_for_shards(instance, job)


def _backfills(run: DagsterRun, job: str) -> bool:
    """Whether it makes assets of the job's source, and nothing else."""
    paths = [key.path for key in run.asset_selection or ()]
    return bool(paths) and all(job_name(it[0]) == job and it[-1] in STAGE_NAMES for it in paths)


def _has_died(instance: DagsterInstance, project: Project, run: DagsterRun) -> bool:
    if launches_here(instance):
        is_suspect = run.status in _STARTED and not is_alive(project.state_dir, run.run_id)
    else:  # One that is starting may be waiting for a worker.
        is_suspect = is_cluster() and run.status is DagsterRunStatus.STARTED
    if not is_suspect:
        return False
    last = instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
    return not last or time.time() - last[0].timestamp > project.tuning.dead_run_silence_seconds
