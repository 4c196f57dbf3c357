import sys
from collections import Counter
from pathlib import Path

import click

from webarc_dagster.cli.output import json_option, print_json
from webarc_dagster.printable import one_line
from webarc_dagster.project import Project
from webarc_dagster.recovery.recover import WAYBACK

_HEADINGS = {"planned": "to do", "done": "done", "unresolved": "unresolved"}


@click.command()
@click.option(
    "--apply", is_flag=True, help="Make the repairs. Without it, nothing is written or fetched."
)
@click.option("--offline", is_flag=True, help="Do not try the live page for a damaged version.")
@click.option(
    "--wayback", is_flag=True, help="Query a web archive for dead pages that were never captured."
)
@click.option(
    "--memento",
    "timemaps",
    metavar="URL",
    help=f"Query this Memento archive: the prefix of its TimeMaps, like {WAYBACK}",
)
@click.option("--write-off", is_flag=True, help="Record versions that cannot be restored as lost.")
@json_option
@click.pass_obj
def recover(
    root: Path,
    apply: bool,
    offline: bool,
    wayback: bool,
    timemaps: str | None,
    write_off: bool,
    as_json: bool,
) -> None:
    """Restore damaged files and lost entries, and rebuild the views."""
    if timemaps is None and wayback:
        timemaps = WAYBACK
    actions = Project(root).recover(
        apply=apply, offline=offline, timemaps=timemaps, write_off=write_off
    )
    counts = Counter[str](action.state for action in actions)
    if as_json:
        print_json(actions)
    else:
        for action in actions:
            click.echo(one_line(f"{action.subject}: {action.problem}"))
            click.echo(f"  {_HEADINGS[action.state]}: {one_line(action.remedy)}")
        tally = ", ".join(f"{counts[it]:,} {word}" for it, word in _HEADINGS.items() if counts[it])
        hint = "" if apply else ". Nothing was changed; add --apply to act."
        click.echo(tally + hint if actions else "Nothing to recover.")
    sys.exit(bool(counts["unresolved"]))
