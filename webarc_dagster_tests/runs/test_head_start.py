"""A large fetch may send its requests while Dagster loads, but never if it will then be refused."""

import pytest

from webarc_dagster.cli.fetch import run_jobs
from webarc_dagster.errors import ConfigError
from webarc_dagster.runs.head_start import head_start
from webarc_dagster.runs.plan import Plan
from webarc_dagster.tuning import Tuning
from webarc_dagster_tests.support.live_ui import wait_for
from webarc_dagster_tests.support.project import article

PLANS = [Plan("web")]


@pytest.fixture(autouse=True)
def _one_page_is_large(workspace, site):
    workspace.tuning = Tuning(min_targets_for_download_process=1)
    workspace.map(site.serve("/a", article("aardvark")))


def has_head_start(workspace):
    with head_start(workspace.project, PLANS, "a-run") as started:
        return started.run is not None


def test_requests_go_out_early_in_a_new_project_and_after_a_good_run(workspace, site):
    with head_start(workspace.project, PLANS, "a-run"):
        wait_for(lambda: "/a" in site.paths)
    run_jobs(workspace.project, PLANS)
    assert has_head_start(workspace)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("home", "a file"),
        ("home/dagster.yaml", "run_storage: ["),
        ("home/dagster.yaml", "compute_logs: {module: absent, class: Logs}"),
    ],
)
def test_the_command_sends_nothing_when_dagster_home_is_broken(
    workspace, site, monkeypatch, name, content
):
    workspace.map(*(site.url(f"/{number}") for number in range(200)))
    workspace.write(name, content)
    monkeypatch.setenv("DAGSTER_HOME", str(workspace.root / "home"))
    assert workspace.start("fetch").wait() == 2
    assert site.requests == []


def test_add_and_accept_change_nothing_when_dagster_home_is_broken(workspace, site, monkeypatch):
    workspace.fetch()
    site.serve("/a", "<title>404 Not Found</title><h1>404 Not Found</h1>")
    workspace.fetch()
    assert workspace.files("quarantine")
    site.requests.clear()
    stored = workspace.files("versions", "journal")
    workspace.write("home", "a file")
    monkeypatch.setenv("DAGSTER_HOME", str(workspace.root / "home"))
    workspace.run("add", site.serve("/b", article("badger")), status=2)
    workspace.run("accept", "web:1", status=2)
    assert site.requests == []
    assert [row.key for row in workspace.project.status()] == ["web:001"]
    assert workspace.files("versions", "journal") == stored


@pytest.mark.parametrize("name", ["history/runs.db", "history/event_log.db"])
def test_nothing_is_sent_when_the_projects_own_instance_is_damaged(workspace, site, name):
    run_jobs(workspace.project, PLANS)
    site.requests.clear()
    workspace.write(f".webarc/dagster/{name}", "not a database" * 100)
    assert not has_head_start(workspace)
    with pytest.raises(ConfigError, match="delete it to start afresh"):
        run_jobs(workspace.project, PLANS)
    assert site.requests == []


def test_a_worker_whose_archive_will_be_refused_gets_no_head_start(workspace, monkeypatch):
    monkeypatch.setenv("WEBARC_WORKER", "1")
    assert not has_head_start(workspace)


def test_a_users_own_instance_uses_the_process_that_was_started_early(
    workspace, monkeypatch, started_processes
):
    monkeypatch.setenv("DAGSTER_HOME", str(workspace.root / "home"))
    run_jobs(workspace.project, PLANS)
    assert workspace.project.status()[0].outcome == "new"
    assert sum("downloader" in " ".join(it.args) for it in started_processes) == 1
