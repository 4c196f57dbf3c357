from dataclasses import fields
from pathlib import Path

import click

from webarc_dagster.cli.diff import format_word_diff
from webarc_dagster.cli.output import json_option, outcome_text, print_json
from webarc_dagster.clock import short_time
from webarc_dagster.model import Json
from webarc_dagster.pipeline.changes import Change
from webarc_dagster.pipeline.diff import unified
from webarc_dagster.printable import one_line
from webarc_dagster.project import Project

_MAX_HUNKS = 5


@click.command()
@click.argument("names", nargs=-1, metavar="[KEY or SOURCE]...")
@click.option("--since", metavar="DATE", help="A date, a time, or an age such as 7d.")
@click.option("--all", "minor", is_flag=True, help="Also minor versions.")
@json_option
@click.pass_obj
def changes(
    root: Path, names: tuple[str, ...], since: str | None, minor: bool, as_json: bool
) -> None:
    """List changes and dead sources, with the lines that cite them."""
    found = Project(root).changes(*names, since=since, minor=minor)
    if as_json:
        print_json(list(map(_record, found)))
    elif found:
        click.echo("\n".join(map(format_change, found)), nl=False)
    else:
        click.echo("No changes.", err=True)


def _record(change: Change) -> Json:
    record = {field.name: getattr(change, field.name) for field in fields(change)}
    return {**record, "diff": unified(change.diff)}


def format_change(change: Change) -> str:
    outcome = f"{outcome_text(change.outcome, change.reason)} {short_time(change.at)} UTC"
    lines = [click.style(one_line(f"{change.key} {outcome}  {change.label}"), bold=True)]
    lines += [f"  {one_line(change.url)}"]
    lines += [
        f"  cited by {one_line(citation.file)}:{citation.line}" for citation in change.cited_by
    ]
    text = "\n".join(lines) + "\n" + format_word_diff(change.diff[:_MAX_HUNKS])
    if change.version and len(change.diff) > _MAX_HUNKS:
        text += f"… `webarc diff {change.key} {change.version - 1} {change.version}` shows all\n"
    return text
