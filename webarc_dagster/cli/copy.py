import sys
from pathlib import Path

import click
from pydantic import ValidationError

from webarc_dagster.archive.stores.backends import open_store
from webarc_dagster.archive.stores.base import Store
from webarc_dagster.cli.output import counted, json_option, print_json
from webarc_dagster.cli.progress import progress_display
from webarc_dagster.config.settings import ArchiveSettings
from webarc_dagster.errors import UsageError
from webarc_dagster.printable import one_line
from webarc_dagster.recovery.copy import copy_archive
from webarc_dagster.workspace.workspace import STATE_FOLDER, Workspace


@click.command()
@click.argument("locations", nargs=-1, required=True, metavar="[SOURCE] DESTINATION")
@click.option("--endpoint", metavar="URL", help="The S3 server, if it is not the project's.")
@click.option("--source-endpoint", metavar="URL", help="The source's S3 server, if it differs.")
@json_option
@click.pass_obj
def copy(
    root: Path,
    locations: tuple[str, ...],
    endpoint: str | None,
    source_endpoint: str | None,
    as_json: bool,
) -> None:
    """Copy an archive, by default the project's, to another store, and verify the copy.

    SOURCE and DESTINATION are each a folder, git:FOLDER or s3://BUCKET/FOLDER. The source
    is left as it is.
    """
    if len(locations) > 2:
        raise UsageError("name a destination, or a source and a destination")
    workspace = Workspace(root, anywhere=len(locations) == 2)
    source = (
        _store(workspace, locations[0], source_endpoint or endpoint)
        if locations[1:]
        else workspace.store
    )
    with progress_display() as on_progress:
        result = copy_archive(source, _store(workspace, locations[-1], endpoint), on_progress)
    faults = [*result.source_faults, *result.faults]
    if result.source_faults:
        summary = f"{result.source} is damaged, so nothing was copied; run `webarc recover`"
    elif result.faults:
        summary = f"the copy in {result.destination} does not verify; run this again"
    else:
        summary = (
            f"{counted(result.captures, 'capture')} verified in {result.destination} "
            f"({result.written:,} of {counted(result.files, 'file')} written)"
        )
    if as_json:
        print_json(result)
    else:
        click.echo("\n".join(one_line(str(line)) for line in (*faults, summary)))
    sys.exit(bool(faults))


def _store(workspace: Workspace, location: str, endpoint: str | None) -> Store:
    configured = workspace.config.archive
    if location.lower().startswith("s3:"):
        server = {
            "endpoint": endpoint or configured.endpoint,
            "region": None if endpoint else configured.region,
        }
        values = {"backend": "s3", "url": location, **server}
    elif "://" in location or not location.removeprefix("git:"):
        raise UsageError("a place is a folder, git:FOLDER or s3://BUCKET/FOLDER")
    else:
        path = (workspace.root / Path(location.removeprefix("git:")).expanduser()).resolve()
        if configured.backend != "s3" and path == Path(workspace.store.location):
            return workspace.store
        is_git = location.startswith("git:") or (path / ".git").exists()
        values = {"backend": "git" if is_git else "local", "path": str(path)}
    try:
        settings = ArchiveSettings.model_validate(values)
    except ValidationError as error:
        first_error = error.errors()[0]
        raise UsageError(
            f"{first_error['loc'][0]}: {first_error['msg'].removeprefix('Value error, ')}"
        ) from None
    return open_store(settings, workspace.root, workspace.root / STATE_FOLDER)
