"""The start and the end of a run, the same with Dagster between them or without."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from uuid import uuid4

from webarc_dagster import subprocesses
from webarc_dagster.clock import now
from webarc_dagster.config import Config
from webarc_dagster.model import READ, WATCH, WEB, Listing, Stage, Target
from webarc_dagster.pipeline import web_index
from webarc_dagster.pipeline.due import due_at
from webarc_dagster.pipeline.listings import last_discovery
from webarc_dagster.pipeline.preview import without_privileges
from webarc_dagster.pipeline.run import Report, Run
from webarc_dagster.runs.sharding import Shard
from webarc_dagster.runs.stage_runner import run_stages
from webarc_dagster.search.catch_up import record_checkpoint
from webarc_dagster.watches.follow_up import check_destinations, follow_up
from webarc_dagster.workspace.workspace import Workspace

_begun: dict[str, Run] = {}


@dataclass(frozen=True, slots=True)
class Plan:
    source: str
    keys: Collection[str] | None = None  # None: all.
    stages: Collection[Stage] = tuple(Stage)
    force: bool = False
    offline: bool = False
    discover: bool = False  # List the source even though no target is to be fetched.
    due: bool = False  # Only those that are due,
    schedule: str | None = None  # and of them only those with this cron and zone.
    shard: Shard | None = None

    @property
    def uses_network(self) -> bool:
        return Stage.RAW in self.stages and not self.offline


def targets_of(
    workspace: Workspace, plan: Plan, visited: Collection[str] = ()
) -> tuple[Target, ...]:
    targets, moment = workspace.catalog.targets(plan.source, plan.keys), now()
    if plan.shard:
        targets = tuple(filter(plan.shard.holds, targets))
    if plan.schedule:
        targets = tuple(it for it in targets if str(it.schedule) == plan.schedule)
    if plan.due:
        targets = tuple(
            it
            for it in targets
            if it.key in visited or (due_at(workspace.archive, it) or "never") <= moment
        )
    return targets


def needs_discovery(workspace: Workspace, plan: Plan) -> bool:
    if plan.source not in workspace.catalog.discovered:
        return False
    if not plan.uses_network:
        return plan.discover
    last = last_discovery(workspace.archive, plan.source)
    if plan.shard:  # The run that it was split from has just listed the source.
        return bool(last and last.has_secrets)
    if plan.due:
        is_due = (workspace.catalog.discovery_due_at(plan.source) or "never") <= now()
        return is_due or bool(last and last.has_secrets and targets_of(workspace, plan))
    return plan.keys is None or bool(last and last.has_secrets)


def plans_with_work(workspace: Workspace, plans: Sequence[Plan]) -> list[Plan]:
    """Without those that could do nothing: none is due, or the source has never had a target."""

    def has_work(plan: Plan) -> bool:
        if needs_discovery(workspace, plan):
            return True
        if plan.due:
            return bool(targets_of(workspace, plan))
        listing = workspace.catalog.listing(plan.source)
        return bool(
            listing.targets or listing.problems or workspace.archive.visited_keys(plan.source)
        )

    return list(filter(has_work, plans))


def prepare(workspace: Workspace, plan: Plan) -> None:
    """Raise ConfigError now for whatever would stop the run later."""
    if plan.source in workspace.catalog.discovered:
        workspace.catalog.adapter(plan.source)
    if plan.uses_network:
        from webarc_dagster.net.client import HttpClient

        if plan.source == WEB:
            workspace.catalog.require_mapping()
        config = config_for(workspace, plan.source)
        HttpClient(config.fetch, config.hosts)
        if plan.source == WATCH:
            check_destinations(config)
    workspace.archive.prepare()


@contextmanager
def start_run(
    workspace: Workspace,
    plan: Plan,
    run_id: str | None = None,
    unlisted: tuple[Target, Config] | None = None,
) -> Iterator[Run]:
    """The run counts as killed until `finish_run`. `unlisted` is a page to save, with settings."""
    from webarc_dagster.pipeline import resume  # Its locks are slow to import.

    if run_id in _begun:
        yield _begun.pop(run_id)
        return
    run_id = run_id or uuid4().hex
    prepare(workspace, plan)
    with resume.track_run(workspace.state_dir, run_id) as killed, workspace.texts() as texts:
        run = Run(
            source=plan.source,
            listing=Listing(()),
            targets=(),
            stages=frozenset(plan.stages),
            force=plan.force,
            offline=plan.offline,
            config=unlisted[1] if unlisted else config_for(workspace, plan.source),
            archive=workspace.archive,
            texts=texts,
            state_dir=workspace.state_dir,
            id=run_id,
            # What is due is asked for, even if a killed run asked for it at an earlier tick.
            killed=killed if plan.uses_network and not plan.due and not unlisted else frozenset(),
        )
        visited: Collection[str] = ()
        if needs_discovery(workspace, plan):
            from webarc_dagster.runs.discovery import discover

            visited = discover(workspace, run)
        listing, targets = (
            workspace.catalog.listing(plan.source),
            targets_of(workspace, plan, visited),
        )
        if unlisted:
            targets = (unlisted[0],)
            others = (it for it in listing.targets if it.key != unlisted[0].key)
            listing = Listing((*others, *targets))
        run.report.listing_problems.extend(listing.problems if plan.keys is None else ())
        yield replace(run, listing=listing, targets=targets)


@contextmanager
def head_start(workspace: Workspace, plans: Sequence[Plan], run_id: str) -> Iterator[None]:
    """Prepare the plans. If the first is large, its requests go out now, while Dagster loads."""
    plan = plans[0]
    is_plain = plan.uses_network and not needs_discovery(workspace, plan)
    is_large = (
        is_plain
        and len(targets_of(workspace, plan)) >= subprocesses.MIN_TARGETS_FOR_DOWNLOAD_PROCESS
    )
    if is_large:
        subprocesses.warm_up("webarc_dagster.net.process_downloader")
    for each in plans:
        prepare(workspace, each)
    if not is_large:
        yield
        return
    from webarc_dagster.pipeline.fetch import stage

    with start_run(workspace, plan, run_id) as run, closing(stage.produce(run)) as batches:
        next(batches)
        _begun[run_id] = replace(run, head_start=batches)
        yield


def finish_run(workspace: Workspace, run: Run) -> None:
    from webarc_dagster.pipeline import resume

    resume.finish(workspace.state_dir, run.id)
    mapping = workspace.config.mapping
    if run.source == WEB and (workspace.root / mapping.file).exists():
        touched = {target.key for target in run.targets}
        web_index.update(workspace.root / mapping.index, run.archive, run.listing, touched)
    if run.source == WATCH:
        follow_up(run)
    record_checkpoint(workspace, run)
    run.archive.finalize()


def execute(
    workspace: Workspace, plan: Plan, unlisted: tuple[Target, Config] | None = None
) -> Report:
    """A whole run with no orchestrator."""
    with start_run(workspace, plan, unlisted=unlisted) as run:
        run_stages(run)
        finish_run(workspace, run)
        return run.report


def config_for(workspace: Workspace, source: str) -> Config:
    # Any of the saved pages may have been named by an agent.
    return without_privileges(workspace.config) if source == READ else workspace.config
