"""The example in docs/embedding.md, run as a team would run it."""

import pickle
import re
import runpy
from pathlib import Path

import dagster as dg
import pytest
from dagster._core.definitions.reconstruct import ReconstructableRepository
from dagster._core.storage.partition_status_cache import AssetPartitionStatus

from webarc_dagster.definitions import asset_key, target_partitions, webarc_definitions
from webarc_dagster.export import rows
from webarc_dagster_tests.support.project import article

GUIDE = Path(__file__).parents[2] / "docs/embedding.md"
CHUNKS, WORD_COUNTS = asset_key("web", "chunks"), dg.AssetKey("word_counts")
WEBARC_ASSETS = [asset_key("web", stage) for stage in ("raw", "text", "chunks")]
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@pytest.fixture
def instance(tmp_path):
    with dg.DagsterInstance.local_temp(
        str(tmp_path), {"telemetry": {"enabled": False}}
    ) as instance:
        instance.add_dynamic_partitions("web_targets", ["web:001", "web:002"])
        yield instance


@pytest.fixture
def team(workspace, site):
    workspace.map(site.serve("/a", article("aardvark")), site.serve("/b", article("buffalo")))
    workspace.write("team.py", re.search(r"```python\n(.*?)```", GUIDE.read_text(), re.S)[1])
    return runpy.run_path(str(workspace.root / "team.py"))["defs"]


def partition_range_tags():
    return {
        "dagster/asset_partition_range_start": "web:001",
        "dagster/asset_partition_range_end": "web:002",
    }


def stored_passages(workspace):
    return pickle.loads((workspace.root / "storage/passages").read_bytes())


def test_the_example_runs_with_a_process_for_each_step_despite_a_dead_link(
    workspace, site, team, instance
):
    del site.pages["/b"]
    code = ReconstructableRepository.for_file(str(workspace.root / "team.py"), "defs")
    job = code.get_reconstructable_job("refresh")
    job = job.get_subset(asset_selection={*WEBARC_ASSETS, dg.AssetKey("passages")})
    with dg.execute_job(job, instance, run_config=QUIET, tags=partition_range_tags()) as result:
        processes = {event.pid for event in result.all_events if event.is_step_start}
        assert (len(processes), result.get_failed_step_keys()) == (2, {"web_stages.run"})
    assert "aardvark" in stored_passages(workspace).text.item()
    assert instance.get_status_by_partition(
        CHUNKS, ["web:001", "web:002"], target_partitions("web")
    ) == {"web:001": AssetPartitionStatus.MATERIALIZED, "web:002": AssetPartitionStatus.FAILED}


def test_in_one_run_each_partition_keeps_its_own_hash_and_checks_run(workspace, team, instance):
    job = team.resolve_implicit_global_asset_job_def()
    selection = [*WEBARC_ASSETS, WORD_COUNTS, dg.AssetKey("passages")]
    result = job.execute_in_process(
        QUIET, instance, asset_selection=selection, tags=partition_range_tags()
    )
    events = instance.fetch_materializations(WEBARC_ASSETS[0], 9).records
    assert sorted(
        (event.partition_key, event.asset_materialization.tags["dagster/data_version"])
        for event in events
    ) == [(row.key, row.sha256) for row in workspace.project.status()]
    assert "health" in {it.check_name for it in result.get_asset_check_evaluations()}
    assert list(stored_passages(workspace).key) == ["web:001", "web:002"]
    assert not instance.get_materialized_partitions(asset_key("web", "index"))


def test_an_asset_that_only_names_chunks_in_deps_runs_after_them(workspace, team, instance):
    @dg.asset(deps=[CHUNKS])
    def keys():
        return [row["key"] for row in rows(workspace.project, "chunks")]

    defs = dg.Definitions.merge(webarc_definitions(workspace.root), dg.Definitions([keys]))
    job = defs.resolve_implicit_global_asset_job_def()
    selection = list(dg.AssetSelection.assets(keys).upstream().resolve(defs.resolve_asset_graph()))
    result = job.execute_in_process(
        QUIET, instance, asset_selection=selection, tags=partition_range_tags()
    )
    assert result.output_for_node("keys") == ["web:001", "web:002"]


def test_on_its_own_an_asset_reads_its_partition_and_sends_no_request(
    workspace, site, team, instance
):
    workspace.fetch()
    request_count, job = len(site.requests), team.resolve_implicit_global_asset_job_def()
    result = job.execute_in_process(
        QUIET, instance, partition_key="web:002", asset_selection=[WORD_COUNTS]
    )
    (event,) = result.asset_materializations_for_node("word_counts")
    assert event.metadata["words"].value == len(workspace.project.text("web:002").split())
    assert len(site.requests) == request_count


def test_the_examples_assets_follow_the_changes_that_the_fetch_job_finds(site, team, instance):
    def requested_after_a_fetch(cursor):
        team.resolve_job_def("fetch_web").execute_in_process(QUIET, instance)
        return dg.evaluate_automation_conditions(team, instance, cursor=cursor)

    del site.pages["/b"]
    start = dg.evaluate_automation_conditions(team, instance)
    first = requested_after_a_fetch(start.cursor)
    assert first.get_requested_partitions(WORD_COUNTS) == {"web:001"}
    assert first.get_num_requested(dg.AssetKey("passages")) == 1
    assert requested_after_a_fetch(first.cursor).total_requested == 0


def test_a_teams_own_executor_and_io_manager_are_left_to_it(workspace):
    executor = dg.multiprocess_executor.configured({"max_concurrent": 2})
    theirs = dg.Definitions(executor=executor, resources={"io_manager": dg.InMemoryIOManager()})
    merged = dg.Definitions.merge(theirs, webarc_definitions(workspace.root))
    dg.Definitions.validate_loadable(merged)
    assert merged.resolve_implicit_global_asset_job_def().executor_def is executor
    assert merged.resolve_job_def("fetch_web").executor_def is dg.in_process_executor
