"""An archive in a Git repository: a local one that commits, and may push, when a run ends."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from webarc_dagster.archive import journal
from webarc_dagster.archive.layout import (
    FORMAT_FILE,
    JOURNAL,
    PRIMARY_AREAS,
    writing_order,
)
from webarc_dagster.archive.stores.base import Content
from webarc_dagster.archive.stores.git.message import message_for
from webarc_dagster.archive.stores.git.remote import Remote
from webarc_dagster.archive.stores.git.repository import Repository, TreeChange
from webarc_dagster.archive.stores.local import LocalStore, add_lines
from webarc_dagster.errors import ArchiveError, ConfigError
from webarc_dagster.git import Git
from webarc_dagster.stages import VIEW_AREAS

_AREAS = (*PRIMARY_AREAS, *VIEW_AREAS)
_COMMITTED = (FORMAT_FILE, ".gitattributes", *_AREAS)
_NO_CONVERSION_ATTRIBUTES = [
    f"/{files} -text -filter -ident -working-tree-encoding"
    for files in (FORMAT_FILE, *(f"{area}/**" for area in _AREAS))
]
_BUSY_MARKER = "visits/git-busy"
_TOUCHED = "visits/git-touched"  # Files that webarc has replaced or removed since its last commit.
_MAX_PUSH_ATTEMPTS = 8


class GitStore(LocalStore):
    is_cloned = True

    def __init__(
        self, root: Path, project: Path, *, push: bool = False, within_project: bool = False
    ) -> None:
        super().__init__(root)
        self._project = project
        self._should_push = push
        self._within_project = within_project
        self._git = Git(root)
        self._repository = Repository(self._git, root / _BUSY_MARKER)

    def prepare(self) -> None:
        nearest = next(it for it in (self._root, *self._root.parents) if it.is_dir())
        top = _repository_root(nearest)
        is_project_repository = top is not None and top == _repository_root(self._project)
        if is_project_repository and not self._within_project:
            raise ConfigError(
                f"{self._root} is part of the project's own Git repository; set [archive] path to "
                'a separate one, such as "../sources", or set use_project_repository = true'
            )
        super().prepare()
        if not is_project_repository and top != self._root.resolve():
            with self.lock():
                self._init_repository()
        if self._should_push:
            Remote(self._repository)

    def _set_up_folder(self, names: set[str]) -> None:
        # A repository may hold a README and more beside the archive.
        is_repository = ".git" in names or self._within_project
        folders = {*_AREAS, "visits"}
        self._refuse_foreign_files(names & folders if is_repository else names - {".gitattributes"})
        (self._root / "visits/scratch").mkdir(parents=True, exist_ok=True)
        add_lines(self._root / "visits/.gitignore", ["*"])
        if add_lines(self._root / ".gitattributes", _NO_CONVERSION_ATTRIBUTES):
            self._record_touched([".gitattributes"])
        if self.read(".gitignore") == b"*\n":  # It was a local archive until now.
            self.delete([".gitignore"])

    def _init_repository(self) -> None:
        """Made in the scratch folder first, so that a kill leaves no partial repository."""
        if not (self._root / ".git").exists():
            temporary = Path(self._scratch_path())
            self._git("init", "--quiet", str(temporary))
            with self._as_archive_errors():
                (temporary / ".git").rename(self._root / ".git")
                temporary.rmdir()
        self._git("rev-parse", "--show-toplevel")  # Says why, if Git will not work here.

    def write(self, files: Mapping[str, Content], *, read_only: bool = False) -> None:
        self._record_touched(files)
        super().write(files, read_only=read_only)

    def delete(self, paths: Iterable[str]) -> None:
        paths = list(paths)
        self._record_touched(paths)
        super().delete(paths)

    def _record_touched(self, paths: Iterable[str]) -> None:
        existing = [it for it in paths if it.split("/")[0] in _COMMITTED and self.fingerprint(it)]
        if existing:
            with self._as_archive_errors(), (self._root / _TOUCHED).open("ab") as file:
                file.write("\n".join(["", *existing]).encode())

    def finalize(self) -> bool:
        with self.lock(), self._as_archive_errors():
            self._commit_changes()
        return self._push() if self._should_push else False

    def _commit_changes(self) -> None:
        repository = self._repository
        head = repository.head()
        listing = ("ls-tree", "-r", "-z", "--name-only")
        committed = set(self._git.records(*listing, head, JOURNAL) if head else ())
        segments = [path for path in journal.segments(self) if path not in committed]
        if not segments:
            return
        indexed = repository.with_index(self._scratch_path(), head)
        edits = self._uncommitted_edits(indexed)
        repository.apply(indexed, edits)
        commit = repository.commit(indexed, head, message_for(journal.read(self, segments)), {})
        with repository.locking():
            repository.apply(self._git, edits)
            repository.move_head(head, commit)
        super().delete([_TOUCHED])
        self._git.try_run("gc", "--auto", "--quiet")

    def _uncommitted_edits(self, indexed: Git) -> list[TreeChange]:
        """What someone else has altered or deleted stays in Git as it was."""
        touched = (self.read(_TOUCHED) or b"").decode(errors="ignore").split("\n")
        # Ignore rules do not apply: a global `*.pdf` must not keep evidence out.
        new = indexed.records("ls-files", "-z", "--others", "--", *_COMMITTED)
        paths = sorted({path for path in (*new, *touched) if path and "/." not in path})
        checksums = dict(zip(paths, self.checksum_many(paths), strict=True))
        # Half the bytes are copies in raw/, which Git would compress before it saw that.
        path_of = {checksum: path for path, checksum in checksums.items() if checksum}
        blobs = self._repository.write_blobs(list(path_of.values()), self._scratch_path)
        prefix = self._git("rev-parse", "--show-prefix")
        no_blob = "0" * len(next(iter(blobs.values())))
        return [
            TreeChange(
                prefix + path,
                *(("100644", blobs[path_of[checksum]]) if checksum else ("0", no_blob)),
            )
            for path, checksum in checksums.items()
        ]

    def _push(self) -> bool:
        remote, has_replayed = Remote(self._repository), False
        try:
            for _ in range(_MAX_PUSH_ATTEMPTS):
                if (theirs := remote.push()) is None:
                    return has_replayed
                with self.lock(), self._as_archive_errors():
                    self._commit_changes()
                    self._replay_on(remote, theirs)
                has_replayed = True
            raise ArchiveError("others kept pushing first")
        except ArchiveError as error:
            raise ArchiveError(
                f"the run is committed in {self._root}, and the next will push it: {error}"
            ) from error

    def _replay_on(self, remote: Remote, theirs: str) -> None:
        repository, prefix = self._repository, self._git("rev-parse", "--show-prefix")

        def is_archive_path(path: str) -> bool:
            return path.startswith(prefix) and path[len(prefix) :].split("/")[0] in _COMMITTED

        old, index = repository.head(), self._scratch_path()
        assert old
        indexed = repository.with_index(index, theirs)
        new = remote.replay(indexed, theirs, is_archive_path)
        edits = repository.diff(old, new)
        incoming = [edit for edit in edits if is_archive_path(edit.path)]
        self._check_out(indexed, incoming, prefix)
        with repository.locking():
            repository.apply(self._git, incoming)
            if len(incoming) < len(edits):
                self._git.try_run("update-index", "-q", "--refresh")
                self._git("read-tree", "-m", "-u", old, new)
            repository.move_head(old, new)

    def _check_out(self, indexed: Git, edits: Sequence[TreeChange], prefix: str) -> None:
        """As the archive itself would write them: Git's own checkout is not atomic."""
        paths = [edit.path[len(prefix) :] for edit in edits if not edit.is_removal]
        scratch = self._scratch_path()
        indexed("checkout-index", f"--prefix={scratch}/", "-z", "--stdin", stdin=paths)
        for group in writing_order(paths):
            self._install({path: f"{scratch}/{prefix}{path}" for path in group})
        shutil.rmtree(scratch, ignore_errors=True)
        removed = [edit.path[len(prefix) :] for edit in edits if edit.is_removal]
        for group in reversed(writing_order(removed)):
            super().delete(group)


def _repository_root(folder: Path) -> Path | None:
    top = Git(folder).try_run("rev-parse", "--show-toplevel")
    return Path(top).resolve() if top else None
