import threading

from webarc_dagster.runs import on_demand as reading
from webarc_dagster.serve.mcp import on_demand
from webarc_dagster_tests.support.project import article

REACHING = {"read_url", "fetch_source"}


def test_nothing_reaches_the_web_unless_on_demand_is_on(workspace, site, connect):
    url = site.serve("/a", article("aardvark"))
    workspace.map(url)
    workspace.configure("on_demand = true\n")
    agent = connect()
    tools = agent.tools()
    assert {name for name in tools if not tools[name].annotations.read_only_hint} == REACHING
    workspace.configure("")
    assert not REACHING & connect().tools().keys()
    assert "on_demand" in agent.refusal("read_url", url=url)
    assert "on_demand" in agent.refusal("fetch_source", source="web")
    assert site.requests == []


def test_an_agent_never_gets_the_private_ranges(workspace, site, connect):
    workspace.configure("on_demand = true\n")
    agent, url = connect(), site.serve("/a", article("aardvark"))
    for save in (False, True):
        assert "private_address" in agent.refusal("read_url", url=url, save=save)
    assert site.requests == []


def test_a_url_is_read_in_pages_of_one_capture_without_the_hosts_headers(
    workspace, site, connect, monkeypatch
):
    stripped = reading.without_privileges

    def with_loopback(config):
        """The test's own server has to stand in for a public site."""
        return stripped(config).model_copy(update={"fetch": config.fetch})

    monkeypatch.setattr(reading, "without_privileges", with_loopback)
    monkeypatch.setenv("TOKEN", "made-up")
    headers = 'headers = { Authorization = { env = "TOKEN" } }'
    workspace.configure(f'on_demand = true\n[hosts."{site.address}:{site.port}"]\n{headers}\n')
    agent, url = connect(), site.serve("/a", article("Some words. " * 1500 + "aardvark"))
    first = agent.ask("read_url", url=url)
    last = agent.ask("read_url", url=url, offset=first["next_offset"])
    assert "aardvark" in last["text"] and last["sha256"] == first["sha256"] and last["untrusted"]
    assert site.paths.count("/a") == 1
    assert not any(request.headers["Authorization"] for request in site.requests)
    key = agent.ask("read_url", url=url, save=True)["key"]
    assert [hit["key"] for hit in agent.ask("search", query="aardvark")["hits"]] == [key]


def test_a_slow_fetch_goes_on_and_is_not_started_twice(workspace, site, connect, monkeypatch):
    answer = threading.Event()
    workspace.map(site.serve("/a", lambda _: answer.wait(60) and article("aardvark")))
    workspace.configure("on_demand = true\n")
    agent = connect()
    assert "neither a key" in agent.refusal("fetch_source", source="--force")
    monkeypatch.setattr(on_demand, "PATIENCE", 0)
    assert agent.ask("fetch_source", source="web:1")["finished"] is False
    assert agent.ask("search", query="aardvark")["hits"] == []
    answer.set()
    monkeypatch.setattr(on_demand, "PATIENCE", 300)
    ended = agent.ask("fetch_source", source="web:001")
    assert (ended["all_well"], ended["outcomes"]) == (True, {"new": 1})
    assert site.paths.count("/a") == 1
    assert agent.ask("search", query="aardvark")["hits"][0]["sha256"] == ended["news"][0]["sha256"]
