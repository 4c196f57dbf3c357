"""Maps a function over a stream in several threads, a limited way ahead of the consumer."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import nullcontext
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_ahead(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    threads: Executor | None = None,
    depth: int = 4,
) -> Iterator[Result]:
    """In order, by default in threads of its own. `Executor.map` would consume all items first."""
    pending: deque[Future[Result]] = deque()
    with nullcontext(threads) if threads else ThreadPoolExecutor(depth) as executor:
        for item in items:
            pending.append(executor.submit(function, item))
            if len(pending) > depth:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
