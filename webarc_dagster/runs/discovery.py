"""Runs an adapter: hands it the door, archives its listing pages, and judges what it lists."""

import inspect
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial

from webarc_dagster.clock import now
from webarc_dagster.errors import WebarcError
from webarc_dagster.model import LISTING_PAGES, FetchFailure, FetchResponse, Target
from webarc_dagster.pipeline import listings
from webarc_dagster.pipeline.fetch import stage
from webarc_dagster.pipeline.fetch.capture import NOT_MODIFIED, Capture, baseline_for, read_all
from webarc_dagster.pipeline.fetch.pauses import HostPauses
from webarc_dagster.pipeline.fetch.sequential import sequential_fetcher
from webarc_dagster.pipeline.fetch.visit_results import visit_result
from webarc_dagster.pipeline.run import Run
from webarc_dagster.pipeline.workers.jobs import ParseResult
from webarc_dagster.sources.adapter import Document, Item, ListingError, key_for
from webarc_dagster.sources.items import item_of, target_of
from webarc_dagster.urls import redact
from webarc_dagster.workspace.workspace import Workspace

_MOST_ITEMS = 200_000
_MOST_PAGES = 10_000
_MOST_PROBLEMS = 100
_BATCH = 64  # Pages that share their flushes to disk,
_LINGER = 2.0  # unless the first has waited this many seconds.


@dataclass
class _Web:
    """The `Web` that an adapter is handed."""

    source: str
    read: Callable[[Target], Document]
    complete: Callable[[Target], Target]
    before: Sequence[Target]
    problems: list[str] = field(default_factory=list)
    last_url: str = ""
    pages: int = 0

    @cached_property
    def earlier(self) -> dict[str, Item]:
        return {item.key: item for item in map(item_of, self.before)}

    def get(self, url: str) -> Document:
        document = self._read(
            Target(f"{self.source}:{LISTING_PAGES}{key_for(url)}", url, "Listing")
        )
        self.last_url = url
        return document

    def visit(self, item: Item) -> Document:
        return self._read(self.complete(target_of(self.source, item, self.last_url)))

    def report(self, problem: str) -> None:
        if len(self.problems) < _MOST_PROBLEMS:
            self.problems.append(redact(problem)[:1000])

    def _read(self, target: Target) -> Document:
        self.pages += 1
        if self.pages > _MOST_PAGES:
            raise ListingError(f"a source may read at most {_MOST_PAGES:,} pages to list itself")
        return self.read(target)


def discover(workspace: Workspace, run: Run) -> set[str]:
    """List the run's source afresh, and return the keys that were visited on the way.

    A listing that cannot be trusted adds targets, but delists none.
    """
    source, archive, started = run.source, run.archive, now()
    adapter, settings = workspace.catalog.adapter(source), workspace.catalog.settings_hash(source)
    visited: set[str] = set()
    before, known = listings.load(archive, source), listings.last_discovery(archive, source)
    with _archiving(run, visited) as read:
        found, problems = _listed(workspace, source, read, before)
    if (last := listings.last_discovery(archive, source)) != known:  # Another run has been by.
        before = listings.load(archive, source)
    # With new options, or when forced, the user expects another listing.
    expected = run.force or (last is not None and last.sound_settings not in (None, settings))
    may_shrink = expected or adapter.rolling or adapter.may_shrink
    if not problems and not found and not run.force:
        problems.append("the listing is empty")
    loss = None if problems or may_shrink else listings.has_shrunk(before, found, adapter.sections)
    if loss:
        problems.append(f"{loss}; if that is right, run `webarc fetch {source} --force`")
    targets = listings.merged(before, found, is_whole=not problems, rolling=adapter.rolling)
    listings.save(archive, source, targets, problems, settings, started)
    workspace.catalog.take_listing(source, targets)
    return visited


def preview(workspace: Workspace, source: str) -> tuple[list[Target], list[str]]:
    """What the source lists now, and its problems. Nothing is stored."""
    with workspace.texts() as texts, sequential_fetcher(workspace.config, texts.pool) as visit:

        def read(target: Target) -> Document:
            with closing(visit(target)) as capture:
                return _document(capture, None)

        return _listed(workspace, source, read, listings.load(workspace.archive, source))


