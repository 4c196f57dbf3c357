"""Pushes the current branch, and replays its commits on top of those that got there first."""

from collections.abc import Callable

from webarc_dagster.archive.stores.git.repository import Repository
from webarc_dagster.errors import ArchiveError, ConfigError
from webarc_dagster.git import Git

_AUTHOR = {"GIT_AUTHOR_NAME": "%an", "GIT_AUTHOR_EMAIL": "%ae", "GIT_AUTHOR_DATE": "%aI"}


class Remote:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._git = git = repository.git
        if not (branch := repository.branch()):
            raise ConfigError(f"cannot push from {git.folder}: check out a branch there")
        section = f"branch.{branch.removeprefix('refs/heads/')}"
        self._name = git.try_run("config", f"{section}.remote") or "origin"
        self._branch = git.try_run("config", f"{section}.merge") or branch
        self._tracking = f"refs/remotes/{self._name}/{self._branch.removeprefix('refs/heads/')}"
        if not git.try_run("remote", "get-url", self._name):
            raise ConfigError(
                f"[archive] push is set, but {git.folder} has no remote; "
                f"run `git remote add {self._name} URL` there"
            )

    def push(self) -> str | None:
        """Returns the remote's newest commit if ours must first be replayed on that."""
        head = self._repository.head()
        if not head or self._contains(self._tracking, head):
            return None
        try:
            self._git("push", "--quiet", self._name, f"{head}:{self._branch}")
        except ArchiveError:
            fetch = ("fetch", "--quiet", self._name, f"+{self._branch}:{self._tracking}")
            if self._git.try_run(*fetch) is None or self._contains(head, self._tracking):
                raise
            return self._git("rev-parse", self._tracking)
        return None

    def replay(self, indexed: Git, theirs: str, is_archive_path: Callable[[str], bool]) -> str:
        """The archive never conflicts: views can be rebuilt, and other files have unique names."""
        repository, tip = self._repository, theirs
        base = self._git.try_run("merge-base", "HEAD", theirs)
        their_edits = {edit.path: edit for edit in repository.diff(base, theirs)}
        commits = self._git(
            "rev-list", "--reverse", "--first-parent", "--parents", f"{theirs}..HEAD"
        )
        for commit, *parents in map(str.split, commits.splitlines()):
            edits = repository.diff(parents[0] if parents else None, commit)
            for edit in edits:
                if not is_archive_path(edit.path) and their_edits.get(edit.path, edit) != edit:
                    raise ArchiveError(f"{edit.path} has changed on both sides; run `git pull`")
            repository.apply(indexed, edits)
            log_format = "%x00".join([*_AUTHOR.values(), "%B"])
            shown = self._git("log", "-1", "--no-show-signature", f"--format={log_format}", commit)
            *author, message = shown.split("\0")
            tip = repository.commit(indexed, tip, message, dict(zip(_AUTHOR, author, strict=True)))
        return tip

    def _contains(self, newer: str, older: str) -> bool:
        return self._git.try_run("merge-base", "--is-ancestor", older, newer) is not None
