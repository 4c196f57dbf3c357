"""The project and its archive, as Dagster resources."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass

from dagster import ResourceDefinition, io_manager, resource

from webarc_dagster.archive.stores.s3.store import S3Store
from webarc_dagster.defs.io_manager import ArchiveIOManager, Progress
from webarc_dagster.defs.names import IO_MANAGER, PROJECT
from webarc_dagster.project import Project


@dataclass(frozen=True, slots=True)
class OpenProject:
    project: Project
    until_the_run_ends: ExitStack


def with_dagster_aws(project: Project) -> Project:
    """An S3 archive that is not open yet will get its client from dagster-aws."""

    def client() -> object:
        from dagster_aws.s3 import S3Resource  # Slow to import.

        return S3Resource(**project.config.archive.client_settings).get_client()

    if isinstance(project.store, S3Store):
        project.store.make_client = client
    return project


def resources(
    open_project: Callable[[], Project], progress: Progress | None = None
) -> dict[str, ResourceDefinition]:
    @resource(description="The webarc project: its configuration, sources and archive.")
    def project() -> Iterator[OpenProject]:
        with ExitStack() as stack:
            yield OpenProject(with_dagster_aws(open_project()), stack)

    @io_manager(description="Writes each artifact to the archive and records its partition.")
    def archive() -> ArchiveIOManager:
        return ArchiveIOManager(progress)

    return {PROJECT: project, IO_MANAGER: archive}