def _listed(
    workspace: Workspace, source: str, read: Callable[[Target], Document], before: Sequence[Target]
) -> tuple[list[Target], list[str]]:
    adapter = workspace.catalog.adapter(source)
    web, found = _Web(source, read, workspace.catalog.completed, before), dict[str, Target]()
    try:
        for item in adapter.discover(web):
            try:
                target = target_of(source, item, web.last_url)
            except ListingError as error:
                web.report(str(error))
                continue
            if len(found) == _MOST_ITEMS and target.key not in found:
                raise ListingError(f"a source may list at most {_MOST_ITEMS:,} targets")
            first = found.setdefault(target.key, target)
            if first.fields != target.fields or (first.url != target.url and not first.is_record):
                web.report(f"two different items have the key {item.key!r}; the first is kept")
    except ListingError as error:
        web.report(str(error))
    except WebarcError:  # The archive, the settings or the parsers: no fault of the listing.
        raise
    except Exception as error:  # A site's new markup must not stop the targets already known.
        frames = traceback.extract_tb(error.__traceback__)
        own = [it for it in frames if it.filename == inspect.getfile(type(adapter))]
        place = (own or frames)[-1]
        web.report(f"the adapter failed at {place.filename}:{place.lineno}: {error!r}")
    return list(found.values()), web.problems


@contextmanager
def _archiving(run: Run, visited: set[str]) -> Iterator[Callable[[Target], Document]]:
    pauses, waiting, deadline = HostPauses(run.archive), dict[str, Capture](), 0.0

    def commit() -> None:
        captures = list(waiting.values())
        waiting.clear()
        with run.archive.writing():
            run.archive.commit([visit_result(run, capture) for capture in captures])
        for capture in captures:
            capture.close()
        pauses.save()

    def read(target: Target) -> Document:
        nonlocal deadline
        # A page that is read again is judged against its first answer.
        if waiting and (
            target.key in waiting or len(waiting) == _BATCH or time.monotonic() > deadline
        ):
            commit()
        if document := _at_rest(run, target):
            return document
        deadline = deadline if waiting else time.monotonic() + _LINGER
        waiting[target.key] = capture = visit(target)
        visited.add(target.key)
        return _document(capture, run)

    with sequential_fetcher(
        run.config, run.texts.pool, partial(baseline_for, run), pauses.until
    ) as visit:
        try:
            yield read
        finally:
            commit()


def _at_rest(run: Run, target: Target) -> Document | None:
    """The stored copy of a target that a fetch would skip. A listing page is always asked for."""
    if f":{LISTING_PAGES}" in target.key or not stage.can_skip(run, target):
        return None
    visit, version = run.archive.visit(target.key), run.archive.current(target.key)
    if not (visit and visit.outcome.healthy and version):
        return None
    body = run.archive.body(version)
    return Document(version.final_url, body, version.headers.get("content-type"))


def _document(capture: Capture, run: Run | None) -> Document:
    response, parsed = capture.response, capture.parsed
    fault = parsed.fault if isinstance(parsed, ParseResult) else None
    # An adapter may well find its listing in the scripts of an otherwise empty page.
    failure = (
        response
        if isinstance(response, FetchFailure)
        else fault
        if fault and fault.reason != "needs_js"
        else None
    )
    if failure:
        where = redact(capture.target.url)
        detail = failure.detail if where in failure.detail else f"{where}: {failure.detail}"
        raise ListingError(f"{failure.outcome} ({failure.reason}): {detail}", failure.reason)
    assert isinstance(response, FetchResponse)
    # A secret in the listed URL is kept for its links, unless a redirect has led elsewhere.
    url = response.final_url if response.redirects else capture.target.url
    if response.status == NOT_MODIFIED and run and capture.previous:
        return Document(
            url, run.archive.body(capture.previous), capture.previous.headers.get("content-type")
        )
    return Document(url, read_all(response.body), response.headers.get("content-type"))
