"""The web index after a fetch of one key."""

import json
import shutil

import pytest

from webarc_dagster_tests.support.mappings import SETTINGS, A
from webarc_dagster_tests.support.project import article


@pytest.fixture
def index(workspace, site):
    workspace.map(A, site.serve("/a", article("One.")), *(f"{A}{n}" for n in range(10)))
    workspace.project.fetch("web:2")
    site.serve("/a", article("Two."))
    return workspace.root / SETTINGS.index


def test_a_fetch_of_one_key_repairs_an_index_that_a_merge_has_broken(workspace, index):
    workspace.project.fetch("web:2")
    written = index.read_bytes()
    assert json.loads(written)["web:002"]["changed_at"]
    index.write_bytes(written.replace(b'\n  "web:009"', b'\n<<<<<<< ours\n  "web:009"'))
    workspace.project.fetch("web:2")
    assert index.read_bytes() == written


def test_a_fetch_into_an_empty_archive_keeps_the_date_of_the_last_change(workspace, index):
    workspace.project.fetch("web:2")
    changed_at = json.loads(index.read_bytes())["web:002"]["changed_at"]
    shutil.rmtree(workspace.data)
    workspace.project.fetch("web:2")
    assert json.loads(index.read_bytes())["web:002"]["changed_at"] == changed_at
