"""Gets a page that died before it was ever captured from someone else's archive."""

from webarc_dagster.archive.archive import Archive
from webarc_dagster.archive.records import PURGE
from webarc_dagster.model import FetchFailure, Outcome, Target
from webarc_dagster.net.blocking import BlockingGet
from webarc_dagster.net.memento import fetch_original, list_mementos, nearest_first
from webarc_dagster.pipeline.origins import MEMENTO_HEADER, SECOND_HAND
from webarc_dagster.pipeline.texts import Texts
from webarc_dagster.recovery.external_copy import ExternalCopy, examine_copy
from webarc_dagster.urls import redact

_MAX_TRIES = 5
_UNREACHABLE_REASONS = ("network", "robots_unreachable")


def is_lost(archive: Archive, target: Target) -> bool:
    """The page or its host is gone. A refusal or a block page is respected, not worked around."""
    visit = archive.visit(target.key)
    return bool(
        visit
        and visit.url == redact(target.url)
        and (visit.outcome is Outcome.GONE or visit.reason in _UNREACHABLE_REASONS)
        and not (target.is_record or archive.head(target.key) or archive.memo(PURGE, target.key))
    )


def find_copy(
    get: BlockingGet, timemaps: str, texts: Texts, target: Target, moment: str
) -> ExternalCopy | FetchFailure:
    """The good copy nearest to `moment`. A web archive captures error pages too."""
    found = list_mementos(get, timemaps, target.url)
    if isinstance(found, FetchFailure):
        return found
    failure = FetchFailure("not_found", "the web archive has no copy of it")
    for candidate in nearest_first(found, moment)[:_MAX_TRIES]:
        result = fetch_original(get, candidate)
        if isinstance(result, FetchFailure):
            failure = result
            continue
        memento, response = result
        with response.body:
            body = response.body.read()
        # The archive's own dates and validators say nothing about the page.
        headers = {
            name: value for name, value in response.headers.items() if name.startswith("content-")
        }
        headers[MEMENTO_HEADER] = memento.url
        copy = examine_copy(texts, target, body, headers, SECOND_HAND, memento.at)
        if not copy.rejection:
            return copy
        failure = FetchFailure(
            copy.rejection.reason, f"its copy of {memento.at[:10]}: {copy.rejection.detail}"
        )
    return failure
