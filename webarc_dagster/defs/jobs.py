"""The fetch job: a source's graph over any set of keys, and the way the command runs it."""

from collections.abc import Mapping
from typing import Any

from dagster import (
    DagsterExecutionInterruptedError,
    DagsterInstance,
    GraphDefinition,
    JobDefinition,
    ResourceDefinition,
    in_process_executor,
)

from webarc_dagster.defs.graph import source_graph
from webarc_dagster.defs.io_manager import Progress
from webarc_dagster.defs.names import job_name
from webarc_dagster.defs.resources import resources
from webarc_dagster.project import Project
from webarc_dagster.runs.lifecycle import Plan


def fetch_job(
    source: str, graph: GraphDefinition, shared: Mapping[str, ResourceDefinition]
) -> JobDefinition:
    return graph.to_job(
        name=job_name(source),
        description=f"Fetch some or all targets of {source}. Records only what has changed.",
        resource_defs=shared,
        executor_def=in_process_executor,
    )


def run_config(plan: Plan) -> dict[str, Any]:
    selection = {
        "keys": list(plan.keys or ()),
        "stages": list(map(str, plan.stages)),
        "force": plan.force,
        "offline": plan.offline,
        "due": plan.due,
        "schedule": plan.schedule,
    }
    return {"ops": {"select": {"config": selection}}}


def execute(
    project: Project, instance: DagsterInstance, plan: Plan, run_id: str, progress: Progress
) -> None:
    """Run the job in this process, as a run of the instance."""
    job = fetch_job(plan.source, source_graph(plan.source), resources(lambda: project, progress))
    config = run_config(plan)
    quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    tags = {"webarc/started_by": "command"}
    try:
        job.execute_in_process(config | quiet, instance, run_id=run_id, tags=tags)
    except DagsterExecutionInterruptedError as error:
        raise KeyboardInterrupt from error
