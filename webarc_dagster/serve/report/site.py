"""Writes the whole report."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from webarc_dagster.archive.archive import Archive
from webarc_dagster.archive.records import JournalEntry
from webarc_dagster.clock import now
from webarc_dagster.errors import UsageError
from webarc_dagster.mapping.citing_lines import CitationIndex, lines_at
from webarc_dagster.mapping.find_citations import find_citations
from webarc_dagster.project import Project
from webarc_dagster.serve.report.folder import ReportFolder
from webarc_dagster.serve.report.health import Health
from webarc_dagster.serve.report.pages import render, stylesheet
from webarc_dagster.serve.report.past import troubles_by_key
from webarc_dagster.serve.report.subject import PageWriter, Subject, Written, subject_of
from webarc_dagster.serve.report.timeline import MOST_NEWS, News, timeline

_SHARED = _INDEX, _CHANGES, _STYLE = "index.html", "changes.html", "report.css"
_THREADS = 8  # They wait for a remote store, and for the parser processes.


@dataclass(frozen=True, slots=True)
class ReportSummary:
    index: Path
    targets: int
    changes: int
    written: int  # Pages of targets that differ from those of the last report.
    damaged: list[str]


def write_report(
    project: Project, *names: str, out: Path | None = None, retired: bool = False
) -> ReportSummary:
    """Of keys or sources, all by default. With `retired`, also of targets no longer listed."""
    targets = {
        it.key: (it, is_retired)
        for it, is_retired in project.catalog.resolve(names, retired=retired)
    }
    path = (out or project.state_dir / "report").resolve()
    if path.is_relative_to(Path(project.store.location).resolve()):
        raise UsageError(f"{path} is part of the archive; name another folder with --out")
    citations = find_citations(project.root, project.config.mapping)
    citation_index, archive = CitationIndex(citations), project.archive
    subjects = [
        subject_of(archive, it, citation_index, retired=past) for it, past in targets.values()
    ]
    subjects = [it for it in subjects if not it.status.purged_at]
    try:
        folder = ReportFolder(path, [*_SHARED, *(it.file for it in subjects)])
        with project.texts() as texts:
            words = lines_at(project.root, citations)
            writer = PageWriter(
                project.root.name, folder, archive, texts, words, _troubles(archive)
            )
            pages = _write_all(writer, subjects)
        made = [page.made for page in pages]
        news = timeline(zip(subjects, made, strict=True))
        _write_shared(project, folder, subjects, news, names)
        files = dict(zip((it.file for it in subjects), made, strict=True))
        folder.finish({**dict.fromkeys(_SHARED), **files})
    except OSError as error:
        raise UsageError(f"cannot write the report into {path}: {error}") from error
    written, damaged = sum(it.was_written for it in pages), [it.damage for it in pages if it.damage]
    return ReportSummary(path / _INDEX, len(subjects), len(news), written, damaged)


def _write_all(writer: PageWriter, subjects: Sequence[Subject]) -> list[Written]:
    threads = ThreadPoolExecutor(_THREADS)
    try:
        return list(threads.map(writer.write, subjects))
    finally:
        threads.shutdown(cancel_futures=True)


def _troubles(archive: Archive) -> Callable[[str], Sequence[JournalEntry]]:
    """The journal is read once, and not at all if no page needs it."""
    lock, by_key = threading.Lock(), cache(troubles_by_key)

    def troubles(key: str) -> Sequence[JournalEntry]:
        with lock:
            return by_key(archive).get(key, ())

    return troubles


def _write_shared(
    project: Project,
    folder: ReportFolder,
    subjects: Sequence[Subject],
    news: Sequence[News],
    names: Sequence[str],
) -> None:
    groups: dict[Health, list[Subject]] = {health: [] for health in Health}
    for subject in subjects:
        groups[subject.standing.health].append(subject)
    groups[Health.changed].sort(key=lambda it: it.status.changed_at or "", reverse=True)
    whole = [source for source in project.sources() if not names or source in names]
    common = {
        "name": project.root.name,
        "written_at": now(),
        "sources": list(dict.fromkeys(it.status.source for it in subjects)),
    }
    index = render(
        _INDEX,
        **common,
        total=len(subjects),
        groups={health: members for health, members in groups.items() if members},
        problems=[it for source in whole for it in project.catalog.listing(source).problems],
    )
    folder.write(_STYLE, stylesheet())
    folder.write(_INDEX, index)
    folder.write(_CHANGES, render(_CHANGES, **common, news=news[:MOST_NEWS], total=len(news)))
