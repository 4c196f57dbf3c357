"""One graph for each source: select → fetch → extract → chunk → index → report.

Every step works on the whole batch. The graph has two entries: the partitioned assets, for a range
of partitions, and the fetch job, for any set of keys.
"""

from collections.abc import Iterator
from typing import Any

from dagster import (
    AssetCheckResult,
    Failure,
    GraphDefinition,
    GraphIn,
    GraphOut,
    In,
    Nothing,
    OpDefinition,
    OpExecutionContext,
    Out,
    graph,
    op,
)

from webarc_dagster.defs.checks import check_specs, evaluations, integrity_evaluation
from webarc_dagster.defs.io_manager import Batch, StageOutput
from webarc_dagster.defs.names import IO_MANAGER, PROJECT, TARGETS, asset_key, identifier
from webarc_dagster.defs.selection import MOST_NAMED, Selection, select_batch
from webarc_dagster.model import Stage
from webarc_dagster.pipeline.run import Run
from webarc_dagster.printable import printable
from webarc_dagster.runs.lifecycle import finish_run
from webarc_dagster.runs.stage_runner import artifacts_of

_STEPS = {Stage.RAW: "fetch", Stage.TEXT: "extract", Stage.CHUNKS: "chunk", Stage.INDEX: "index"}


def source_graph(source: str) -> GraphDefinition:
    outputs = [*map(str, Stage), *(spec.get_python_identifier() for spec in check_specs(source))]
    select, report = _select_op(source), _report_op(source, outputs)
    steps = {name: _stage_op(source, stage) for stage, name in _STEPS.items()}

    @graph(
        name=f"{identifier(source)}_pipeline",
        ins={TARGETS: GraphIn()},
        out={name: GraphOut() for name in outputs},
    )
    def pipeline(targets: Any) -> dict[str, Any]:
        batch = select.alias("select")(targets)
        for name, step in steps.items():
            batch = step.alias(name)(batch)
        return dict(report.alias("report")(batch)._asdict())

    return pipeline


def _select_op(source: str) -> OpDefinition:
    @op(
        name=f"{identifier(source)}_select",
        ins={TARGETS: In(Nothing)},
        out=Out(io_manager_key=IO_MANAGER),
        required_resource_keys={PROJECT},
    )
    def select(context: OpExecutionContext, config: Selection) -> Any:
        """Work out which targets and stages this run is for."""
        return StageOutput(select_batch(context, source, config))

    return select


def _stage_op(source: str, stage: Stage) -> OpDefinition:
    @op(name=f"{identifier(source)}_{_STEPS[stage]}", out=Out(io_manager_key=IO_MANAGER))
    def step(batch: Any) -> Any:
        """Hand the IO manager this stage's artifacts as a lazy stream."""
        wanted = stage in batch.run.stages
        return StageOutput(batch, artifacts_of(batch.run, stage) if wanted else None)

    return step


def _report_op(source: str, outputs: list[str]) -> OpDefinition:
    # The asset outputs are never yielded: that would mark the whole range done, under one version.
    out = {
        name: Out(Nothing if name in set(Stage) else None, is_required=False) for name in outputs
    }

    @op(name=f"{identifier(source)}_report", out=out, required_resource_keys={PROJECT})
    def report(context: OpExecutionContext, batch: Any) -> Iterator[Any]:
        """Write the web index, evaluate the checks, and fail the partitions that have nothing."""
        run: Run = batch.run
        finish_run(getattr(context.resources, PROJECT).project, run)
        checks = [integrity_evaluation(run), *evaluations(run.archive, source, run.listing)]
        for key, problem in list(run.report.problems.items())[:MOST_NAMED]:
            context.log.warning(printable(f"{key}: {problem}"))
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in run.report.outcomes.items())
        context.log.info(f"{len(run.targets):,} targets" + (f": {counts}" if counts else ""))
        if batch.partitions is None:
            yield from checks
            return
        selected = {key.name for key in context.selected_asset_check_keys}
        for it in checks:
            if it.check_name in selected and it.asset_key == asset_key(source, Stage.RAW):
                yield AssetCheckResult(
                    asset_key=it.asset_key,
                    check_name=it.check_name,
                    passed=it.passed,
                    metadata=it.metadata,
                )
        _fail_missing_partitions(batch)

    return report


def _fail_missing_partitions(batch: Batch) -> None:
    listed = {target.key for target in batch.run.targets}
    missing = {key: "it is no longer listed" for key in batch.partitions or () if key not in listed}
    missing |= batch.run.report.problems
    if missing and batch.run.stages:
        lines = [f"{key}: {problem}" for key, problem in missing.items()][:MOST_NAMED]
        heading = f"{len(missing):,} of {len(batch.partitions or ()):,} partitions failed."
        raise Failure(printable("\n".join([heading, *lines])), allow_retries=False)
