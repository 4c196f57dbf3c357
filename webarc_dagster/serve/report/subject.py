"""One target's page. Its head comes from the working state; its body is kept while it holds."""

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
from webarc_dagster.serve.report.folder import Made, ReportFolder
from webarc_dagster.serve.report.health import HealthNote, health_of
from webarc_dagster.serve.report.pages import design, render
from webarc_dagster.serve.report.past import past_of
from webarc_dagster.stages import TEXT

MOST_CITING = 200
_SEAM = b"<!-- body -->"


@dataclass(frozen=True, slots=True)
class Subject:
    target: Target
    status: Status
    standing: HealthNote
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
    def basis(self) -> str:
        """All that the body of its page depends on."""
        row, visit = self.status, self.visit
        extractor = self.current and recipe(self.current, self.target.rules)
        held = row.version_path, row.versions, row.fields, row.note, extractor
        turn = visit and (visit.since, visit.reason, visit.url, visit.moved_to)
        return sha256(repr((design(), held, turn)).encode()).hexdigest()[:32]


@dataclass(frozen=True, slots=True)
class Written:
    made: Made | None
    was_written: bool
    damage: str | None = None


def subject_of(
    archive: Archive, target: Target, citation_index: CitationIndex, *, retired: bool
) -> Subject:
    key, row = target.key, status_of(archive, target, retired=retired)
    text = None if row.label else archive.views.get(TEXT, key)
    title = row.label or (text and text.facts["title"]) or key
    records = archive.current(key), archive.visit(key)
    file = f"{key_folder('sources', key)}.html"
    return Subject(target, row, health_of(row), title, citation_index.of(key), *records, file)


@dataclass(frozen=True, slots=True)
class PageWriter:
    """Safe to share between threads."""

    name: str
    folder: ReportFolder
    archive: Archive
    texts: Texts
    wording: Mapping[CitingLine, str]
    troubles: Callable[[str], Sequence[JournalEntry]]

    def write(self, subject: Subject) -> Written:
        old, made = self.folder.read(subject.file), self.folder.before.get(subject.file)
        body, damage = old.partition(_SEAM)[2], None
        if not made or (made.basis, made.sha256) != (subject.basis, sha256(body).hexdigest()):
            try:
                body, made = self._body(subject)
            except ArchiveError as error:
                made, damage = None, f"{subject.target.key}: {error}"
                body = render("damaged.html", cause=str(error))
        citing = [(it, self.wording.get(it, "")) for it in subject.cited_by[:MOST_CITING]]
        page = render("source.html", name=self.name, it=subject, citing=citing) + _SEAM + body
        if page != old:
            self.folder.write(subject.file, page)
        return Written(made, page != old, damage)

    def _body(self, subject: Subject) -> tuple[bytes, Made]:
        target = subject.target
        past = past_of(self.archive, self.texts, target, self.troubles(target.key))
        body = render("past.html", it=subject, past=past)
        moments = [diff.moment for diff in past.diffs]
        return body, Made(subject.basis, sha256(body).hexdigest(), moments)
