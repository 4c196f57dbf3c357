"""Keeps the project loaded between calls, and reloads it only when something in it has changed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from webarc_dagster.project import Project
from webarc_dagster.search.api import full_revision


class ProjectCache:
    def __init__(self, root: Path) -> None:
        self._project = Project(root)
        self._revision: str | None = None
        self._lock = threading.Lock()
        self.root = self._project.root

    @contextmanager
    def current(self) -> Iterator[Project]:
        """Calls arrive on several threads, and a project serves one at a time."""
        with self._lock:
            # Taken first: a change made while the project is loading shows in the next call.
            revision = _revision_of(self._project)
            if revision is None or revision != self._revision:
                self._project, self._revision = Project(self.root), revision
            yield self._project


def _revision_of(project: Project) -> str | None:
    with suppress(OSError, ValueError):  # Its files are gone; reloading it reports that.
        return full_revision(project)
    return None
