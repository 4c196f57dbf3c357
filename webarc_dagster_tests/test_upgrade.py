"""What an earlier release made is carried on. That release's code comes from Git's history."""

import json
import os
import subprocess
import tarfile
from io import BytesIO
from pathlib import Path

import pytest

from webarc_dagster.defs.instance import open_instance
from webarc_dagster.defs.names import asset_key
from webarc_dagster_tests.parsers.test_pdf import pdf
from webarc_dagster_tests.support.loopback import Page
from webarc_dagster_tests.support.project import article

RELEASES = ["5f60839"]


@pytest.fixture(params=RELEASES)
def release(request, tmp_path):
    """The environment in which Python imports that release."""
    command = ["git", "archive", request.param, "webarc_dagster"]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True)
    if done.returncode:
        pytest.skip(f"this checkout lacks commit {request.param}")
    with tarfile.open(fileobj=BytesIO(done.stdout)) as archive:
        archive.extractall(tmp_path / "release", filter="data")
    return os.environ | {"PYTHONPATH": str(tmp_path / "release")}


def test_an_upgrade_reports_no_change_and_stores_no_version(workspace, shop, site, release):
    shop.watch('store_as = ["note", "fact"]')
    workspace.map(
        site.serve("/a", article("aardvark")),
        site.serve("/b.pdf", Page(pdf(["buffalo"]), content_type="application/pdf")),
        site.serve("/c.md", Page("# Camel\n\nIt has humps.", content_type="text/markdown")),
        site.serve("/d.bin", Page(b"\0\1\2", content_type="application/octet-stream")),
    )
    assert workspace.start("fetch", env=release, cwd=workspace.root).wait() == 0
    assert "defs.event_log" in (workspace.root / ".webarc/dagster/dagster.yaml").read_text()
    stored = workspace.files("versions", "journal")
    site.serve("/a", article("aardvark", head="<!-- other bytes, so that it is parsed -->"))

    statuses = workspace.json("fetch")

    assert [status["outcome"] for status in statuses] == ["unchanged"] * 5
    assert workspace.files("versions", "journal") == stored
    assert workspace.json("changes") == workspace.json("verify") == []
    web_index = json.loads((workspace.root / "sources/web-index.json").read_text())
    assert [entry["changed_at"] for entry in web_index.values()] == [None] * 4
    assert [hit.key for hit in workspace.project.search("buffalo")] == ["web:002"]
    with open_instance(workspace.project) as instance:
        assert len(instance.get_runs()) == 4
        assert len(instance.fetch_materializations(asset_key("web", "raw"), 99).records) == 4
