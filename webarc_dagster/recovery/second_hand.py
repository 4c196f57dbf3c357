"""Gets a page that died before it was ever captured from someone else's archive."""

from webarc_dagster.archive.archive import Archive
from webarc_dagster.archive.records import PURGE
from webarc_dagster.model import FetchFailure, Outcome, Target
from webarc_dagster.net.blocking import Get
from webarc_dagster.net.memento import mementos, nearest_first, original_bytes
from webarc_dagster.pipeline.origins import MEMENTO, SECOND_HAND
from webarc_dagster.pipeline.texts import Texts
from webarc_dagster.recovery.external_copy import ExternalCopy, examine_copy
from webarc_dagster.urls import redact

_MOST_TRIES = 5
_HOST_IS_SILENT = ("network", "robots_unreachable")


def is_lost(archive: Archive, target: Target) -> bool:
    """Gone, or on a host that is. A refusal or a wall is the site's word, and is not got round."""
    visit = archive.visit(target.key)
    return bool(
        visit
        and visit.url == redact(target.url)
        and (visit.outcome is Outcome.GONE or visit.reason in _HOST_IS_SILENT)
        and not (target.is_record or archive.head(target.key) or archive.memo(PURGE, target.key))
    )


def find_copy(
    get: Get, timemaps: str, texts: Texts, target: Target, moment: str
) -> ExternalCopy | FetchFailure:
    """The one nearest the moment that is the page: an archive captures error pages too."""
    found = mementos(get, timemaps, target.url)
    if isinstance(found, FetchFailure):
        return found
    failure = FetchFailure("not_found", "the web archive has no copy of it")
    for wanted in nearest_first(found, moment)[:_MOST_TRIES]:
        answer = original_bytes(get, wanted)
        if isinstance(answer, FetchFailure):
            failure = answer
            continue
        memento, reply = answer
        with reply.body:
            body = reply.body.read()
        # The archive's own dates and validators say nothing of the page.
        headers = {k: v for k, v in reply.headers.items() if k.startswith("content-")}
        headers[MEMENTO] = memento.url
        copy = examine_copy(texts, target, body, headers, SECOND_HAND, memento.at)
        if not copy.doubt:
            return copy
        failure = FetchFailure(
            copy.doubt.reason, f"its copy of {memento.at[:10]}: {copy.doubt.detail}"
        )
    return failure
