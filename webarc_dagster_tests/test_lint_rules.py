"""The lint rules refuse what the architecture forbids."""

import os
import pkgutil
import shutil
import subprocess
import sys
from pathlib import Path

import dagster
import pytest

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent


def banned_lines(path, code):
    command = [BIN / "ruff", "check", "--no-cache", "--output-format", "concise"]
    command += ["--stdin-filename", f"webarc_dagster/{path}"]
    found = subprocess.run(command, cwd=ROOT, input=code, capture_output=True, text=True).stdout
    return found.count("TID251")


@pytest.mark.parametrize(
    ("path", "is_allowed"),
    [("defs/graph.py", False), ("defs/compat/new.py", True), ("defs/celery_launcher.py", True)],
)
def test_every_private_module_of_dagster_is_confined(path, is_allowed):
    modules = (module.name for module in pkgutil.iter_modules(dagster.__path__))
    private = [name for name in modules if name.startswith("_") and not name.startswith("__")]
    code = "".join(f"from dagster.{name} import something\n" for name in private)
    assert private and banned_lines(path, code) == (0 if is_allowed else len(private))


def test_imports_that_break_the_layers_or_add_an_http_client_are_refused(tmp_path):
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    package = shutil.copytree(ROOT / "webarc_dagster", tmp_path / "webarc_dagster")
    forbidden = ("webarc_dagster.runs.plan", "webarc_dagster.net.client", "dagster", "sqlite3")
    forbidden += ("httpx", "urllib3", "requests", "apprise")
    (package / "search/stray.py").write_text("".join(f"import {name}\n" for name in forbidden))
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "COLUMNS": "200"}
    command = [BIN / "lint-imports", "--no-cache"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert [it for it in forbidden if f"search.stray -> {it} " not in done.stdout] == []
    assert banned_lines("search/stray.py", "import http.client\nimport urllib.request\n") == 2
