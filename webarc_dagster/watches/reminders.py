"""`store_as = "reminder"`: tells each destination of each change and breakage, once.

What a destination has been told is in the journal, so a failed delivery is simply still owed.
"""

from collections.abc import Iterator

from filelock import FileLock

from webarc_dagster.archive.records import Memo
from webarc_dagster.clock import now
from webarc_dagster.config import WatchSettings
from webarc_dagster.errors import WebarcError
from webarc_dagster.model import Json, Target
from webarc_dagster.pipeline.diff import excerpt
from webarc_dagster.pipeline.due import DELIVERY
from webarc_dagster.pipeline.field_values import model_answer
from webarc_dagster.pipeline.run import Run
from webarc_dagster.watches.conditions import holds
from webarc_dagster.watches.notes import field_changes
from webarc_dagster.watches.notifier import Message, destinations, send
from webarc_dagster.watches.revisions import Revision, revisions_after


def remind(run: Run, target: Target, watch: WatchSettings) -> None:
    # Two runs at once would both find the same message owed.
    with FileLock(run.state_dir / "reminders.lock"):
        run.archive.state.refresh()
        memo = run.archive.memo(DELIVERY, target.key)
        before: Json = dict(memo.data) if memo else {"told": {}, "failures": 0}
        told, sent, failed = {}, [], []
        for destination in destinations(watch):
            name = destination.name
            told[name] = before["told"].get(name) or _starting_point(run, target)
            for message, then in _owed(run, target, watch, told[name]):
                if message and not send(destination, message):
                    failed.append(destination.place)
                    break
                sent += [message.title] if message else []
                told[name] = told[name] | then
        after = {"told": told, "failures": before["failures"] + 1 if failed else 0}
        if any(after[name] != before[name] for name in after):
            data = {**after, "sent": sent}
            run.archive.add_memo(Memo(DELIVERY, target.key, target.key, now(), data))
    if failed:
        raise WebarcError(f"cannot notify {', '.join(failed)}; the next run tries again")


def _starting_point(run: Run, target: Target) -> Json:
    """A new destination is not told of what happened before this run."""
    paths = reversed(run.archive.version_paths(target.key))
    earlier = (it for it in paths if run.archive.version_at(it).fetched_at < run.started_at)
    return {"version": next(earlier, ""), "broken": False}


def _owed(
    run: Run, target: Target, watch: WatchSettings, told: Json
) -> Iterator[tuple[Message | None, Json]]:
    """Each message, or None where there is nothing to say, and what is told after it."""
    for revision in revisions_after(run, target, told["version"]):
        if _awaits_model(watch, revision):
            break
        yield _of_change(watch, revision), {"version": revision.version.path}
    visit = run.archive.visit(target.key)
    if visit and visit.outcome.healthy:
        yield None, {"broken": False}
    elif visit and visit.reason != "deferred" and not told["broken"]:
        title = f"{target.key} is broken: {visit.outcome} ({visit.reason})"
        yield Message(title, f"{visit.url}\n\n{visit.detail}", is_trouble=True), {"broken": True}


def _awaits_model(watch: WatchSettings, revision: Revision) -> bool:
    """A condition on a model's field cannot be judged until the model has answered."""
    if not (watch.when and watch.llm and watch.when.field in watch.llm.fields):
        return False
    head = revision.run.archive.head(revision.target.key)
    is_latest = head is not None and (head.changed_at or "") <= revision.version.fetched_at
    return is_latest and not model_answer(revision.run.archive, revision.version)


def _of_change(watch: WatchSettings, revision: Revision) -> Message | None:
    key, when = revision.target.key, watch.when
    met = holds(when, revision) if when and when.field in revision.moves() else False
    if when and met is None:
        title = f"{key}: cannot read {when.field} as a number"
    elif when and met:
        title = f"{key}: {when.field} {when.operator} {when.value}"
    elif not when and revision.path_before:
        title = f"{key} changed"
    else:
        return None
    what = field_changes(revision) or "\n".join(excerpt(revision.hunks()))
    parts = (revision.version.url, revision.summary, what)
    return Message(title, "\n\n".join(filter(None, parts)), is_trouble=met is None)
