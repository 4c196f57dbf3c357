"""Stores a copy that came from somewhere other than the target's own site."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from hashlib import sha256

from webarc_dagster.archive.archive import Archive, VisitResult
from webarc_dagster.archive.records import Version
from webarc_dagster.clock import now
from webarc_dagster.model import FetchFailure, Outcome, Target
from webarc_dagster.parsers.sniff import sniff
from webarc_dagster.pipeline.accept import make_current
from webarc_dagster.pipeline.texts import Texts, digests_of
from webarc_dagster.pipeline.workers.jobs import ParseJob, ParseResult
from webarc_dagster.urls import redact


@dataclass(frozen=True, slots=True)
class ExternalCopy:
    version: Version  # Not yet with its path or outcome.
    body: bytes
    doubt: FetchFailure | None  # Why a fetch would not have taken it for the page.


def examine_copy(
    texts: Texts, target: Target, body: bytes, headers: Mapping[str, str], origin: str, at: str
) -> ExternalCopy:
    url, digest, declared = (
        redact(target.url),
        sha256(body).hexdigest(),
        headers.get("content-type"),
    )
    job = ParseJob(digest, declared, url, url, target.rules)
    parsed = texts.pool.examine(job, lambda: body).result()
    if isinstance(parsed, ParseResult):
        kind, extension = parsed.kind, parsed.extension
        fields, doubt = parsed.fields, parsed.fault
    else:
        kind, extension = sniff(body, declared, url)
        fields, doubt = {}, FetchFailure("error_page", parsed.cause)
    version = Version(
        key=target.key,
        path=f".{extension}",
        sha256=digest,
        size=len(body),
        url=url,
        final_url=url,
        redirects=(),
        http_status=200,
        fetched_at=at,
        headers=headers,
        robots="not_asked",
        kind=kind,
        label=redact(target.title),
        fields={**target.fields, **fields},
        outcome=Outcome.NEW,
        reason=doubt.reason if doubt else None,
        origin=origin,
        view=target.path,
        parent=target.parent,
        digests=digests_of(parsed, target.rules),
    )
    return ExternalCopy(version, body, doubt)


def store_copy(archive: Archive, texts: Texts, target: Target, copy: ExternalCopy) -> Version:
    """Inside `writing`. A copy says nothing of the site, so a page that was gone stays gone."""
    last = archive.visit(target.key)
    version = make_current(archive, texts, target.rules, copy.version, copy.body)
    if last and not last.outcome.healthy and last.url == version.url:
        archive.commit([VisitResult(replace(last, checked_at=now()))])
    return version
