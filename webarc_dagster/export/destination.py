"""Writes the export's files atomically, and overwrites nothing unless told to."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from webarc_dagster.atomic_files import writing_files
from webarc_dagster.errors import UsageError, WebarcError


@contextmanager
def open_export_files(paths: Sequence[Path], *, overwrite: bool) -> Iterator[list[IO[bytes]]]:
    """An open temporary file for each path. None is renamed until all are written."""
    try:
        for path in paths:
            _check_available(path, overwrite)
        with writing_files(paths, overwrite=overwrite) as files:
            yield files
    except OSError as error:
        raise WebarcError(f"cannot write the export in {paths[0].parent}: {error}") from error


def _check_available(path: Path, overwrite: bool) -> None:
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not a plain file; choose another name")
    if path.exists() and not overwrite:
        raise UsageError(f"{path} exists; choose another name, or replace it with --force")
