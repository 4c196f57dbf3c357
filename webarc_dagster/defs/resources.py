"""The project, as a Dagster resource."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Self

from dagster import ConfigurableResource, InitResourceContext, ResourceDependency
from pydantic import PrivateAttr

from webarc_dagster.archive.stores.s3.store import S3Store
from webarc_dagster.memory import tune_process
from webarc_dagster.pipeline.run import Run
from webarc_dagster.project import Project
from webarc_dagster.runs.head_start import HeadStart
from webarc_dagster.runs.lifecycle import start_run
from webarc_dagster.runs.plan import Plan


@dataclass(frozen=True, slots=True)
class RunSetup:
    """These are not config fields, so that no launchpad can point a run at another folder."""

    open_project: Callable[[], Project]
    owns_process: bool = False  # No other project's code runs in this process.
    head_start: HeadStart = field(default_factory=HeadStart)


class ProjectResource(ConfigurableResource):  # type: ignore[type-arg]
    """The webarc project: its configuration, sources and archive."""

    setup: ResourceDependency[RunSetup]
    _project: Project = PrivateAttr()
    _cleanup: ExitStack = PrivateAttr()

    @contextmanager
    def yield_for_execution(self, context: InitResourceContext) -> Iterator[Self]:
        if self.setup.owns_process:
            tune_process()
        self._project = with_dagster_aws(self.setup.open_project())
        with ExitStack() as self._cleanup:
            yield self

    @property
    def project(self) -> Project:
        return self._project

    def start_run(self, plan: Plan, run_id: str) -> Run:
        """The run stays open until Dagster's run ends."""
        head_start = self.setup.head_start
        if head_start.run:
            return head_start.run
        run = self._cleanup.enter_context(start_run(self._project, plan, run_id))
        return replace(run, download_process=head_start.download_process)


def with_dagster_aws(project: Project) -> Project:
    """An S3 archive that is not open yet will get its client from dagster-aws."""

    def client() -> object:
        from dagster_aws.s3 import S3Resource  # Slow to import.

        return S3Resource(**project.config.archive.client_settings).get_client()

    if isinstance(project.store, S3Store):
        project.store.make_client = client
    return project
