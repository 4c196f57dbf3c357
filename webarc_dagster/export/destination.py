"""Files that appear whole or not at all, and replace nothing unless asked to."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from webarc_dagster.errors import UsageError, WebarcError


@contextmanager
def drafts_of(paths: Sequence[Path], *, overwrite: bool) -> Iterator[list[IO[bytes]]]:
    """An open file for each path. None takes its name until all are written."""
    drafts = [path.with_name(f".webarc-{os.urandom(6).hex()}.draft") for path in paths]
    try:
        with ExitStack() as stack:
            for path in paths:
                _refuse_if_taken(path, overwrite)
            files: list[IO[bytes]] = []
            for draft in drafts:
                draft.parent.mkdir(parents=True, exist_ok=True)
                stack.callback(draft.unlink, missing_ok=True)
                files.append(stack.enter_context(draft.open("xb")))
            yield files
            for file in files:
                file.flush()
                os.fsync(file.fileno())
                file.close()
            for draft, path in zip(drafts, paths, strict=True):
                if not overwrite:
                    path.touch(exist_ok=False)  # Someone may have made it meanwhile.
                draft.replace(path)
    except OSError as error:
        raise WebarcError(f"cannot write the export in {paths[0].parent}: {error}") from error


def _refuse_if_taken(path: Path, overwrite: bool) -> None:
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not a plain file; choose another name")
    if path.exists() and not overwrite:
        raise UsageError(f"{path} exists; choose another name, or replace it with --force")
