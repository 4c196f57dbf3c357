import sys
from pathlib import Path

import click

from webarc_dagster.cli.output import counted, json_option, print_json
from webarc_dagster.printable import one_line
from webarc_dagster.project import Project


@click.command()
@json_option
@click.pass_obj
def verify(root: Path, as_json: bool) -> None:
    """Rehash the archive, and name each missing, altered or truncated file."""
    result = Project(root).verify()
    summary = (
        f"{counted(result.captures, 'capture')} ({result.size:,} bytes) in {result.location}: "
    )
    if not result.faults and not result.captures:
        summary += "nothing to verify"
    elif not result.faults:
        summary += "no faults"
    elif all(fault.part == "view" for fault in result.faults):
        summary += f"{counted(len(result.faults), 'fault')}, only in views; "
        summary += "`webarc recover --apply` rebuilds them"
    else:
        summary += f"{counted(len(result.faults), 'fault')}; `webarc recover` says what can be done"
    if as_json:
        print_json(result.faults)
    elif result.faults:
        click.echo("\n".join(one_line(str(fault)) for fault in result.faults))
    click.echo(one_line(summary), err=as_json)
    sys.exit(bool(result.faults))
