"""The factory: any source's listing asset, and its four partitioned assets below."""

import warnings

from dagster import (
    AssetCheckResult,
    AssetExecutionContext,
    AssetsDefinition,
    BackfillPolicy,
    BetaWarning,
    GraphDefinition,
    MaterializeResult,
    asset,
)

from webarc_dagster.defs.checks import check_specs, listing_check_spec, listing_evaluation
from webarc_dagster.defs.names import PROJECT, TARGETS, asset_key, identifier, target_partitions
from webarc_dagster.defs.partitions import sync_partitions
from webarc_dagster.model import Stage
from webarc_dagster.runs.lifecycle import Plan, execute

_DESCRIPTIONS = {
    Stage.RAW: "The exact bytes of each target's newest good version.",
    Stage.TEXT: "Its main content as Markdown. Needs no network.",
    Stage.CHUNKS: "Passages of the text, each with key, URL, heading path and hash.",
    Stage.INDEX: "The passages in the full-text index that `webarc search` reads.",
}


def source_assets(source: str, graph: GraphDefinition) -> list[AssetsDefinition]:
    chain = [asset_key(source, name) for name in (TARGETS, *Stage)]
    stages = AssetsDefinition.from_graph(
        graph,
        keys_by_input_name={TARGETS: chain[0]},
        keys_by_output_name={str(stage): asset_key(source, stage) for stage in Stage},
        internal_asset_deps={
            str(stage): {above} for stage, above in zip(Stage, chain, strict=False)
        },
        descriptions_by_output_name={str(stage): text for stage, text in _DESCRIPTIONS.items()},
        check_specs=check_specs(source),
        partitions_def=target_partitions(source),
        backfill_policy=BackfillPolicy.single_run(),
        can_subset=True,
        group_name=identifier(source),
    )
    with warnings.catch_warnings(action="ignore", category=BetaWarning):  # Of `backfill_policy`.
        return [_targets_asset(source), stages]


def _targets_asset(source: str) -> AssetsDefinition:
    @asset(
        key=asset_key(source, TARGETS),
        group_name=identifier(source),
        required_resource_keys={PROJECT},
        check_specs=[listing_check_spec(source)],
        # Else Dagster's command refuses a range of partitions for a selection that includes it.
        backfill_policy=BackfillPolicy.single_run(),
    )
    # Dagster does not know a subscripted MaterializeResult for what it is.
    def targets(context: AssetExecutionContext) -> MaterializeResult:  # type: ignore[type-arg]
        """What the source lists: one partition for each target."""
        project = getattr(context.resources, PROJECT).project
        if source in project.catalog.discovered:
            execute(project, Plan(source, keys=(), stages=(), discover=True))
        listing = project.catalog.listing(source)
        counts = sync_partitions(context.instance, source, listing)
        # A failure here would hold back the good targets too; the check fails instead.
        found = listing_evaluation(source, listing)
        check = AssetCheckResult(passed=found.passed, metadata=found.metadata)
        return MaterializeResult(metadata=counts, check_results=[check])

    return targets
