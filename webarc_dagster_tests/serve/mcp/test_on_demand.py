import threading

from webarc_dagster.runs import on_demand
from webarc_dagster.tuning import Tuning
from webarc_dagster_tests.support.live_ui import wait_for
from webarc_dagster_tests.support.project import article

NETWORK_TOOLS = {"read_url", "fetch_source"}


def test_nothing_reaches_the_web_unless_on_demand_is_on(workspace, site, connect):
    url = site.serve("/a", article("aardvark"))
    workspace.map(url)
    workspace.configure("on_demand = true\n")
    agent = connect()
    tools = agent.tools()
    assert {name for name in tools if not tools[name].annotations.read_only_hint} == NETWORK_TOOLS
    workspace.configure("")
    assert not NETWORK_TOOLS & connect().tools().keys()
    assert "on_demand" in agent.error_of("read_url", url=url)
    assert "on_demand" in agent.error_of("fetch_source", source="web")
    assert site.requests == []


def test_an_agent_never_gets_the_private_ranges(workspace, site, connect):
    workspace.configure("on_demand = true\n")
    agent, url = connect(), site.serve("/a", article("aardvark"))
    for save in (False, True):
        assert "private_address" in agent.error_of("read_url", url=url, save=save)
    assert site.requests == []


def test_a_url_is_read_in_pages_of_one_capture_without_the_hosts_headers(
    workspace, site, connect, monkeypatch
):
    without_privileges = on_demand.without_privileges

    def with_loopback(config):
        """The test's own server has to stand in for a public site."""
        return without_privileges(config).model_copy(update={"fetch": config.fetch})

    monkeypatch.setattr(on_demand, "without_privileges", with_loopback)
    monkeypatch.setenv("TOKEN", "made-up")
    headers = 'headers = { Authorization = { env = "TOKEN" } }'
    workspace.configure(f'on_demand = true\n[hosts."{site.address}:{site.port}"]\n{headers}\n')
    agent, url = connect(), site.serve("/a", article("Some words. " * 1500 + "aardvark"))
    first = agent.result_of("read_url", url=url)
    last = agent.result_of("read_url", url=url, offset=first["next_offset"])
    assert "aardvark" in last["text"] and last["sha256"] == first["sha256"] and last["untrusted"]
    assert site.paths.count("/a") == 1
    assert not any(request.headers["Authorization"] for request in site.requests)
    key = agent.result_of("read_url", url=url, save=True)["key"]
    assert [hit["key"] for hit in agent.result_of("search", query="aardvark")["hits"]] == [key]


def test_a_slow_fetch_goes_on_and_is_not_started_twice(workspace, site, connect):
    workspace.tuning = Tuning(mcp_fetch_wait_seconds=0.5)
    released = threading.Event()
    workspace.map(site.serve("/a", lambda _: released.wait(60) and article("aardvark")))
    workspace.configure("on_demand = true\n")
    agent = connect()
    assert "neither a key" in agent.error_of("fetch_source", source="--force")
    assert agent.result_of("fetch_source", source="web:1")["finished"] is False
    assert agent.result_of("search", query="aardvark")["hits"] == []
    released.set()

    def finished_fetch():
        result = agent.result_of("fetch_source", source="web:001")
        return result if result["finished"] else None

    summary = wait_for(finished_fetch)
    assert (summary["all_well"], summary["outcomes"]) == (True, {"new": 1})
    assert site.paths.count("/a") == 1
    assert (
        agent.result_of("search", query="aardvark")["hits"][0]["sha256"]
        == summary["news"][0]["sha256"]
    )
