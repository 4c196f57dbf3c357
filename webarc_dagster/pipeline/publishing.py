"""What the stages that write views have in common."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha256

from webarc_dagster.archive.records import Version, View
from webarc_dagster.archive.views import PendingView
from webarc_dagster.errors import ArchiveError, NotArchivedError
from webarc_dagster.model import Json, Target
from webarc_dagster.pipeline.run import Result, Run, in_batches

Item = tuple[
    Target, PendingView | View | str
]  # To be written, right already, or why there is none.
Make = Callable[[Target, Version], PendingView | View]

NO_COPY = "the archive has no good copy"
_PREFETCHED = 256


def view_batches(
    run: Run, targets: Iterable[Target], make: Make, most_items: int = 256
) -> Iterator[Sequence[Item]]:
    def item(target: Target) -> Item:
        try:
            version = run.archive.current(target.key)
            return target, make(target, version) if version else NO_COPY
        except (ArchiveError, NotArchivedError) as error:
            return target, str(error)

    return in_batches(map(item, targets), _size_in_memory, most_items, most_bytes=16_000_000)


def prefetched(run: Run, prefetch: Callable[[list[Target]], None]) -> Iterator[Target]:
    """The waiting targets. From a bucket, what each group needs is first read at once."""
    for group in in_batches(run.waiting, lambda _: 0, _PREFETCHED, most_bytes=1):
        if run.archive.store.is_remote:
            prefetch(group)
        yield from group


def store(run: Run, stage: str, batch: Sequence[Item]) -> list[Result]:
    views = run.archive.views

    def alters(draft: PendingView) -> bool:
        old = views.get(stage, draft.key)
        return not old or (old.path, old.sha256) != (draft.view.path, draft.view.sha256)

    with run.archive.writing():
        results = [result_of(item, alters) for item in batch]
        views.publish(stage, [made for _, made in batch if isinstance(made, PendingView)])
    return results


def result_of(item: Item, is_changed: Callable[[PendingView], bool]) -> Result:
    target, made = item
    if isinstance(made, PendingView):
        return Result(target, made.view, is_changed=is_changed(made))
    return Result(target, made) if isinstance(made, View) else Result(target, problem=made)


def fresh_view(run: Run, stage: str, target: Target, path: str, basis: str) -> View | None:
    return None if run.force else run.archive.views.fresh(stage, target.key, path, basis)


def view_of(path: str, basis: str, content: bytes, facts: Json) -> View:
    return View(path, basis, sha256(content).hexdigest(), len(content), facts=facts)


def out_of_date(stage: str) -> NotArchivedError:
    return NotArchivedError(f"its {stage} is missing or out of date; run that stage first")


def _size_in_memory(item: Item) -> int:
    made = item[1]
    return (
        len(made.content)
        if isinstance(made, PendingView) and isinstance(made.content, bytes)
        else 0
    )
