"""One target's page. The head is rendered each time, and the body only when its inputs change."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from urllib.parse import quote

from webarc_dagster.archive.archive import Archive
from webarc_dagster.archive.layout import key_folder
from webarc_dagster.archive.records import JournalEntry, Version, Visit
from webarc_dagster.errors import ArchiveError
from webarc_dagster.mapping.citing_lines import CitationIndex, CitingLine
from webarc_dagster.model import Target
from webarc_dagster.parsers.readers import current_kind
from webarc_dagster.pipeline.status import Status, status_of
from webarc_dagster.pipeline.texts import Texts
from webarc_dagster.pipeline.workers.jobs import recipe
from webarc_dagster.serve.report.folder import CachedBody, ReportFolder
from webarc_dagster.serve.report.health import HealthNote, health_of
from webarc_dagster.serve.report.rendering import render, renderer_fingerprint
from webarc_dagster.serve.report.target_history import read_history
from webarc_dagster.stages import TEXT

MAX_CITING_LINES = 200
_BODY_MARKER = b"<!-- body -->"


@dataclass(frozen=True, slots=True)
class TargetPage:
    target: Target
    status: Status
    health_note: HealthNote
    title: str
    cited_by: list[CitingLine]
    current: Version | None
    visit: Visit | None
    file: str

    @property
    def link(self) -> str:
        return quote(self.file)

    @property
    def kind(self) -> str:
        assert self.current
        return current_kind(self.current)

    @property
    def fingerprint(self) -> str:
        """A hash of everything that the page's body depends on."""
        status, visit = self.status, self.visit
        extractor = self.current and recipe(self.current, self.target.rules)
        content = status.version_path, status.versions, status.fields, status.note, extractor
        last_visit = visit and (visit.since, visit.reason, visit.url, visit.moved_to)
        return sha256(repr((renderer_fingerprint(), content, last_visit)).encode()).hexdigest()[:32]


@dataclass(frozen=True, slots=True)
class PageWriteResult:
    cached_body: CachedBody | None
    was_written: bool
    damage: str | None = None


def target_page(
    archive: Archive, target: Target, citation_index: CitationIndex, *, retired: bool
) -> TargetPage:
    key, status = target.key, status_of(archive, target, retired=retired)
    text = None if status.label else archive.views.get(TEXT, key)
    title = status.label or (text and text.facts["title"]) or key
    records = archive.current(key), archive.visit(key)
    file = f"{key_folder('sources', key)}.html"
    return TargetPage(
        target, status, health_of(status), title, citation_index.of(key), *records, file
    )


@dataclass(frozen=True, slots=True)
class PageWriter:
    """Safe to share between threads."""

    project_name: str
    folder: ReportFolder
    archive: Archive
    texts: Texts
    line_texts: Mapping[CitingLine, str]
    journal_entries: Callable[[str], Sequence[JournalEntry]]
    max_versions_read: int

    def write(self, page: TargetPage) -> PageWriteResult:
        old_html, cached = self.folder.read(page.file), self.folder.previous_files.get(page.file)
        body, damage = old_html.partition(_BODY_MARKER)[2], None
        is_intact = cached and cached.sha256 == sha256(body).hexdigest()
        if not (cached and is_intact and cached.basis == page.fingerprint):
            try:
                body, cached = self._render_body(page)
            except ArchiveError as error:
                cached, damage = None, f"{page.target.key}: {error}"
                body = render("damaged.html", cause=str(error))
        citing = [(it, self.line_texts.get(it, "")) for it in page.cited_by[:MAX_CITING_LINES]]
        head = render("target_head.html", project_name=self.project_name, page=page, citing=citing)
        html = head + _BODY_MARKER + body
        if html != old_html:
            self.folder.write(page.file, html)
        return PageWriteResult(cached, html != old_html, damage)

    def _render_body(self, page: TargetPage) -> tuple[bytes, CachedBody]:
        target, entries = page.target, self.journal_entries(page.target.key)
        history = read_history(self.archive, self.texts, target, entries, self.max_versions_read)
        body = render("target_body.html", page=page, history=history)
        changes = [diff.change for diff in history.diffs]
        return body, CachedBody(page.fingerprint, sha256(body).hexdigest(), changes)
