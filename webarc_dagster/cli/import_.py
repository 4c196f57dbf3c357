from pathlib import Path

import click

from webarc_dagster.cli.output import json_option, print_json
from webarc_dagster.printable import one_line
from webarc_dagster.project import Project
from webarc_dagster.recovery.import_copy import import_copy


@click.command("import")
@click.argument("key")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--at", metavar="DATE", help="When the copy was saved, if not today.")
@click.option("--force", is_flag=True, help="Import it even if it looks like a block page.")
@json_option
@click.pass_obj
def import_(root: Path, key: str, file: Path, at: str | None, force: bool, as_json: bool) -> None:
    """Store a copy saved by hand as a target's current version, marked as imported."""
    project = Project(root)
    result = import_copy(project, key, file, at=at, force=force)
    version = result.version
    if result.warning:
        click.echo(one_line(f"warning: {result.warning}"), err=True)
    if as_json:
        print_json(project.status(version.key))
    elif result.is_new:
        click.echo(one_line(f"{version.key} imported as {version.outcome}: {version.path}"))
    else:
        click.echo(one_line(f"{version.key} has these bytes already: {version.path}"))
