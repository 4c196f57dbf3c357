import keyword
import re
from pathlib import Path
from string import Template

import click

from webarc_dagster.cli.output import json_option, print_json
from webarc_dagster.errors import UsageError

_ADAPTER = Template("""\
from collections.abc import Iterator

from webarc_dagster.sources.adapter import Adapter, Item, Options, Web, key_for


class ${Class}Options(Options):
    url: str


class ${Class}(Adapter[${Class}Options]):
    def discover(self, web: Web) -> Iterator[Item]:
        page = web.get(self.options.url)
        for link in page.html.css("li a[href]"):
            url = page.link(link.attrs.sget("href"))
            yield Item(key=key_for(url), url=url, title=link.text())
""")

_TEST = Template("""\
from webarc_dagster.sources.testing import SavedWeb

from . import ${Class}, ${Class}Options

URL = "https://example.org/reports/"
PAGE = '<ul><li><a href="2026.pdf">Annual report</a></li></ul>'


def test_every_report_is_listed():
    items = list(${Class}(${Class}Options(url=URL)).discover(SavedWeb({URL: PAGE})))
    assert [(item.url, item.title) for item in items] == [(URL + "2026.pdf", "Annual report")]
""")

_TABLE = Template("""\
[[source]]
name = "${name}"
adapter = "webarc_sources.${name}:${Class}"
options = { url = "https://example.org/reports/" }
""")


@click.command()
@click.argument("name")
@json_option
@click.pass_obj
def new_adapter(root: Path, name: str, as_json: bool) -> None:
    """Scaffold an adapter and its test in webarc_sources/NAME/."""
    name = name.lower().replace("-", "_")
    substitutions = {"name": name, "Class": name.title().replace("_", "") + "Source"}
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name) or keyword.iskeyword(name):
        raise UsageError(f"{name!r} cannot name a Python package; use letters, digits and _")
    folder = Path("webarc_sources", name)
    files = {folder / "__init__.py": _ADAPTER, folder / f"test_{name}.py": _TEST}
    try:
        (root / folder).mkdir(parents=True)
        (root / folder.parent / "__init__.py").touch()
        for path, template in files.items():
            (root / path).write_text(template.substitute(substitutions), encoding="utf-8")
    except OSError as error:
        raise UsageError(f"cannot create {folder}: {error.strerror}") from error
    table = _TABLE.substitute(substitutions)
    if as_json:
        print_json({"created": [path.as_posix() for path in files], "config": table})
        return
    click.echo("".join(f"Created {path}\n" for path in files))
    click.echo(f"Add this to webarc.toml, then try it with `webarc preview {name}`:\n\n{table}")
