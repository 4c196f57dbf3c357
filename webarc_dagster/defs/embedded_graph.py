"""A source's graph as a single step, for a project whose executor gives each step a process."""

from collections.abc import Callable, Iterator
from typing import Any, cast

from dagster import (
    GraphDefinition,
    GraphIn,
    GraphOut,
    In,
    Nothing,
    OpDefinition,
    OpExecutionContext,
    Out,
    Output,
    graph,
    op,
)
from dagster._core.definitions.decorators.op_decorator import DecoratedOpFunction
from dagster._core.definitions.source_asset import SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION

from webarc_dagster.defs.names import IO_MANAGER, PROJECT, TARGETS, identifier
from webarc_dagster.defs.selection import Selection

# An asset below ours is skipped unless our output is yielded, yet a plain one would mark the whole
# range done under one version. With this mark only the IO manager records partitions.
_UNRECORDED = {SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION: True}


def embedded_graph(source: str, steps: GraphDefinition) -> GraphDefinition:
    """The same work, with the same inputs and outputs."""
    whole = _whole_op(source, steps)

    @graph(
        name=f"{identifier(source)}_stages",
        ins={TARGETS: GraphIn()},
        out={name: GraphOut() for name in steps.output_dict},
    )
    def stages(targets: Any) -> dict[str, Any]:
        return dict(whole.alias("run")(targets)._asdict())

    return stages


def _whole_op(source: str, steps: GraphDefinition) -> OpDefinition:
    select, *stages, report = (_body(node.definition) for node in steps.nodes_in_topological_order)

    @op(
        name=f"{identifier(source)}_run",
        ins={TARGETS: In(Nothing)},
        out={name: Out(is_required=False, io_manager_key=IO_MANAGER) for name in steps.output_dict},
        required_resource_keys={PROJECT},
    )
    def run(context: OpExecutionContext, config: Selection) -> Iterator[Any]:
        """Select, hand each stage to the IO manager, and report."""
        batch = select(context, config).batch
        for stage in stages:
            if (output := stage(batch)).artifacts:
                yield Output(output, str(output.artifacts.stage), metadata=_UNRECORDED)
        yield from report(context, batch)

    return run


def _body(step: object) -> Callable[..., Any]:
    return cast(DecoratedOpFunction, cast(OpDefinition, step).compute_fn).decorated_fn
