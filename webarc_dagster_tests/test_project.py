"""What the Python API makes of its arguments."""

import pytest

from webarc_dagster.errors import UsageError
from webarc_dagster_tests.support.project import article


@pytest.fixture(autouse=True)
def _one_page(workspace, site):
    workspace.map(site.serve("/a", article("aardvark")))


@pytest.mark.parametrize("stages", [["fetch"], "fetch", ["raw", "extract"], "raw,text", "", []])
def test_a_stage_that_does_not_exist_is_an_error_and_nothing_is_done(workspace, site, stages):
    with pytest.raises(UsageError, match="use raw, text, chunks, index"):
        workspace.project.fetch(stages=stages)
    assert site.requests == []


@pytest.mark.parametrize("stages", ["raw", ["raw"], {"RAW"}, iter(["raw"])])
def test_one_stage_may_be_named_alone(workspace, stages):
    status = workspace.fetch(stages=stages)["web:001"]
    assert (status.outcome, bool(status.raw_path), status.text_path) == ("new", True, None)


def test_one_source_or_table_may_be_named_alone(workspace, tmp_path):
    workspace.fetch()
    assert [hit.key for hit in workspace.project.search("aardvark", within="web")] == ["web:001"]
    exported = workspace.project.export(tmp_path / "out", format="csv", tables="chunks")
    assert [it.table for it in exported] == ["chunks"]
