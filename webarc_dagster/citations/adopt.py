"""Turns the plain links in documents into tags and entries."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from webarc_dagster.citations.editing import MappedPages, editing, free_tags, mapping_edit
from webarc_dagster.citations.plain_links import PlainLink, find_links
from webarc_dagster.citations.retag import (
    has_expected_citations,
    is_cited_already,
    label_of,
    retagged,
)
from webarc_dagster.config import CONFIG_FILE
from webarc_dagster.errors import UsageError
from webarc_dagster.mapping.documents import documents
from webarc_dagster.mapping.find_citations import Citation, is_markdown, unreadable
from webarc_dagster.mapping.mapping_file import read_mapping
from webarc_dagster.mapping.new_entry import NewEntry, label_from_url, page_identity, split_anchor
from webarc_dagster.mapping.text_file import UnreadableError, decoded, read_bytes
from webarc_dagster.mapping.user_file import FileEdit, apply_edits
from webarc_dagster.model import Problem
from webarc_dagster.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Adoption:
    entries: list[NewEntry] = field(default_factory=list)
    edits: list[FileEdit] = field(default_factory=list)  # The mapping's comes first.
    links: int = 0
    problems: list[Problem] = field(default_factory=list)  # Of documents that are left alone.


def adopt(workspace: Workspace, paths: Sequence[str] = (), *, apply: bool = False) -> Adoption:
    """For the scanned documents, or those of them at these paths. Only `apply` writes."""
    if not apply:
        return _plan(workspace, paths)
    with editing(workspace):
        adoption = _plan(workspace, paths)
        # With the mapping first, an interrupted run leaves no tag without its entry.
        apply_edits(workspace.root, adoption.edits)
    return adoption


def _plan(workspace: Workspace, paths: Sequence[str]) -> Adoption:
    tagger = _Tagger(workspace)
    edits, problems, cited = [], [], []
    for file in _select_documents(workspace, paths):
        try:
            data = read_bytes(workspace.root / file)
            if "://" not in decoded(data):
                continue
            text = data.decode()
            links = find_links(text)
        except (FileNotFoundError, UnreadableError) as error:
            problems.append(unreadable(file, error))
            continue
        wanted = [link for link in links.plain if tagger.should_tag(text, link)]
        if not (citations := [tagger.cite(link, file) for link in wanted]):
            continue
        after = retagged(text, links, list(zip(wanted, citations, strict=True)))
        if has_expected_citations(text, after, citations, file):
            edits.append(FileEdit(file, data, after.encode()))
            cited += [citation.tag for citation in citations]
        else:
            message = "a link here cannot become a tag without spoiling a citation; use webarc add"
            problems.append(Problem(file, 0, "not_adopted", None, message))
    if entries := tagger.entries(set(cited)):
        edits.insert(0, mapping_edit(workspace, entries))
    return Adoption(entries, edits, len(cited), problems)


def _select_documents(workspace: Workspace, paths: Sequence[str]) -> list[str]:
    scanned = list(filter(is_markdown, documents(workspace.root, workspace.config.mapping)))
    selected: set[str] = set()
    for path in paths:
        resolved = (workspace.root / Path(path)).resolve()
        found = [
            file for file in scanned if (workspace.root / file).resolve().is_relative_to(resolved)
        ]
        if not found:
            raise UsageError(
                f"{path} holds no Markdown document that is scanned for citations; "
                f"name it in [mapping] scan in {CONFIG_FILE}"
            )
        selected.update(found)
    return sorted(selected) if paths else scanned


class _Tagger:
    """Gives each page one tag: the one that it has, or the next free one."""

    def __init__(self, workspace: Workspace) -> None:
        mapping = read_mapping(workspace.root, workspace.config.mapping)
        self._used_tags = mapping.tags
        self._mapped = MappedPages(workspace)
        self._free_tags = free_tags(workspace, mapping)
        self._new_entries: dict[tuple[str, ...], NewEntry] = {}
        self._allows_localhost = bool(workspace.config.fetch.allow_private)

    def should_tag(self, text: str, link: PlainLink) -> bool:
        if urlsplit(link.url).hostname == "localhost" and not self._allows_localhost:
            return False
        target = self._mapped.find(link.url)
        return not is_cited_already(text, link, target.key if target else None, self._used_tags)

    def cite(self, link: PlainLink, file: str) -> Citation:
        page, anchor = split_anchor(link.url)
        if target := self._mapped.find(link.url):
            return Citation(target.key, file, 0, "" if target.url == link.url else anchor)
        identity = page_identity(page)
        entry = self._new_entries.get(identity) or NewEntry(next(self._free_tags), "", (page,))
        self._new_entries[identity] = replace(entry, label=entry.label or label_of(link))
        return Citation(entry.tag, file, 0, anchor)

    def entries(self, cited: set[str]) -> list[NewEntry]:
        return [
            replace(entry, label=entry.label or label_from_url(entry.urls[0]))
            for entry in self._new_entries.values()
            if entry.tag in cited
        ]
