"""Adds the examples of docs/extending.md to a copy of the package, and runs them."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import webarc_dagster
from webarc_dagster_tests.support.loopback import Page
from webarc_dagster_tests.support.project import article

GUIDE = (Path(__file__).parents[1] / "docs/extending.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```\w+\n# ([\w/.]+?)(?:, in (\w+))?\n(.*?)```", GUIDE, re.DOTALL)

MATERIALIZE = """
import json, sys
from dagster import DagsterInstance
from webarc_dagster.definitions import asset_key, webarc_definitions
from webarc_dagster.defs.build import build_definitions

words, found = asset_key("web", "words"), []
for build in (build_definitions, webarc_definitions):
    definitions, instance = build(sys.argv[1]), DagsterInstance.ephemeral()
    instance.add_dynamic_partitions("web_targets", ["web:001"])
    definitions.resolve_implicit_global_asset_job_def().execute_in_process(
        instance=instance, partition_key="web:001", asset_selection=[words]
    )
    parents = definitions.resolve_asset_graph().get(words).parent_keys
    found.append([[it.path for it in parents], sorted(instance.get_materialized_partitions(words))])
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """The environment in which Python imports the copy."""
    folder = tmp_path_factory.mktemp("extended")
    package = shutil.copytree(Path(webarc_dagster.__file__).parent, folder / "webarc_dagster")
    assert [bool(table) for _, table, _ in EXAMPLES] == [False, True] * 3
    for name, table, code in EXAMPLES:
        file = package / name
        assert file.exists() == bool(table)
        file.write_text(with_entry(file, table, code) if table else code, encoding="utf-8")
    return {"PYTHONPATH": str(folder)}


def with_entry(file, table, entry):
    source = file.read_text(encoding="utf-8")
    (end,) = (it.end_lineno for it in ast.parse(source).body if ast.unparse(it).startswith(table))
    lines = source.splitlines(keepends=True)
    return "".join([*lines[: end - 1], re.sub(r"(?m)^\+", "", entry), *lines[end - 1 :]])


@pytest.fixture
def python(extended):
    def run(*arguments, status=0):
        command = [sys.executable, "-P", *map(str, arguments)]
        done = subprocess.run(command, env=os.environ | extended, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def webarc(python, workspace):
    return lambda *arguments, **options: python(
        "-m", "webarc_dagster", "-C", workspace.root, *arguments, **options
    )


def test_a_new_stage_is_an_asset_and_is_verified_recovered_and_purged(
    workspace, site, python, webarc
):
    workspace.map(site.serve("/a", article("aardvark")), site.serve("/b", article("buffalo")))
    webarc("fetch")
    name = "derived/web/words/001-source.txt"
    file, count = workspace.data / name, len(webarc("show", "web:001").split())
    assert file.read_text() == f"{count}\n"
    assert json.loads(python("-c", MATERIALIZE, workspace.root)) == (
        [[[["web", "text"]], ["web:001"]]] * 2
    )

    file.write_text("edited\n")
    assert [it["path"] for it in json.loads(webarc("verify", "--json", status=1))] == [name]
    assert "derived/web/words" in webarc("recover", "--apply")
    assert file.read_text() == f"{count}\n"

    shutil.rmtree(workspace.data / "visits")  # Even when the working state has forgotten the file.
    webarc("purge", "web:001", "--yes")
    assert list(workspace.files("derived/web/words")) == ["derived/web/words/002-source.txt"]


def test_a_new_stage_is_filled_in_for_an_archive_that_is_older(workspace, site, webarc):
    workspace.map(site.serve("/a", article("aardvark")))
    workspace.fetch()
    assert "derived/web/words" in webarc("recover", "--apply", "--offline")
    assert list(workspace.files("derived/web/words")) == ["derived/web/words/001-source.txt"]


def test_a_new_reader_takes_over_its_stored_documents_and_no_others(workspace, site, webarc):
    rows = Page("Basic,10\nPro,25\n", content_type="text/csv")
    workspace.map(site.serve("/plans.csv", rows), site.serve("/a", article("aardvark")))
    page_text = workspace.data / workspace.fetch()["web:002"].text_path
    written_at = page_text.stat().st_mtime_ns

    statuses = json.loads(webarc("fetch", "--json"))

    assert [(it["outcome"], it["versions"]) for it in statuses] == [("unchanged", 1)] * 2
    assert webarc("show", "web:001").startswith("# Basic\n\n10\n\n# Pro\n\n25")
    assert [hit["heading"] for hit in json.loads(webarc("search", "25", "--json"))] == ["Pro"]
    assert page_text.stat().st_mtime_ns == written_at


def test_a_new_fetcher_serves_single_reads_and_large_runs(workspace, webarc):
    assert "A sample page for sample://one/page" in webarc("read", "sample://one/page")
    workspace.map(*(f"sample://host/{number}" for number in range(1, 201)))
    assert "200 new" in webarc("fetch")
    assert "sample://host/7" in webarc("show", "web:007")
