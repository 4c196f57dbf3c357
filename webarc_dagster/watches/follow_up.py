"""The last part of a watch's run. A failure here is reported, and loses no capture."""

from collections.abc import Iterator
from contextlib import contextmanager

from webarc_dagster.config import Config
from webarc_dagster.errors import WebarcError
from webarc_dagster.model import Target
from webarc_dagster.pipeline.due import DELIVERY_MEMO
from webarc_dagster.pipeline.run import Run
from webarc_dagster.stages import RAW, TEXT
from webarc_dagster.watches.facts import write_facts
from webarc_dagster.watches.model_answers import query_model
from webarc_dagster.watches.notes import write_notes


def check_destinations(config: Config) -> None:
    if notifying := [watch for watch in config.watch if watch.notify]:
        from webarc_dagster.watches.notifier import destinations  # Apprise loads slowly.

        for watch in notifying:
            destinations(watch)


def follow_up(run: Run) -> None:
    watches = {watch.name: watch for watch in run.config.watch}
    online = RAW in run.stages and not run.offline
    for target in run.targets:
        watch, answered = watches[target.key.partition(":")[2]], None
        if watch.llm and online:
            with _reporting_errors(run, target):
                answered = query_model(run, target, watch.llm)
        for kind, write in (("note", write_notes), ("fact", write_facts)):
            if kind in watch.store_as and (TEXT in run.stages or answered):
                with _reporting_errors(run, target):
                    write(run, target, answered)
        if online and (watch.notify or _had_destinations(run, target)):
            from webarc_dagster.watches.reminders import send_reminders

            with _reporting_errors(run, target):
                send_reminders(run, target, watch)


def _had_destinations(run: Run, target: Target) -> bool:
    """Messages pending for a removed destination must be dropped, or retries would never end."""
    delivery = run.archive.memo(DELIVERY_MEMO, target.key)
    return bool(delivery and delivery.data["told"])


@contextmanager
def _reporting_errors(run: Run, target: Target) -> Iterator[None]:
    try:
        yield
    except WebarcError as error:
        run.report.problems.setdefault(target.key, str(error))
