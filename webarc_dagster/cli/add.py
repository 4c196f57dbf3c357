import sys
from pathlib import Path

import click

from webarc_dagster.citations.add import add as add_entry
from webarc_dagster.citations.editing import editing
from webarc_dagster.cli.fetch import check_instance, run_jobs
from webarc_dagster.cli.output import json_option, print_json
from webarc_dagster.cli.status import remark
from webarc_dagster.model import WEB
from webarc_dagster.printable import one_line
from webarc_dagster.project import Project
from webarc_dagster.runs.plan import Plan


@click.command()
@click.argument("url")
@click.option("--label", metavar="TEXT", help="Instead of the page's title.")
@click.option("--no-fetch", "offline", is_flag=True, help="Only edit the mapping.")
@json_option
@click.pass_obj
def add(root: Path, url: str, label: str | None, offline: bool, as_json: bool) -> None:
    """Give a URL the next free tag, fetch it, and print the tag."""
    project = Project(root)
    if not offline:
        check_instance(project)
    added = add_entry(project, url, label=label, offline=offline)
    verb = "Added to" if added.is_new else "Already in"
    click.echo(one_line(f"{verb} {project.config.mapping.file}: {added.label}"), err=True)
    problems: dict[str, str] = {}
    if added.is_new and not offline:
        # A run lists the mapping into the web index, so no other entry may arrive meanwhile.
        with editing(project):
            problems = run_jobs(project, [Plan(WEB, [added.key])])[1].problems
    (status,) = project.status(added.key)
    if as_json:
        details = {
            name: getattr(status, name) for name in ("key", "label", "url", "outcome", "reason")
        }
        print_json({"tag": added.key, **details, "added": added.is_new})
    else:
        click.echo(added.key)
    if message := remark(status) or problems.get(added.key):
        click.echo(one_line(message), err=True)
    sys.exit(bool(problems))
