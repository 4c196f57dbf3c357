import json
import subprocess

import pytest

from webarc_dagster.serve.report.folder import MANIFEST, ReportFolder
from webarc_dagster_tests.serve.report.helpers import report, texts

URLS = "http://127.0.0.1:9/a", "http://127.0.0.1:9/b"  # Never fetched.


def test_an_empty_project_says_what_to_do_and_no_report_reaches_git(workspace):
    subprocess.run(["git", "init", "-q", workspace.root], check=True)
    printed = workspace.run("report").stdout
    report(workspace, "--out", str(workspace.root / "site"))
    assert printed == f"{workspace.root}/.webarc/report/index.html\n"
    assert texts(workspace.root / "site/index.html", ".empty h2") == ["No sources yet"]
    assert texts(workspace.root / "site/changes.html", ".empty h2") == ["Nothing has changed"]
    seen = subprocess.check_output(["git", "status", "--porcelain"], cwd=workspace.root, text=True)
    assert seen.split() == ["??", "docs/", "??", "webarc.toml"]


@pytest.mark.parametrize("out", ["docs", ".", "data", "data/versions/x", "webarc.toml/x"])
def test_a_folder_that_is_someone_elses_is_refused_untouched(workspace, out):
    before = sorted(workspace.root.rglob("*"))
    result = workspace.run("report", "--out", str(workspace.root / out), status=2)
    assert str(workspace.root) in result.stderr
    assert sorted(workspace.root.rglob("*")) == before


def test_a_vanished_target_loses_its_page_and_a_users_file_stays(workspace):
    workspace.map(*URLS)
    pages = report(workspace) / "sources/web"
    (pages / "mine.html").write_text("mine")
    workspace.map(URLS[0])
    report(workspace)
    assert sorted(it.name for it in pages.iterdir()) == ["001.html", "mine.html"]

    (pages / "002.html").write_text("also mine")
    workspace.map(*URLS)
    assert "002.html" in workspace.run("report", status=2).stderr
    assert (pages / "002.html").read_text() == "also mine"


def test_neither_a_link_nor_a_manifest_leads_out_of_the_folder(workspace, tmp_path):
    workspace.map(URLS[0])
    folder, users_file = report(workspace), tmp_path / "elsewhere/001.html"
    users_file.parent.mkdir()
    users_file.write_text("precious")
    (folder / "sources/web/001.html").unlink()
    (folder / "sources/web/001.html").symlink_to(users_file)
    manifest = json.loads((folder / MANIFEST).read_text())
    manifest["files"] |= {str(users_file): None, "../../../elsewhere/001.html": None}
    (folder / MANIFEST).write_text(json.dumps(manifest))
    report(workspace)
    (folder / "sources/web").rename(folder / "sources/moved")
    (folder / "sources/web").symlink_to(users_file.parent)
    workspace.run("report", status=2)
    assert users_file.read_text() == "precious"


def test_a_report_that_was_interrupted_is_finished_by_the_next(workspace, tmp_path):
    interrupted = ReportFolder(tmp_path / "site", ["index.html", "sources/web/009.html"])
    interrupted.write("index.html", b"<!doct")
    interrupted.write("sources/web/009.html", b"<!doct")
    workspace.map(URLS[0])
    folder = report(workspace, "--out", str(tmp_path / "site"))
    assert [it.name for it in (folder / "sources/web").iterdir()] == ["001.html"]
    assert texts(folder / "index.html", ".rows code") == ["web:001"]
