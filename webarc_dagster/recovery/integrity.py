"""Reads back the versions that a run has stored."""

from webarc_dagster.model import Outcome
from webarc_dagster.pipeline.run import Run
from webarc_dagster.recovery.verify import Fault, read_back_faults


def check_run(run: Run) -> tuple[int, list[Fault]]:
    """The number of versions read, and their faults. Each run rechecks keys found damaged."""
    archive = run.archive
    damaged_before = archive.state.damaged_keys.get(run.source) or []
    keys = {*damaged_before, *(it.key for it in (run.targets if _may_have_written(run) else ()))}
    versions = [
        version
        for version in filter(None, map(archive.current, sorted(keys)))
        if version.fetched_at >= run.started_at or version.key in damaged_before
    ]
    faults = list(read_back_faults(archive.store, versions))
    if (damaged := sorted({str(fault.key) for fault in faults})) != damaged_before:
        with archive.writing():
            archive.state.damaged_keys.put(run.source, damaged)
    for fault in faults:
        run.report.problems.setdefault(str(fault.key), f"{fault.path} is {fault.damage}")
    return len(versions), faults


def _may_have_written(run: Run) -> bool:
    keeps_all = run.config.archive.keep_every_version
    return any(
        outcome.healthy and (keeps_all or outcome is not Outcome.UNCHANGED)
        for outcome in run.report.outcomes
    )
