"""The sensor that follows the mapping and the watches, and fetches what no schedule tick will."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256

from dagster import (
    AssetCheckEvaluation,
    DagsterInstance,
    DefaultSensorStatus,
    Failure,
    JobDefinition,
    RunRequest,
    SensorDefinition,
    SensorEvaluationContext,
    SensorResult,
    SkipReason,
    sensor,
)

from webarc_dagster.clock import later, now
from webarc_dagster.defs.checks import evaluations
from webarc_dagster.defs.names import partitions_name
from webarc_dagster.defs.partitions import sync_partitions
from webarc_dagster.defs.schedules import has_manual_run, is_backing_off, request_due, schedule_name
from webarc_dagster.errors import WebarcError
from webarc_dagster.model import WATCH, Json, Schedule
from webarc_dagster.pipeline.due import DUE_NOW, due_at, tick_after
from webarc_dagster.printable import printable
from webarc_dagster.project import Project

_NEVER = "9999"


@dataclass(slots=True)
class _Findings:
    """What one tick gathers from all the sources."""

    digests: Json  # Of what each check last said.
    wake: str = _NEVER
    runs: list[RunRequest] = field(default_factory=list)
    checks: list[AssetCheckEvaluation] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def targets_sensor(
    open_project: Callable[[], Project],
    jobs: Mapping[str, JobDefinition],
    loaded: Mapping[str, Sequence[Schedule]],
) -> SensorDefinition:
    @sensor(
        name="webarc_targets",
        jobs=list(jobs.values()),
        minimum_interval_seconds=10,
        default_status=DefaultSensorStatus.RUNNING,
    )
    def follow_targets(context: SensorEvaluationContext) -> SensorResult | SkipReason:
        """Adds and retires partitions, and fetches scheduled targets that are new or behind."""
        try:
            return _tick(context, open_project(), loaded)
        except WebarcError as error:
            raise Failure(printable(str(error))) from None

    return follow_targets


def _tick(
    context: SensorEvaluationContext, project: Project, loaded: Mapping[str, Sequence[Schedule]]
) -> SensorResult | SkipReason:
    last, revision = json.loads(context.cursor or "{}"), project.revision()
    if last.get("revision") == revision and now() < last["wake"]:
        return SkipReason(last["said"])
    if abs(time.time() - project.edited_at()) < project.tuning.file_settle_seconds:
        return SkipReason("A file has just been saved.")
    found = _Findings(digests=last.get("checks", {}))
    for source in project.sources():
        if source not in loaded:
            found.problems.append(f"Reload the definitions to add the source {source}.")
            continue
        try:
            _follow_listing(context.instance, project, source, found)
            _request_runs(context.instance, project, source, loaded[source], found)
        except WebarcError as error:  # One broken source must not hold up the others.
            found.errors.append(str(error))
    said = printable("\n".join([*found.errors, *found.problems[:20]]))
    has_news = found.runs or found.checks
    if found.errors and not has_news:
        raise Failure(said)
    if said:
        context.log.error(said)
    said, wake = said or "Nothing is new or due.", DUE_NOW if found.errors else found.wake
    cursor = json.dumps({"revision": revision, "wake": wake, "said": said, "checks": found.digests})
    return SensorResult(found.runs, None if has_news else said, cursor, asset_events=found.checks)


def _follow_listing(
    instance: DagsterInstance, project: Project, source: str, found: _Findings
) -> None:
    listing = project.catalog.listing(source)
    # Settings with no watch are a choice; an empty file may be a save that was cut short.
    is_whole = bool(listing.targets or (source == WATCH and project.config.model_fields_set))
    sync_partitions(instance, source, listing, retire=is_whole)
    found.problems += map(str, listing.problems)
    if not is_whole and instance.get_dynamic_partitions(partitions_name(source)):
        found.problems.append(f"{source} lists nothing. Was a save cut short? Nothing is retired.")
    if listing.targets or listing.problems:
        found.checks += _changed(found.digests, list(evaluations(project.archive, source, listing)))


def _request_runs(
    instance: DagsterInstance,
    project: Project,
    source: str,
    loaded: Sequence[Schedule],
    found: _Findings,
) -> None:
    for schedule, due in _earliest_due(project, source).items():
        found.wake = min(found.wake, due)
        is_ours = _is_ours(instance, project, source, schedule, due, schedule in loaded)
        if is_ours and not has_manual_run(instance, project, source):
            request = request_due(instance, project, source, schedule)
            found.runs += [request] if isinstance(request, RunRequest) else []


def _earliest_due(project: Project, source: str) -> dict[Schedule, str]:
    listing_due = project.catalog.discovery_due_at(source)
    earliest = {it: listing_due for it in project.catalog.schedules(source) if listing_due}
    for target in project.catalog.listing(source).targets:
        if target.schedule and (due := due_at(project.archive, target)):
            earliest[target.schedule] = min(due, earliest.get(target.schedule, _NEVER))
    return earliest


def _is_ours(
    instance: DagsterInstance,
    project: Project,
    source: str,
    schedule: Schedule,
    due: str,
    is_loaded: bool,
) -> bool:
    moment = now()
    if moment < due or is_backing_off(instance, source, schedule):
        return False
    if not is_loaded:
        return True
    if tick_after(schedule, later(moment, -project.tuning.schedule_grace_seconds)) == due:
        return False
    # Someone who stops a schedule in the UI wants no fetching.
    name, states = schedule_name(source, schedule), instance.all_instigator_state()
    return all(state.is_running for state in states if state.instigator_name == name)


def _changed(digests: Json, found: Sequence[AssetCheckEvaluation]) -> list[AssetCheckEvaluation]:
    """Those that say something new; `digests` is brought up to date."""
    changed = []
    for check in found:
        name = f"{check.asset_key.to_user_string()} {check.check_name}"
        digest = sha256(repr(check.metadata).encode()).hexdigest()[:12]
        if digests.get(name) != digest:
            digests[name] = digest
            changed.append(check)
    return changed
