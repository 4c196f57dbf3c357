"""Progress on stderr: a bar on a terminal, an occasional line anywhere else."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

ShowProgress = Callable[[str, int, int], None]

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress_display() -> Iterator[ShowProgress]:
    if sys.stderr.isatty():
        with _bar() as show:
            yield show
        return
    last = time.monotonic()

    def line(label: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > _SECONDS_BETWEEN_LINES:
            click.echo(f"{label}: {done:,} of {total:,}", err=True)
            last = time.monotonic()

    yield line


@contextmanager
def _bar() -> Iterator[ShowProgress]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("{task.description:<14}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda label, done, total: bar.update(
            task, description=label, completed=done, total=total
        )
