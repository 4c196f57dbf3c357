"""Turns at a host, and the marks of runs, in a real Postgres."""

import asyncio
import time
from contextlib import closing
from uuid import uuid4

import pytest
from hosts import Hosts
from servers import ask, free_port, wait_for

from webarc_dagster.cluster import PostgresSession
from webarc_dagster.errors import WebarcError
from webarc_dagster.net.postgres_pacer import PostgresPacer
from webarc_dagster.pipeline import resume, shared_runs
from webarc_dagster_tests.support.project import UserProject

_CUT_OFF = (
    "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
    "WHERE datname = current_database() AND pid <> pg_backend_pid()"
)


@pytest.fixture(autouse=True)
def database(postgres, monkeypatch):
    name = f"webarc_{uuid4().hex}"
    ask(f"{postgres}/postgres", f"CREATE DATABASE {name}")
    monkeypatch.setenv("WEBARC_POSTGRES_URL", f"{postgres}/{name}")
    return f"{postgres}/{name}"


def test_two_machines_take_turns_and_neither_starves():
    order = []

    async def visit(name):
        pacer = PostgresPacer()
        for _ in range(4):
            async with pacer.lock("example.org", 30):
                order.append(name)
                await asyncio.sleep(0.05)
                order.append(name)
        await pacer.close()

    async def both():
        await asyncio.gather(visit("a"), visit("b"))

    asyncio.run(both())
    assert "".join(order) == "aabb" * 4


def test_one_who_gives_up_waiting_holds_nothing_and_other_hosts_are_free(database):
    async def story():
        holder, waiter = PostgresPacer(), PostgresPacer()
        async with holder.lock("example.org", 1):
            with pytest.raises(TimeoutError):
                async with waiter.lock("example.org", 0.1):
                    pass
            async with waiter.lock("example.net", 0):
                pass
        return ask(database, "SELECT * FROM pg_locks WHERE locktype = 'advisory'")

    assert asyncio.run(story()) == []


def test_a_wait_is_owed_in_full_by_a_machine_whose_clock_is_wrong(monkeypatch):
    async def story():
        async with PostgresPacer().lock("example.org", 1) as turn:
            turn.state.ended_at, turn.state.pauses = time.time(), {"443": (time.time(), 600)}
            turn.save()
        monkeypatch.setattr(time, "time", lambda true=time.time: true() + 86_400)
        async with PostgresPacer().lock("example.org", 1) as turn:
            return sum(turn.state.pauses["443"]) - time.time()

    assert asyncio.run(story()) == pytest.approx(600, abs=30)


def test_a_run_counts_as_killed_on_every_machine_once_its_connection_ends(database, tmp_path):
    with resume.track_run(tmp_path / "one", "first"):
        with resume.track_run(tmp_path / "two", "second") as killed:
            resume.finish(tmp_path / "two", "second")
            assert not killed
            assert shared_runs.unfinished() == {"first": True, "second": True}
        ask(database, _CUT_OFF)
        assert shared_runs.unfinished() == {"first": False}
        with resume.track_run(tmp_path / "three", "third") as killed:
            assert killed == {"first"}


@pytest.mark.parametrize("pages", [3, 200])
def test_a_run_that_loses_postgres_stops_asking_and_says_why(database, tmp_path, pages):
    workspace = UserProject(tmp_path)
    with closing(Hosts(1)) as hosts:
        workspace.map(*hosts.urls("w", pages))
        with open(tmp_path / "log", "w") as log:
            fetch = workspace.start("fetch", "--delay", "2", stderr=log)
        wait_for(lambda: hosts.asked("w"), "the first page")
        ask(database, _CUT_OFF)
        assert fetch.wait(60) == 1
        assert len(hosts.asked("w")) < 3
    said = (tmp_path / "log").read_text()
    assert "the Postgres in WEBARC_POSTGRES_URL failed" in said and "Traceback" not in said


@pytest.mark.parametrize("url", ["postgresql://u:hunter2@127.0.0.1:{port}/db", "u:hunter2 db"])
def test_a_bad_address_is_one_message_without_the_password(monkeypatch, url):
    monkeypatch.setenv("WEBARC_POSTGRES_URL", url.format(port=free_port()))
    with pytest.raises(WebarcError, match="WEBARC_POSTGRES_URL") as refusal:
        PostgresSession()
    assert "hunter2" not in str(refusal.value)
