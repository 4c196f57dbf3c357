"""A backfill from the UI, with a dead link, whose worker is killed while a job meets it."""

from contextlib import closing

import pytest
from deployment import DELAY, deployed
from hosts import Hosts
from servers import wait_for

PAGES = 300


@pytest.fixture(scope="module")
def hosts():
    with closing(Hosts(20)) as hosts:
        yield hosts


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres, hosts):
    web = [*hosts.urls("w", PAGES), f"{hosts.origins[0]}/dead"]
    with deployed(
        tmp_path_factory.mktemp("backfill"), postgres, web, hosts.urls("n", 60)
    ) as deployment:
        deployment.launched = deployment.backfill(
            "web", [f"web:{n:03}" for n in range(1, len(web) + 1)]
        )
        wait_for(lambda: hosts.asked("w"), "the first page")
        deployment.launch("fetch_news")
        wait_for(lambda: hosts.asked("n"), "the job's first page")
        deployment.victim = deployment.half_way(40, PAGES - 60)
        deployment.kill_worker_of(deployment.victim)
        deployment.ending = deployment.ended_backfill(deployment.launched)
        wait_for(deployment.is_idle, "all runs to end")
        yield deployment


def test_a_killed_backfill_is_retried_but_one_with_a_dead_link_is_not(cluster):
    killed, retry = cluster.runs("dagster/backfill", cluster.launched)
    assert (killed["id"], killed["dagster/auto_retry_run_id"]) == (cluster.victim, retry["id"])
    assert (retry["status"], retry["dagster/will_retry"]) == ("FAILURE", "false")
    assert cluster.ending == "COMPLETED_FAILED"


def test_only_the_dead_link_is_red(cluster):
    assert cluster.partitions("web", "raw") == cluster.partitions("web", "index") == (PAGES, 1)


def test_no_run_is_launched_to_record_what_the_backfill_is_at_work_on(cluster):
    ours = cluster.runs("dagster/backfill", cluster.launched)
    runs = cluster.runs()
    meanwhile = runs[runs.index(ours[0]) : runs.index(ours[-1])]
    assert "webarc_record" not in {run.get("dagster/sensor_name") for run in meanwhile}


def test_a_backfill_takes_turns_with_a_job_and_leaves_no_lock(cluster, hosts):
    assert min(hosts.gaps())[0] >= DELAY
    assert cluster.sql("SELECT * FROM pg_locks WHERE locktype = 'advisory'") == []


def test_every_page_is_stored_once(cluster):
    cluster.webarc("laptop", "verify")
    assert sum(path.startswith("sources/versions/web/") for path in cluster.bucket.objects) == (
        2 * PAGES
    )


def test_a_run_that_is_terminated_in_the_ui_is_not_retried(cluster, hosts):
    before = len(hosts.log)
    run = cluster.launch("fetch_web")
    wait_for(lambda: len(hosts.log) > before + 40, "its requests")
    cluster.terminate(run)
    wait_for(cluster.is_idle, "the run to end")
    assert [it["status"] for it in cluster.runs("id", run)] == ["CANCELED"]
    assert cluster.runs("dagster/parent_run_id", run) == []
    locks = "SELECT * FROM pg_locks WHERE locktype = 'advisory'"
    wait_for(lambda: not cluster.sql(locks), "its locks to end", 30)
