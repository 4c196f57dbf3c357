"""Which views are not as the versions would make them, and making them again offline."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from webarc_dagster.archive.layout import key_name
from webarc_dagster.archive.records import Version
from webarc_dagster.errors import ArchiveError
from webarc_dagster.model import WATCH, WEB, Target
from webarc_dagster.pipeline import web_index
from webarc_dagster.pipeline.texts import text_basis
from webarc_dagster.recovery.verify import FACTS, rebuildable_view_faults
from webarc_dagster.runs import lifecycle
from webarc_dagster.runs.plan import Plan
from webarc_dagster.runs.stage_runner import run_stages
from webarc_dagster.search.index import SearchIndex, index_folder, index_revision
from webarc_dagster.stages import CHUNKS, RAW, TEXT, VIEW_STAGES
from webarc_dagster.workspace.workspace import STATE_FOLDER, Workspace

WEB_INDEX, SEARCH_INDEX = "web index", "search index"


def stale_views(workspace: Workspace) -> dict[str, set[str]]:
    """The keys, for each place with views to make: a folder such as `raw/web`, or an index."""
    stale = defaultdict(set)
    for fault in rebuildable_view_faults(workspace, workspace.archive):
        depth = 2 if fault.path.startswith("raw/") else 3
        stale["/".join(fault.path.split("/")[:depth])].add(str(fault.key))
    mapping = workspace.config.mapping
    entries, index = web_index.read(workspace.root / mapping.index), _search_index(workspace)
    for source in _stored_sources(workspace):
        for target, is_retired in workspace.catalog.resolve([source], retired=True):
            key, version = target.key, workspace.archive.current(target.key)
            if version:
                for place in _unpublished(workspace, target, version):
                    stale[place].add(key)
            if is_retired:
                continue
            chunks = workspace.archive.views.get(CHUNKS, key)
            if (
                version
                and version.digests
                and not (index and chunks and index.holds(key, chunks.sha256))
            ):
                stale[SEARCH_INDEX].add(key)
            if source == WEB and workspace.archive.visit(key):
                recorded = entries.get(key, {}).get("sha256", "")
                if recorded != (version.sha256 if version else None):
                    stale[WEB_INDEX].add(key)
    return dict(stale)


def rebuild_views(workspace: Workspace) -> dict[str, str]:
    """Gives the cause for each key whose views could not be made."""
    problems: dict[str, str] = {}
    if index_revision(workspace.root / STATE_FOLDER) and not _search_index(workspace):
        shutil.rmtree(index_folder(workspace.state_dir))
    for source in _stored_sources(workspace):
        with lifecycle.start_run(workspace, Plan(source, offline=True)) as run:
            run_stages(run)
            retired = tuple(_retired(workspace, source))
            run_stages(replace(run, targets=retired, stages=frozenset(VIEW_STAGES)))
            lifecycle.finish_run(workspace, run)
        problems |= {k: it for k, it in run.report.problems.items() if workspace.archive.current(k)}
    return problems


def _stored_sources(workspace: Workspace) -> list[str]:
    return [
        source for source in workspace.catalog.sources if workspace.archive.visited_keys(source)
    ]


def _search_index(workspace: Workspace) -> SearchIndex | None:
    state = workspace.root / STATE_FOLDER
    try:
        return SearchIndex(state) if index_revision(state) else None
    except ArchiveError:
        return None


def _unpublished(workspace: Workspace, target: Target, version: Version) -> Iterator[str]:
    archive, derived = workspace.archive, f"derived/{target.source}"
    has_text = version.digests or archive.views.get(TEXT, target.key)
    stages = (stage for stage in VIEW_STAGES.values() if has_text or stage.name == RAW)
    places = {stage.name: stage.folder(target.source) for stage in stages}
    watch = next((it for it in workspace.config.watch if f"{WATCH}:{it.name}" == target.key), None)
    if watch and "fact" in watch.store_as:
        places[FACTS] = f"{derived}/facts"
    for table, place in places.items():
        view = archive.views.get(table, target.key)
        if not (view and view.shows(version)) or (
            table == TEXT and view.basis != text_basis(version, target.rules)
        ):
            yield place
    if watch and "note" in watch.store_as:
        head = archive.head(target.key)
        notes = archive.store.paths(f"{derived}/notes/{key_name(target.key)}")
        if head and head.changed_at and not notes:
            yield f"{derived}/notes"


def _retired(workspace: Workspace, source: str) -> Iterator[Target]:
    """Their files stay in the archive, so they come back too, under the names that they had."""
    for target, is_retired in workspace.catalog.resolve([source], retired=True):
        if is_retired and (version := workspace.archive.current(target.key)):
            raw = workspace.archive.views.get(RAW, target.key)
            known = raw and raw.path.removeprefix(f"raw/{source}/").rpartition(".")[0]
            yield replace(target, path=known or version.view, fields=version.fields)
