"""Edits a file that people keep in their repository, and changes nothing else about it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from webarc_dagster.atomic_files import write_file
from webarc_dagster.errors import WebarcError

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")


@dataclass(frozen=True, slots=True)
class FileEdit:
    file: str  # Relative to the project.
    before: bytes  # Empty for a new file.
    after: bytes


def split_lines(text: str) -> list[str]:
    """Keeps the line endings, and splits where the Markdown scanner does."""
    return _LINE.findall(text)


def apply_edits(root: Path, edits: list[FileEdit]) -> None:
    """In this order, and only if every file may be written and is still as it was read."""
    for edit in edits:
        path = root / edit.file
        if (path.read_bytes() if path.exists() else b"") != edit.before:
            raise WebarcError(f"{edit.file} was saved meanwhile, so nothing was written; try again")
        if path.exists() and not os.access(path, os.W_OK):
            raise WebarcError(f"{edit.file} is read-only, so nothing was written")
    for edit in edits:
        replace_file(root / edit.file, edit.after)


def replace_file(path: Path, content: bytes) -> None:
    """Atomically, through any symbolic link, and with the same permissions. Hold a lock."""
    path = path.resolve()
    try:
        write_file(path, content, locked=True)
    except OSError as error:
        raise WebarcError(f"cannot write {path}: {error.strerror}") from error
