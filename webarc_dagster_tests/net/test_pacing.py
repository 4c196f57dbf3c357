import threading
import time
from email.utils import formatdate

import pytest

from webarc_dagster.net.pacing import MAX_PAUSE_SECONDS
from webarc_dagster_tests.net.requests import gaps, get, in_sequence, reason, reasons, redirect
from webarc_dagster_tests.support.loopback import Page

HOST = "127.0.0.1"


def busy(retry_after, status=429):
    return Page(status=status, headers={"Retry-After": retry_after})


def test_the_delay_counts_robots_redirects_retries_and_every_port(site, make_site):
    other = make_site()
    site.serve("/", redirect(other.serve("/", in_sequence(Page(status=500), "fine"))))
    assert reason(get(site.url("/"), delay=0.1, retries=1, max_wait=0)) == "ok"
    assert len(gaps(site, other)) == 4
    assert min(gaps(site, other)) >= 0.1


def test_the_delay_runs_from_the_end_of_a_response(site):
    site.serve("/robots.txt", lambda _: time.sleep(0.15) or "")
    get(site.url("/"), hosts={HOST: {"delay": 0.15}})
    assert gaps(site)[0] >= 0.3


@pytest.mark.parametrize(("delay", "crawl_delay"), [(0, 0.2), (0.2, 0.01)])
def test_crawl_delay_only_raises_the_delay_and_applies_to_the_first_page(site, delay, crawl_delay):
    site.serve("/robots.txt", f"User-agent: *\nCrawl-delay: {crawl_delay}")
    get(site.url("/"), delay=delay)
    assert gaps(site)[0] >= 0.2


def test_tasks_redirected_to_one_host_take_turns_and_waiting_is_not_timed(site):
    site.serve("/end", lambda _: time.sleep(0.1) or "here")
    site.serve("/start", redirect(f"http://one.test:{site.port}/end"))
    urls = [f"http://h{n}.test:{site.port}/start" for n in range(12)]
    assert reasons(urls, together=True, timeout=1) == ["ok"] * 12
    site.requests[:] = [request for request in site.requests if request.path == "/end"]
    assert min(gaps(site)) >= 0.1


def test_hosts_whose_robots_redirect_to_each_other_do_not_deadlock(site):
    def redirect_to_other(handler):
        other = "b" if handler.headers["Host"].startswith("a") else "a"
        return redirect(f"http://{other}.test:{site.port}/rules")

    site.pages.update({"/robots.txt": redirect_to_other, "/rules": "", "/": "hello"})
    urls = [f"http://{name}.test:{site.port}/" for name in "ab"]
    assert reasons(urls, together=True) == ["ok", "ok"]


def test_a_slow_host_delays_no_other(site):
    quick_served = threading.Event()
    site.serve("/slow", lambda _: Page(status=200 if quick_served.wait(10) else 500))
    site.serve("/quick", lambda _: quick_served.set() or "")
    urls = [f"http://{name}.test:{site.port}/{name}" for name in ("slow", "quick")]
    assert reasons(urls, together=True) == ["ok", "ok"]


def test_a_short_retry_after_is_waited_out_by_the_whole_host(site):
    urls = [site.serve("/a", busy(1, 503)), site.serve("/b", "fine")]
    assert reasons(urls) == ["http_error", "ok"]
    assert gaps(site)[-1] >= 1


@pytest.mark.parametrize("path", ["/a", "/robots.txt"])
@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_retry_after_defers_every_target_of_the_host(site, path, as_date):
    site.serve(path, busy(formatdate(time.time() + 3600, usegmt=True) if as_date else 3600))
    pauses = {}
    assert reasons([site.url("/a"), site.url("/b")], pauses=pauses, retries=2) == ["deferred"] * 2
    assert site.paths[-1] == path and site.paths.count(path) == 1
    assert pauses[HOST] == pytest.approx(time.time() + 3600, abs=60)


def test_a_pause_outlives_its_run_on_the_machine_and_in_the_record(site, make_site, move_clock):
    other_port, pauses = make_site(), {}
    get(site.serve("/", in_sequence(busy(3600), "fine")), pauses=pauses)
    assert get(site.url("/")).reason == "deferred"
    assert get(other_port.url("/")).reason == "not_found"
    assert get(other_port.url("/"), pauses=pauses).reason == "deferred"
    move_clock(3601)
    assert (reason(get(site.url("/"), pauses=pauses)), pauses) == ("ok", {})


@pytest.mark.parametrize("pauses", [{}, {HOST: float("inf")}])
def test_an_absurd_pause_is_capped(site, pauses):
    assert get(site.serve("/", busy("9" * 400)), pauses=pauses).reason == "deferred"
    assert pauses[HOST] <= time.time() + MAX_PAUSE_SECONDS


@pytest.mark.parametrize("value", ["-5", "soon", "nan", "Mon, 01 Jan 99999999999 00:00:00 GMT"])
def test_an_unreadable_retry_after_is_ignored(site, value):
    assert get(site.serve("/", busy(value))).reason == "http_error"


def test_a_host_that_keeps_sending_429_gets_no_more_requests(site):
    urls = [site.serve(f"/{n}", Page(status=429)) for n in range(30)]
    assert reasons(urls, retries=2, max_wait=0) == ["http_error"] * 3 + ["deferred"] * 27
    assert len(site.requests) == 8


@pytest.mark.parametrize("kept", ["machine", "record"])
def test_a_crawl_delay_above_max_wait_admits_one_target_each_time_it_has_passed(
    site, move_clock, monkeypatch, tmp_path_factory, kept
):
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 3600\nDisallow: /private")
    site.serve("/end", "here")
    urls = [site.url("/private"), site.serve("/a", redirect("/end")), site.serve("/b", "b")]
    pauses = {}

    def run():
        if kept == "record":
            monkeypatch.setenv("WEBARC_STATE_DIR", str(tmp_path_factory.mktemp("state")))
        return reasons(urls, max_wait=0.05, pauses=pauses if kept == "record" else None)

    assert run() == ["robots", "deferred", "deferred"]
    for _ in range(2):
        requests_before = len(site.requests)
        assert run() == ["deferred"] * 3
        assert len(site.requests) == requests_before
        move_clock(7 * 86_400)
        assert run() == ["robots", "ok", "deferred"]
        assert min(gaps(site)[-2:]) >= 0.05


def test_a_long_crawl_delay_on_one_port_stops_no_other_project(site, make_site):
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 3600")
    assert get(site.url("/")).reason == "deferred"
    assert get(make_site().url("/")).reason == "not_found"


def test_a_clock_set_back_stretches_no_wait(site, move_clock):
    get(site.serve("/", in_sequence(busy(3600), "fine")), delay=0.05)
    move_clock(-(10**8))
    assert get(site.url("/")).reason == "deferred"
    move_clock(3601)
    assert reason(get(site.url("/"))) == "ok"
