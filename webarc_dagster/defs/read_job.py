"""The job that reads one URL from the launchpad."""

from collections.abc import Mapping

from dagster import (
    Config,
    Failure,
    JobDefinition,
    MetadataValue,
    OpExecutionContext,
    graph,
    in_process_executor,
    mem_io_manager,
    op,
)
from pydantic import Field

from webarc_dagster.defs.resources import ProjectResource
from webarc_dagster.errors import WebarcError
from webarc_dagster.printable import fenced, printable

_MAX_TEXT_CHARS = 100_000


class ReadConfig(Config):
    url: str = Field(description="A public page. Dagster keeps run config, so put no secret in it.")
    selector: str | None = Field(
        default=None, description="Only the elements of this CSS selector."
    )
    save: bool = Field(default=False, description="Also archive it, under the source `read`.")


@op(name="read_page")
def _read_page(context: OpExecutionContext, config: ReadConfig, webarc: ProjectResource) -> str:
    project = webarc.project
    try:
        page = project.read(config.url, selector=config.selector, save=config.save, trusted=False)
    except WebarcError as error:
        raise Failure(printable(str(error))) from None
    if page.reason:
        raise Failure(printable(f"{page.url} {page.outcome} ({page.reason}): {page.detail}"))
    values = {"url": page.url, "key": page.key, "title": page.title, "sha256": page.sha256}
    context.add_output_metadata(
        {name: MetadataValue.text(printable(value)) for name, value in values.items() if value}
        | {"text": MetadataValue.md(fenced(page.text[:_MAX_TEXT_CHARS]))}
    )
    return page.text


def read_url_job(shared_resources: Mapping[str, object]) -> JobDefinition:
    @graph
    def read_url() -> None:
        """Read one unlisted URL. Needs [fetch] on_demand = true."""
        _read_page()

    resources = {**shared_resources, "io_manager": mem_io_manager}
    return read_url.to_job(resource_defs=resources, executor_def=in_process_executor)
