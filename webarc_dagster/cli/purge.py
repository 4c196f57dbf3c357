from pathlib import Path

import click

from webarc_dagster.cli.output import counted, json_option, print_json
from webarc_dagster.errors import UsageError
from webarc_dagster.printable import one_line
from webarc_dagster.project import Project
from webarc_dagster.recovery.purge import PurgeResult, preview_purge


@click.command()
@click.argument("key")
@click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
@click.option("--reason", metavar="TEXT", help="Why, for the journal.")
@json_option
@click.pass_obj
def purge(root: Path, key: str, yes: bool, reason: str | None, as_json: bool) -> None:
    """Delete every version of a target, and everything derived from them."""
    project = Project(root)
    if not yes:
        _confirm(preview_purge(project, key))
    result = project.purge(key, reason=reason)
    if as_json:
        print_json(result)
        return
    click.echo(f"Purged {_describe(result)}. The journal keeps its URL, label, times and outcomes.")
    click.echo("Out of webarc's reach:")
    for location in result.out_of_reach:
        click.echo(f"  {one_line(location)}")
    if result.is_listed:
        click.echo(one_line(f"{result.key} is still listed, so the next fetch captures it again."))


def _confirm(planned: PurgeResult) -> None:
    try:
        click.confirm(f"Delete {_describe(planned)}, for good?", abort=True, err=True)
    except click.Abort:
        raise UsageError("nothing was purged; answer y, or add --yes") from None


def _describe(result: PurgeResult) -> str:
    files = counted(len(result.files), "file")
    return one_line(f"{counted(result.versions, 'version')} of {result.key} ({files} in all)")
