import sys
from pathlib import Path

import click

from webarc_dagster.cli.fetch import check_instance, run_jobs
from webarc_dagster.cli.output import json_option, print_json
from webarc_dagster.project import Project
from webarc_dagster.runs.plan import Plan


@click.command()
@click.argument("key")
@json_option
@click.pass_obj
def accept(root: Path, key: str, as_json: bool) -> None:
    """Make a target's quarantined capture its current version."""
    project = Project(root)
    ((source, keys),) = project.catalog.select([project.catalog.known_key(key)]).items()
    check_instance(project)
    version = project.accept(key)
    problems = run_jobs(project, [Plan(source, keys, offline=True)])[1].problems
    if as_json:
        print_json(project.status(version.key))
    else:
        click.echo(f"{version.key} accepted as {version.outcome}: {version.path}")
    sys.exit(bool(problems))
