import os
import subprocess
import sys
import threading
import time
from itertools import groupby
from pathlib import Path

import pytest

from webarc_dagster.errors import ConfigError
from webarc_dagster_tests.net.requests import gaps, get, make_client, reason, reasons
from webarc_dagster_tests.support.loopback import Page

FETCH = """
import sys
from webarc_dagster_tests.net.requests import get_all, make_client
make_client()
print(flush=True)
sys.stdin.readline()
get_all(sys.argv[2:], delay=float(sys.argv[1]))
"""


@pytest.fixture
def start():
    children = []

    def start_together(delay, *lists_of_urls):
        for urls in lists_of_urls:
            command = [sys.executable, "-c", FETCH, str(delay), *urls]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            children.append(subprocess.Popen(command, cwd=Path(__file__).parents[2], **pipes))
        for child in children:
            child.stdout.readline()
        for child in children:
            child.stdin.close()
        return children

    yield start_together
    for child in children:
        with child:
            child.kill()


@pytest.fixture
def lock_holder(site, start):
    """A process in the middle of a request that gets no response."""
    requested, finished = threading.Event(), threading.Event()
    [child] = start(
        0.3, [site.serve("/hang", lambda _: requested.set() or (finished.wait(30) and None))]
    )
    assert requested.wait(20)
    yield child
    finished.set()


def test_two_processes_keep_the_delay_between_them_and_neither_starves(site, start):
    children = start(0.05, [site.serve("/a", "a")] * 10, [site.serve("/b", "b")] * 10)
    assert [child.wait(25) for child in children] == [0, 0]
    assert len(site.requests) == 22
    assert min(gaps(site)) >= 0.05
    assert len(list(groupby(path for path in site.paths if path != "/robots.txt"))) >= 8


def test_a_killed_process_holds_no_lock_but_its_delay_still_applies(site, lock_holder):
    killed = time.monotonic()
    lock_holder.kill()
    assert reason(get(site.serve("/", "fine"), delay=0)) == "ok"
    assert site.requests[2].started - killed >= 0.29


def test_a_process_that_never_releases_its_lock_defers_the_others(site, lock_holder):
    urls = [site.url("/a"), site.url("/b")]
    assert reasons(urls, max_wait=0, lock_grace_seconds=0.1) == ["deferred"] * 2
    assert site.paths == ["/robots.txt", "/hang"]


def state_files():
    return [p for p in Path(os.environ["WEBARC_STATE_DIR"]).glob("*/*") if p.name != "swept"]


def test_a_damaged_state_file_is_no_obstacle(site):
    get(site.serve("/", "fine"))
    state_files()[0].write_bytes(b"\xff[1, 2")
    assert reason(get(site.url("/"))) == "ok"


def test_expired_state_files_are_deleted_and_pauses_are_kept(site, move_clock):
    site.serve("/busy", Page(status=429, headers={"Retry-After": 86_400}))
    reasons([f"http://{name}.test:{site.port}/{name}" for name in ("a", "b", "busy")])
    assert len(state_files()) == 3
    move_clock(7200)
    assert get(f"http://busy.test:{site.port}/").reason == "deferred"
    assert len(state_files()) == 1


def test_an_unusable_state_folder_says_what_to_set(monkeypatch):
    monkeypatch.setenv("WEBARC_STATE_DIR", __file__)
    with pytest.raises(ConfigError, match="WEBARC_STATE_DIR"):
        make_client()
