"""Reads the project's own Git repository. With no Git, or no repository, every result is empty."""

import ast
import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from webarc_dagster.clock import timestamp
from webarc_dagster.git import Git

# Sets every option of the output that a user's Git settings could change.
_LOG = (
    *("-c", "core.quotePath=true", "-c", "log.follow=false", "log", "--format=%x00%H %at %ct %P"),
    *("--patch", "--unified=0", "--root", "--full-index", "--text", "--no-prefix", "--no-color"),
    *("--no-ext-diff", "--no-textconv", "--no-show-signature", "--date-order"),
)


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    at: str  # When it was first made: a rebase does not make a line any newer.
    is_root: bool


@dataclass(slots=True)
class Patch:
    """What one commit did to one file."""

    commit: Commit
    path: str = ""
    renamed_from: str = ""
    old_blob: str = ""
    new_blob: str = ""
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)


def output(folder: Path, *arguments: str) -> bytes:
    return b"".join(_lines(folder, arguments))


def blob(folder: Path, name: str) -> bytes:
    return output(folder, "cat-file", "blob", name) if name.strip("0") else b""


def patches(folder: Path, *arguments: str) -> Generator[Patch, None, None]:
    """Of `git log` with these arguments, from one process, which ends when this is closed."""
    with closing(_lines(folder, (*_LOG, *arguments))) as lines:
        yield from _parsed(lines)


def _lines(folder: Path, arguments: Iterable[str]) -> Generator[bytes, None, None]:
    return Git(folder, {"GIT_NO_LAZY_FETCH": "1"}, options=()).lines(*arguments)


def _parsed(lines: Iterable[bytes]) -> Iterator[Patch]:
    commit, patch = Commit("", "", False), None
    marks = 0  # Before each line of a hunk: one for each parent. None in a file's header.
    for data in lines:
        line = data.decode(errors="replace").removesuffix("\n")
        if line.startswith(("\0", "diff --")):
            if patch:
                yield patch
            commit = _commit(line) if line[0] == "\0" else commit
            patch, marks = None if line[0] == "\0" else Patch(commit), 0
        elif patch is None:
            continue
        elif line.startswith("@@"):
            marks = line.index(" ") - 1
        elif not marks:
            _read_header(patch, line)
        elif line.startswith("+" * marks):
            patch.added.append(line[marks:])
        elif line.startswith("-" * marks):
            patch.removed.append(line[marks:])
    if patch:
        yield patch


def _commit(line: str) -> Commit:
    name, authored, committed, *parents = line[1:].split()
    moment = datetime.fromtimestamp(min(int(authored), int(committed)), UTC)
    return Commit(name, timestamp(moment), not parents)


def _read_header(patch: Patch, line: str) -> None:
    if line.startswith("index "):
        patch.old_blob, _, patch.new_blob = line.split()[1].partition("..")
    elif line.startswith("rename from "):
        patch.renamed_from = _path(line.removeprefix("rename from "))
    elif line.startswith("rename to "):
        patch.path = _path(line.removeprefix("rename to "))
    elif line.startswith(("--- ", "+++ ")) and line[4:] != "/dev/null":
        patch.path = _path(line[4:].removesuffix("\t"))


def _path(text: str) -> str:
    """Git quotes an unusual name as C does, which is also how Python writes bytes."""
    return os.fsdecode(ast.literal_eval(f"b{text}")) if text.startswith('"') else text
