"""`format-1/` was written by the first release. Never make it again: every release must open it."""

import shutil
from pathlib import Path

import pytest

from webarc_dagster_tests.support.project import article


@pytest.mark.parametrize("left_out", [(), ("visits",)])
def test_an_archive_of_format_1_can_be_read_and_added_to(workspace, site, left_out):
    fixture = Path(__file__).with_name("format-1")
    shutil.copytree(fixture, workspace.data, ignore=shutil.ignore_patterns(*left_out))
    workspace.map(site.serve("/a", article("All about the caribou.")))
    assert workspace.json("verify") == []
    project = workspace.project
    assert "aardvark" in project.text("web:001", 1)
    assert project.raw("web:002") == b"Line one\r\nLine two, about the emu\r\n"
    assert [version.fields for version in project.history("watch:price")] == [
        {"price": price} for price in ("10", "12")
    ]
    assert project.archive.quarantined("web:003").reason == "challenge"
    assert project.archive.visit("web:004").outcome == "gone"
    assert project.archive.current("web:005") is None
    assert [hit.key for hit in project.search("buffalo")] == ["web:001"]
    row = workspace.fetch("web:001")["web:001"]
    assert (row.outcome, row.versions) == ("changed", 3)
