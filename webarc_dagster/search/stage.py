"""The index stage: make the current chunks searchable, and nothing else."""

from collections.abc import Iterator, Sequence
from functools import partial
from io import BytesIO

from pydantic_core import from_json

from webarc_dagster.archive.records import Version, View
from webarc_dagster.archive.views import PendingView
from webarc_dagster.cluster import is_worker
from webarc_dagster.model import Target
from webarc_dagster.pipeline import publishing
from webarc_dagster.pipeline.origins import caveat
from webarc_dagster.pipeline.run import Result, Run
from webarc_dagster.search.index import IndexUpdate, SearchIndex
from webarc_dagster.stages import CHUNKS

_MAX_TARGETS_PER_COMMIT = 4096


def produce(run: Run) -> Iterator[Sequence[publishing.ViewItem]]:
    if is_worker():  # Nobody searches here. Other machines index the chunks when they search.
        yield from publishing.view_batches(
            run, run.pending_targets, partial(_chunks, run), _MAX_TARGETS_PER_COMMIT
        )
        return
    index = SearchIndex(run.state_dir)
    if not run.listing.problems and not run.is_early_batch:
        listed = {target.key for target in run.listing.targets}
        index.remove([key for key in run.archive.visited_keys(run.source) if key not in listed])
    targets = publishing.prefetched(run, partial(_prefetch, run, index))
    yield from publishing.view_batches(
        run, targets, partial(_pending_or_indexed, run, index), _MAX_TARGETS_PER_COMMIT
    )


def store(run: Run, batch: Sequence[publishing.ViewItem]) -> list[Result]:
    if pending_views := [output for _, output in batch if isinstance(output, PendingView)]:
        # Each thread makes a segment to be merged, and during a fetch no core is idle.
        threads = 1 if run.is_early_batch else 2
        SearchIndex(run.state_dir).replace((_update(run, it) for it in pending_views), threads)
    return [publishing.result_of(item, is_changed=lambda _: True) for item in batch]


def _prefetch(run: Run, index: SearchIndex, targets: list[Target]) -> None:
    views = ((it.key, run.archive.views.get(CHUNKS, it.key)) for it in targets)
    run.archive.views.prefetch(
        view
        for key, view in views
        if view and (run.force or not index.has_chunks(key, view.sha256))
    )


def _chunks(run: Run, target: Target, version: Version) -> View:
    if not (chunks := run.archive.views.of_version(CHUNKS, version)):
        raise publishing.out_of_date(CHUNKS)
    return chunks


def _pending_or_indexed(
    run: Run, index: SearchIndex, target: Target, version: Version
) -> PendingView | View:
    chunks = _chunks(run, target, version)
    if not run.force and index.has_chunks(target.key, chunks.sha256):
        return chunks
    if (lines := run.archive.views.read(chunks)) is None:
        raise publishing.out_of_date(CHUNKS)
    return PendingView(target.key, chunks, lines)


def _update(run: Run, pending: PendingView) -> IndexUpdate:
    assert isinstance(pending.content, bytes)
    chunks, version = map(from_json, BytesIO(pending.content)), run.archive.current(pending.key)
    return IndexUpdate(
        pending.key, pending.view.sha256, chunks, caveat(version) if version else None
    )
