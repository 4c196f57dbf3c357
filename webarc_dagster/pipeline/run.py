"""What the stages of one run share, and what each reports for a target."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from webarc_dagster.archive.archive import Archive
from webarc_dagster.archive.records import View, Visit
from webarc_dagster.clock import now
from webarc_dagster.config import Config
from webarc_dagster.model import Listing, Outcome, Problem, Target
from webarc_dagster.pipeline.texts import Texts
from webarc_dagster.subprocesses import Process
from webarc_dagster.tuning import Tuning

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Report:
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    problems: dict[str, str] = field(default_factory=dict)  # Each key's first.
    listing_problems: list[Problem] = field(default_factory=list)
    skipped: set[str] = field(default_factory=set)  # Keys that there was no need to ask for.


@dataclass(frozen=True, slots=True)
class Run:
    source: str
    listing: Listing
    targets: tuple[Target, ...]  # Those of the listing that were selected.
    stages: frozenset[str]
    force: bool
    config: Config
    archive: Archive
    texts: Texts
    state_dir: Path
    tuning: Tuning
    id: str
    killed: frozenset[str]  # The ids of recent runs that never finished.
    offline: bool  # The raw stage then only publishes what the archive holds.
    started_at: str = field(default_factory=now)
    report: Report = field(default_factory=Report)
    download_process: Process | None = None  # One that was started ahead of the run.
    raw_batches: Iterator[Sequence[Any]] | None = None  # If that stage has begun already.
    carried: set[str] = field(default_factory=set)  # Keys that have been through every stage.
    is_part: bool = False  # Some targets of a run, on their way ahead of the others.

    @property
    def waiting(self) -> list[Target]:
        """The targets that the stages after raw have yet to see."""
        return [target for target in self.targets if target.key not in self.carried]


@dataclass(frozen=True, slots=True)
class Result:
    """A target's artifact after a stage; or, with no view, the problem that kept it from one."""

    target: Target
    view: View | None = None
    problem: str | None = None
    is_changed: bool = False  # Whether that differs from how the run found it.
    visit: Visit | None = None  # From the raw stage.


def in_batches(
    items: Iterable[Item], size_of: Callable[[Item], int], most_items: int, most_bytes: int
) -> Iterator[list[Item]]:
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) >= most_items or size >= most_bytes:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
