"""Commits made in an index of our own, so that whatever the user has staged stays as it is."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from webarc_dagster.git import Git

_LOCK_PATIENCE = 2.0
_MOST_PROCESSES = 4
_FILES_FOR_A_PROCESS = 200
# One pack for a run rather than a file for each object, and the quickest compression.
_IN_ONE_PACK = ("-c", "core.bigFileThreshold=1", "-c", "pack.compression=1")


@dataclass(frozen=True, slots=True)
class TreeChange:
    """What a path, from the top of the repository, holds after a commit."""

    path: str
    mode: str
    blob: str

    @property
    def is_removal(self) -> bool:
        return not int(self.mode)


class Repository:
    def __init__(self, git: Git, busy_mark: Path) -> None:
        self.git = git
        self._busy_mark = busy_mark

    def head(self) -> str | None:
        return self.git.maybe("rev-parse", "--quiet", "--verify", "HEAD")

    def branch(self) -> str | None:
        return self.git.maybe("symbolic-ref", "--quiet", "HEAD")

    def indexed(self, index: str, commit: str | None) -> Git:
        """Works on that index file, set to the commit."""
        git = self.git.having(GIT_INDEX_FILE=index)
        git("read-tree", commit or "--empty")
        return git

    def store(self, paths: Sequence[str], new_index: Callable[[], str]) -> dict[str, str]:
        """Make a blob of each file, on several cores. Returns their names by path."""
        count = min(os.cpu_count() or 1, _MOST_PROCESSES, 1 + len(paths) // _FILES_FOR_A_PROCESS)

        def stored(share: Sequence[str]) -> list[str]:
            git = self.git.having(GIT_INDEX_FILE=new_index())
            git(*_IN_ONE_PACK, "update-index", "--add", "-z", "--stdin", given=sorted(share))
            return git.records("ls-files", "--stage", "-z")

        ordered = sorted(paths, key=lambda path: path[::-1])  # By kind, so that shares are alike.
        with ThreadPoolExecutor(count) as threads:
            shares = threads.map(stored, (ordered[number::count] for number in range(count)))
        return {row.partition("\t")[2]: row.split()[1] for rows in shares for row in rows}

    def apply(self, indexed: Git, edits: Sequence[TreeChange]) -> None:
        lines = (f"{edit.mode} {edit.blob}\t{edit.path}" for edit in edits)
        indexed("update-index", "-z", "--index-info", given=lines)

    def commit(
        self, indexed: Git, parent: str | None, message: str, author: Mapping[str, str]
    ) -> str:
        parents = ("-p", parent) if parent else ()
        git = self.git.having(**{**self._identity, **author})
        return git("commit-tree", *parents, indexed("write-tree"), given=message)

    def edits(self, old: str | None, new: str) -> list[TreeChange]:
        start = old or self.git("hash-object", "-t", "tree", "--stdin")
        found = self.git.records("diff-tree", "-r", "-z", "--no-renames", start, new)
        return [
            TreeChange(path, *modes_and_blobs.split()[1:4:2])
            for modes_and_blobs, path in zip(found[::2], found[1::2], strict=True)
        ]

    def move_head(self, old: str | None, new: str) -> None:
        self.git.having(**self._identity)("update-ref", "-m", "webarc", "HEAD", new, old or "")

    @contextmanager
    def locking(self) -> Iterator[None]:
        """For brief commands that take Git's own locks, which a kill would leave behind."""
        if self._busy_mark.exists():
            self._break_locks()
        self._busy_mark.touch()
        try:
            yield
        except Exception:
            self._busy_mark.unlink()
            raise
        self._busy_mark.unlink()

    def _break_locks(self) -> None:
        names = ("index", "HEAD", self.branch() or "HEAD")
        options = (part for name in names for part in ("--git-path", f"{name}.lock"))
        locks = [self.git.folder / it for it in self.git("rev-parse", *options).splitlines()]
        deadline = time.monotonic() + _LOCK_PATIENCE
        while any(lock.exists() for lock in locks) and time.monotonic() < deadline:
            time.sleep(0.02)
        for lock in locks:
            # A later one is not of our making.
            if lock.exists() and 0 <= lock.stat().st_mtime - self._busy_mark.stat().st_mtime < 60:
                lock.unlink()

    @cached_property
    def _identity(self) -> dict[str, str]:
        """Git's own, or failing that ours."""
        if self.git.maybe("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"):
            return {}
        ours = {"NAME": "webarc", "EMAIL": "webarc@localhost"}
        return {f"GIT_{who}_{it}": ours[it] for who in ("AUTHOR", "COMMITTER") for it in ours}
