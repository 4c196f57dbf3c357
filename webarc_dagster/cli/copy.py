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
@click.argument("places", nargs=-1, required=True, metavar="[SOURCE] DESTINATION")
@click.option("--endpoint", metavar="URL", help="The S3 server, if it is not the project's.")
@click.option("--source-endpoint", metavar="URL", help="The source's S3 server, if it differs.")
@json_option
@click.pass_obj
def copy(
    root: Path,
    places: tuple[str, ...],
    endpoint: str | None,
    source_endpoint: str | None,
    as_json: bool,
) -> None:
    """Copy an archive, by default the project's, to another store, and verify the copy.

    A place is a folder, git:FOLDER or s3://BUCKET/FOLDER. The source is left as it is.
    """
    if len(places) > 2:
        raise UsageError("name a destination, or a source and a destination")
    workspace = Workspace(root, anywhere=len(places) == 2)
    source = (
        _store(workspace, places[0], source_endpoint or endpoint) if places[1:] else workspace.store
    )
    with progress_display() as show:
        done = copy_archive(source, _store(workspace, places[-1], endpoint), show)
    faults = [*done.source_faults, *done.faults]
    if done.source_faults:
        summary = f"{done.source} is damaged, so nothing was copied; run `webarc recover`"
    elif done.faults:
        summary = f"the copy in {done.destination} is not sound; run this again"
    else:
        summary = (
            f"{counted(done.captures, 'capture')} verified in {done.destination} "
            f"({done.written:,} of {counted(done.files, 'file')} written)"
        )
    if as_json:
        print_json(done)
    else:
        click.echo("\n".join(one_line(str(line)) for line in (*faults, summary)))
    sys.exit(bool(faults))


def _store(workspace: Workspace, place: str, endpoint: str | None) -> Store:
    own = workspace.config.archive
    if place.lower().startswith("s3:"):
        server = {"endpoint": endpoint or own.endpoint, "region": None if endpoint else own.region}
        given = {"backend": "s3", "url": place, **server}
    elif "://" in place or not place.removeprefix("git:"):
        raise UsageError("a place is a folder, git:FOLDER or s3://BUCKET/FOLDER")
    else:
        path = (workspace.root / Path(place.removeprefix("git:")).expanduser()).resolve()
        if own.backend != "s3" and path == Path(workspace.store.location):
            return workspace.store
        is_git = place.startswith("git:") or (path / ".git").exists()
        given = {"backend": "git" if is_git else "local", "path": str(path)}
    try:
        settings = ArchiveSettings.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        raise UsageError(
            f"{fault['loc'][0]}: {fault['msg'].removeprefix('Value error, ')}"
        ) from None
    return open_store(settings, workspace.root, workspace.root / STATE_FOLDER)
