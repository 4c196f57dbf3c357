import pytest
from dagster import DagsterRunStatus, build_sensor_context
from dagster._core.remote_origin import (
    RegisteredCodeLocationOrigin,
    RemoteJobOrigin,
    RemoteRepositoryOrigin,
)
from dagster._core.test_utils import create_run_for_test, instance_for_test
from dagster._daemon.auto_run_reexecution.auto_run_reexecution import should_retry

from webarc_dagster.defs.build import build_definitions
from webarc_dagster.defs.liveness import fail_runs, live_runs
from webarc_dagster.defs.shards import request_shards, shard_sensor
from webarc_dagster_tests.support.loopback import Page
from webarc_dagster_tests.support.project import article

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
REMOTE_LAUNCHER = {
    "run_launcher": {"module": "dagster._core.test_utils", "class": "MockedRunLauncher"}
}


@pytest.fixture
def instance():
    with instance_for_test(REMOTE_LAUNCHER) as instance:
        yield instance


@pytest.fixture
def job(workspace):
    return build_definitions(workspace.root).resolve_job_def("fetch_web")


def create_split_run(instance, count, status=DagsterRunStatus.SUCCESS, **more):
    run = create_run_for_test(instance, "fetch_web", status=status, **more)
    request_shards(instance, run, count)
    return instance.get_run_by_id(run.run_id)


def tick(instance, job):
    return list(shard_sensor({"web": job})(build_sensor_context(instance)))


def launch(instance, request):
    tags = {**request.tags, "dagster/run_key": request.run_key}
    create_run_for_test(instance, "fetch_web", tags=tags, status=DagsterRunStatus.SUCCESS)


def test_each_shard_is_launched_once_and_until_then_the_job_counts_as_running(
    instance, job, workspace
):
    config = {"ops": {"select": {"config": {"due": True}}}}
    parent = create_split_run(instance, 3, run_config=config, tags={"webarc/schedule": "daily"})
    first, *rest = tick(instance, job)
    assert first.run_config == {"ops": {"select": {"config": {"due": True, "shard": "1/3"}}}}
    assert first.tags["webarc/schedule"] == "daily"
    launch(instance, first)  # The daemon stops here.
    assert [it.run_key for it in tick(instance, job)] == [it.run_key for it in rest]
    assert live_runs(instance, workspace.project, "fetch_web") == [parent]
    for request in rest:
        launch(instance, request)
    assert tick(instance, job) == []
    assert live_runs(instance, workspace.project, "fetch_web") == []


def test_a_run_that_is_killed_after_requesting_shards_leaves_them_to_its_retry(instance, job):
    killed = create_split_run(instance, 2, DagsterRunStatus.FAILURE)
    create_split_run(instance, 1, tags=killed.tags)
    assert tick(instance, job) == []
    retry = create_split_run(instance, 2, tags=killed.tags)
    assert [it.tags["webarc/shard_of"] for it in tick(instance, job)] == [retry.run_id] * 2


def test_a_killed_run_is_retried_even_if_the_daemon_reads_its_failure_at_once(monkeypatch):
    with instance_for_test({"run_retries": {"enabled": True, "max_retries": 1}}) as instance:
        run_id = create_run_for_test(instance, status=DagsterRunStatus.STARTED).run_id
        store_event, decisions = instance.event_log_storage.store_event, []

        def store_and_decide(event):
            store_event(event)
            decisions.append(should_retry(instance.get_run_by_id(run_id), instance))

        monkeypatch.setattr(instance.event_log_storage, "store_event", store_and_decide)
        fail_runs(instance, [run_id])
        assert decisions == [True]
        assert instance.get_run_by_id(run_id).is_complete_and_waiting_to_retry


def test_shards_together_request_each_page_once(workspace, make_site, instance, job):
    sites = [make_site(f"127.0.0.{number}") for number in (1, 4)]
    workspace.map(*(site.serve("/page", Page(article("Text."))) for site in sites))
    for number in (1, 2):
        config = {"ops": {"select": {"config": {"shard": f"{number}/2"}}}}
        job.execute_in_process(QUIET | config, instance)
        assert sum(row.versions for row in workspace.project.status()) == number


def failure_of_a_launched_run(instance, job, monkeypatch):
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("webarc"), "__repository__")
    origin = RemoteJobOrigin(repository, job.name)
    monkeypatch.setattr("dagster.DagsterRun.remote_job_origin", origin)
    result = job.execute_in_process(QUIET, instance, raise_on_error=False)
    return result.failure_data_for_node("select").error.cause.message


def test_a_worker_without_shared_pacing_sends_no_request(
    workspace, site, instance, job, monkeypatch
):
    workspace.map(site.serve("/page", Page(article("Text."))))
    monkeypatch.delenv("WEBARC_STATE_DIR")
    assert "set WEBARC_POSTGRES_URL" in failure_of_a_launched_run(instance, job, monkeypatch)
    assert not site.requests


def test_a_worker_stores_nothing_on_a_disk_that_is_not_kept(workspace, instance, job, monkeypatch):
    monkeypatch.setenv("WEBARC_WORKER", "1")
    assert 'backend = "s3"' in failure_of_a_launched_run(instance, job, monkeypatch)
    assert not workspace.data.exists()
