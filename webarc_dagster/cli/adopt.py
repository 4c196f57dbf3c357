import io
import sys
from collections.abc import Iterator
from difflib import unified_diff
from pathlib import Path

import click

from webarc_dagster.citations.adopt import Adoption
from webarc_dagster.cli.output import counted, json_option, print_json, print_problems
from webarc_dagster.mapping.user_file import FileEdit
from webarc_dagster.printable import printable
from webarc_dagster.project import Project
from webarc_dagster.urls import redact

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--apply", is_flag=True, help="Write the changes.")
@json_option
@click.pass_obj
def adopt(root: Path, paths: tuple[str, ...], apply: bool, as_json: bool) -> None:
    """Turn the plain links in your documents into tags and entries. Shows a diff first."""
    found = Project(root, anywhere=root.is_dir()).adopt(*paths, apply=apply)
    if as_json:
        entries = [
            {"tag": it.tag, "label": redact(it.label), "url": redact(it.urls[0])}
            for it in found.entries
        ]
        files = [{"file": edit.file, "diff": "".join(_diff(edit))} for edit in found.edits]
        facts = {"applied": apply, "links": found.links, "problems": found.problems}
        print_json({**facts, "entries": entries, "files": files})
    else:
        for line in (line for edit in found.edits for line in _diff(edit)):
            click.echo(click.style(printable(line), fg=_COLOURS.get(line[0])), nl=False)
        print_problems(found.problems, err=True)
        click.echo(_summary(found, apply), err=True)
    sys.exit(bool(found.problems))


def _diff(edit: FileEdit) -> Iterator[str]:
    before, after = ([it.decode() for it in io.BytesIO(data)] for data in (edit.before, edit.after))
    old_name = f"a/{edit.file}" if before else "/dev/null"
    for line in map(redact, unified_diff(before, after, old_name, f"b/{edit.file}")):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _summary(found: Adoption, applied: bool) -> str:
    if not found.edits:
        return "There is no plain link to adopt."
    what = f"{counted(found.links, 'link')}, with {counted(len(found.entries), 'new tag')}"
    if applied:
        return f"Adopted {what}. Next: `webarc fetch`."
    return f"Would adopt {what}. Nothing is written without --apply."
