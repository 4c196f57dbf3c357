"""Each stage is a lazy stream of batches and a way to store one."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import Any

from webarc_dagster.model import Target
from webarc_dagster.pipeline.run import Result, Run
from webarc_dagster.stages import RAW, STAGES, StageSpec

Stored = Generator[tuple[str, list[Result]]]

_FEWEST_CARRIED = 48
_LONGEST_WAIT = 10  # Seconds; so what a long, polite run has fetched is soon searchable.


@dataclass(frozen=True, slots=True)
class Artifacts:
    """What a stage makes. Nothing is made or written until `stored` is iterated."""

    run: Run
    stage: str
    batches: Iterator[Sequence[Any]]
    store: Callable[[Sequence[Any]], list[Result]]

    def stored(self) -> Stored:
        """While the raw stage waits for the network, it takes its targets through the others."""
        try:
            yield from self._carrying() if self.stage == RAW else self._stored()
        except Exception:
            # Only a killed run is resumed: a lasting fault must not stop all fetching for good.
            from webarc_dagster.pipeline import resume

            resume.finish(self.run.state_dir, self.run.id)
            raise
        finally:
            if isinstance(self.batches, Generator):
                self.batches.close()

    def _stored(self) -> Stored:
        report = self.run.report
        for results in (self.store(batch) if batch else [] for batch in self.batches):
            report.outcomes.update(r.visit.outcome for r in results if r.visit)
            for result in results:
                # A target that is delisted is reported when that is news, and never again.
                if result.problem and (result.is_changed or not result.target.delisted):
                    report.problems.setdefault(result.target.key, result.problem)
            yield self.stage, results

    def _carrying(self) -> Stored:
        ripe: list[Target] = []
        since, left = time.monotonic(), len(self.run.targets)
        for stage, results in self._stored():
            yield stage, results
            ripe += (it.target for it in results if it.view and it.visit)
            left -= len(results)
            # Fewer towards the end, where nothing would be left for the other cores to do.
            is_enough = len(ripe) >= min(
                self.run.tuning.targets_carried_together, max(left, _FEWEST_CARRIED)
            )
            if is_enough or time.monotonic() - since > _LONGEST_WAIT:
                yield from _carried(self.run, ripe)
                ripe, since = [], time.monotonic()


def artifacts_of(run: Run, stage: StageSpec) -> Artifacts:
    module = import_module(f"webarc_dagster.{stage.module}")
    batches = run.raw_batches if stage.name == RAW and run.raw_batches else module.produce(run)
    return Artifacts(run, stage.name, batches, partial(module.store, run))


def run_stages(run: Run) -> None:
    """Do a run's work with no orchestrator."""
    for stage in STAGES:
        if stage.name in run.stages:
            for _ in artifacts_of(run, stage).stored():
                pass


def _carried(run: Run, targets: Sequence[Target]) -> Stored:
    part = replace(run, targets=tuple(targets), is_part=True)
    for stage in STAGES:
        if stage.after and stage.name in run.stages and targets:
            with closing(artifacts_of(part, stage).stored()) as stored:
                yield from stored
    run.carried.update(target.key for target in targets)
