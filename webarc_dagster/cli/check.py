import os
import sys
from pathlib import Path

import click

from webarc_dagster.cli.output import counted, json_option, print_json, print_problems
from webarc_dagster.model import Problem
from webarc_dagster.printable import one_line
from webarc_dagster.project import Project

_MESSAGE_ESCAPES = {ord(mark): f"%{ord(mark):02X}" for mark in "%\r\n"}
_PROPERTY_ESCAPES = {ord(mark): f"%{ord(mark):02X}" for mark in "%\r\n:,"}


@click.command()
@click.option("--sources", is_flag=True, help="Also check each citation against its source.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "github"]),
    default="text",
    help="github: annotations for GitHub Actions.",
)
@json_option
@click.pass_obj
def check(root: Path, sources: bool, form: str, as_json: bool) -> None:
    """Check, offline, that the mapping and the citations agree."""
    if as_json and form != "text":
        raise click.UsageError("give --json or --format, not both")
    project = Project(root)
    problems, notes = _audit(project) if sources else (project.check(), [])
    if as_json:
        print_json(problems)
    elif form == "github":
        for problem in problems:
            click.echo(_annotation(problem, project.root))
    else:
        print_problems(problems)
    for note in notes:
        notice = f"::notice title=webarc::{note.translate(_MESSAGE_ESCAPES)}"
        click.echo(notice if form == "github" else note, err=form == "text")
    if problems and not as_json:
        click.echo(counted(len(problems), "problem"), err=True)
    elif not as_json:
        success = "The mapping and the citations agree"
        click.echo(f"{success}, and no source was found at fault." if sources else f"{success}.")
    sys.exit(bool(problems))


def _audit(project: Project) -> tuple[list[Problem], list[str]]:
    from webarc_dagster.citations.check_sources import check_sources, skip_unreachable_archive

    failure = skip_unreachable_archive(project)
    audit = check_sources(project)
    notes = [f"Not checked: {it.what} ({it.count:,}), as {it.why}." for it in audit.unchecked]
    if audit.without_copy:
        notes.append(
            f"Only the web index was available for {counted(audit.without_copy, 'source')}: "
            "quotations and anchors are not checked without the archive."
        )
    if failure:
        notes.append(one_line(failure))
    problems = project.check() + audit.problems
    return sorted(problems, key=lambda problem: (problem.file, problem.line)), notes


def _annotation(problem: Problem, root: Path) -> str:
    """GitHub needs a path from the checkout's root, and the project may be in a subfolder."""
    checkout = Path(os.environ.get("GITHUB_WORKSPACE") or root).resolve()
    path = root / problem.file
    file = path.relative_to(checkout).as_posix() if path.is_relative_to(checkout) else problem.file
    location = f"file={file.translate(_PROPERTY_ESCAPES)},line={problem.line}"
    message = one_line(problem.message).translate(_MESSAGE_ESCAPES)
    return f"::error {location},title=webarc {problem.code}::{message}"
