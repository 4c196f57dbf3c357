"""5,000 pages of 200 hosts, on two workers of which one is killed, beside a second source."""

import json
import time
from collections import Counter
from contextlib import closing

import pytest
from deployment import DELAY, STAGES, deployed
from hosts import Hosts, word_of
from servers import wait_for

PAGES, NEWS, HOSTS = 5000, 600, 200


@pytest.fixture(scope="module")
def hosts():
    with closing(Hosts(HOSTS)) as hosts:
        yield hosts


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres, hosts):
    web, news = hosts.urls("w", PAGES, moved_every=11), hosts.urls("n", NEWS, moved_every=7)
    with deployed(tmp_path_factory.mktemp("fetch"), postgres, web, news) as cluster:
        started = time.monotonic()
        cluster.parent = cluster.launch("fetch_web")
        wait_for(lambda: hosts.asked("w"), "the first page")
        cluster.launch("fetch_news")
        cluster.victim = cluster.half_way(150, 600)
        cluster.stored_at_the_kill = {_page(it) for it in _sidecars(cluster)}
        cluster.kill_worker_of(cluster.victim)
        killed = time.monotonic()
        wait_for(lambda: cluster.runs("dagster/parent_run_id", cluster.victim), "a retry")
        print(f"\nA retry was queued {time.monotonic() - killed:.0f} s after the kill")
        wait_for(cluster.is_idle, "all runs to end", 1200)
        print(f"{PAGES + NEWS:,} pages took {time.monotonic() - started:.0f} s")
        yield cluster


def _sidecars(cluster):
    return [
        json.loads(body)
        for path, (body, _) in cluster.bucket.objects.copy().items()
        if path.startswith("sources/versions/") and path.endswith(".meta.json")
    ]


def _page(sidecar):
    return "/page/" + sidecar["url"].rpartition("/")[2]


def test_a_large_source_is_split_into_runs_that_each_end_well_once(cluster):
    shards = cluster.runs("webarc/shard_of", cluster.parent)
    ended_well = [run["webarc/shard"] for run in shards if run["status"] == "SUCCESS"]
    assert sorted(ended_well) == [f"{number} of 5" for number in range(1, 6)]


def test_only_the_killed_workers_runs_fail_and_each_is_retried(cluster):
    runs = {run["id"]: run for run in cluster.runs()}
    failed = [run for run in runs.values() if run["status"] != "SUCCESS"]
    assert runs[cluster.victim] in failed and len(failed) <= 2
    assert {runs[run["dagster/auto_retry_run_id"]]["status"] for run in failed} == {"SUCCESS"}


def test_no_host_is_asked_faster_than_its_delay_when_sources_and_redirects_meet(cluster, hosts):
    gaps = hosts.gaps()
    print(f"\n{len(hosts.log):,} requests; the shortest gap at a host was {min(gaps)[0]:.4f} s")
    assert min(gaps)[0] >= DELAY
    close = [(one, other) for gap, one, other in gaps if gap < 1.5 * DELAY]
    assert any({one[:7], other[:7]} == {"/page/w", "/page/n"} for one, other in close)
    redirected = {f"/page/w{number}" for number in range(0, PAGES, 11)}
    assert any(other in redirected for _, other in close)


def test_every_page_is_stored_once_and_journalled_once(cluster):
    stored = Counter(map(_page, _sidecars(cluster)))
    pages = [f"/page/w{n}" for n in range(PAGES)] + [f"/page/n{n}" for n in range(NEWS)]
    assert stored == Counter(pages)
    objects = cluster.bucket.objects
    assert sum(path.startswith("sources/versions/") for path in objects) == 2 * len(pages)
    segments = (body for path, (body, _) in objects.items() if path.startswith("sources/journal/"))
    lines = [json.loads(line) for body in segments for line in body.splitlines()]
    assert sum(line.get("outcome") == "new" for line in lines) == len(pages)


def test_a_retry_does_not_ask_for_what_the_killed_run_stored(cluster, hosts):
    asked = hosts.asked("")
    print(f"\n{sum(count > 1 for count in asked.values())} pages were asked for again")
    assert {asked[page] for page in cluster.stored_at_the_kill} == {1}


def test_no_lock_slot_or_intent_stays_held(cluster):
    wait_for(cluster.is_idle, "all runs to end")
    assert cluster.sql("SELECT * FROM pg_locks WHERE locktype = 'advisory'") == []
    marked = {run for (run,) in cluster.sql("SELECT id FROM webarc_runs")}
    assert marked <= {run["id"] for run in cluster.runs("status", "FAILURE")}
    assert not [path for path in cluster.bucket.objects if "/intents/" in path]


def test_dagster_knows_every_partition_of_every_stage(cluster):
    counts = cluster.sql(
        "SELECT asset_key, count(DISTINCT partition) FROM event_logs WHERE partition IS NOT NULL "
        "AND dagster_event_type = 'ASSET_MATERIALIZATION' GROUP BY asset_key"
    )
    sizes = {"web": PAGES, "news": NEWS}
    assert dict(counts) == {json.dumps([it, stage]): sizes[it] for it in sizes for stage in STAGES}


def test_verify_passes_on_a_machine_that_has_only_the_bucket(cluster):
    cluster.webarc("laptop", "verify")
    rows = cluster.webarc("laptop", "status")
    assert Counter((it["versions"], bool(it["text_path"])) for it in rows) == {
        (1, True): PAGES + NEWS
    }


def test_search_catches_up_there(cluster):
    for number in (0, 2501, PAGES - 1):
        hits = cluster.webarc("laptop", "search", word_of(f"w{number}"))
        assert hits[0]["key"] == f"web:{number + 1:03}"


def test_the_web_index_catches_up_there_and_workers_write_none(cluster):
    assert not list(cluster.folder.glob("worker*/project/sources"))
    index = cluster.machine("laptop")["cwd"] / "project/sources/web-index.json"
    rows = cluster.webarc("laptop", "status", "web")
    index.parent.mkdir()
    stale = {it["key"]: {"url": it["url"], "health": "not_fetched"} for it in rows}
    index.write_text(json.dumps(stale, indent=2) + "\n")
    cluster.webarc("laptop", "fetch", "web:002", "--stage", "text")
    entries = json.loads(index.read_text())
    assert {key: it.get("sha256") for key, it in entries.items()} == {
        row["key"]: row["sha256"] for row in rows
    }
