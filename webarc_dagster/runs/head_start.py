"""Starts a large fetch while Dagster is still loading, which takes over a second."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace

from webarc_dagster import subprocesses
from webarc_dagster.cluster import is_worker
from webarc_dagster.pipeline.run import Run
from webarc_dagster.runs.lifecycle import prepare, start_run
from webarc_dagster.runs.plan import Plan, needs_discovery, targets_of
from webarc_dagster.workspace.dagster_home import is_known_good
from webarc_dagster.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True)
class HeadStart:
    download_process: subprocesses.Process | None = None  # Started, but with no work yet.
    run: Run | None = None  # If its requests are under way.


@contextmanager
def head_start(workspace: Workspace, plans: Sequence[Plan], run_id: str) -> Iterator[HeadStart]:
    """Checks all the plans, and starts as much of the first one as is safe.

    No request is sent if a check that only Dagster makes might still refuse the run.
    """
    with ExitStack() as stack:
        process = None
        if _is_large(workspace, plans[0]):
            process = subprocesses.start("webarc_dagster.net.process_downloader")
            stack.callback(subprocesses.terminate, process)
        for plan in plans:
            prepare(workspace, plan)
        if not process or is_worker() or not is_known_good(workspace):
            yield HeadStart(process)
            return
        from webarc_dagster.pipeline.fetch.stage import produce

        run = stack.enter_context(start_run(workspace, plans[0], run_id))
        batches = stack.enter_context(closing(produce(replace(run, download_process=process))))
        next(batches)
        yield HeadStart(run=replace(run, raw_batches=batches))


def _is_large(workspace: Workspace, plan: Plan) -> bool:
    if not plan.uses_network or needs_discovery(workspace, plan):
        return False
    return len(targets_of(workspace, plan)) >= workspace.tuning.min_targets_for_download_process
