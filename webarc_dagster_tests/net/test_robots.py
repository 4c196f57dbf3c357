import asyncio

import pytest

from webarc_dagster.model import FetchRequest
from webarc_dagster.net.location import Origin
from webarc_dagster.net.robots import MAX_ROBOTS_BYTES, Robots, parse_robots
from webarc_dagster.net.robots_cache import RobotsCache
from webarc_dagster_tests.net.requests import (
    connected,
    get,
    in_sequence,
    make_client,
    raw,
    reason,
    reasons,
    redirect,
)
from webarc_dagster_tests.support.loopback import Page

FORBID = "User-agent: *\nDisallow: /private\n"


@pytest.mark.parametrize(
    "robots",
    [
        FORBID,
        "\ufeff" + FORBID,
        FORBID.encode("utf-16"),
        FORBID.replace("\n", "\r"),
        "User-agent: web\nAllow: /\n\n" + FORBID,
        "User-agent: webarc-other\nAllow: /\n\n" + FORBID,
        "User-agent: WebArc/1.0\nDisallow: /private\n\nUser-agent: *\nAllow: /",
        "User-agent: webarc\nCrawl-delay: 0\nUser-agent: other\nDisallow: /private",
        "User-agent: webarc\nDisallow: /x\nUser-agent: webarc\nDisallow: /private",
        FORBID + "Allow: /private/index.html",
        FORBID + "#" * MAX_ROBOTS_BYTES * 2,
        "#" * (MAX_ROBOTS_BYTES - 100) + "\n" + FORBID,
    ],
    ids=range(12),
)
def test_a_forbidden_page_is_never_requested(site, robots):
    site.serve("/robots.txt", Page(robots))
    paths = ["/private/", "/a/../private/", "/a/%2E%2e/private/", "/%70rivate/"]
    urls = [*map(site.url, paths), site.serve("/open", "hello")]
    assert reasons(urls, max_size=100) == [*["robots"] * 4, "ok"]
    assert site.paths == ["/robots.txt", "/open"]


def test_a_line_cut_by_the_size_limit_allows_nothing():
    start = b"User-agent: *\nDisallow: /\n".ljust(MAX_ROBOTS_BYTES - 9, b"#")
    assert not parse_robots(start + b"\nAllow: /only-this", "webarc").allows("http://a.test/only")


def test_another_agents_crawl_delay_is_not_ours():
    text = b"User-agent: *\nCrawl-delay: 2\n\nUser-agent: other\nCrawl-delay: 900\n"
    assert parse_robots(text, "webarc").crawl_delay == 2


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_4xx_for_robots_txt_allows_everything(site, status):
    site.serve("/robots.txt", Page(FORBID, status))
    assert get(site.serve("/private", "hello")).robots == "no_robots_file"


@pytest.mark.parametrize(
    "page",
    [
        Page(status=500),
        Page(status=429),
        raw(b""),
        raw(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nUser-agent: *\n"),
        redirect("/robots.txt"),
    ],
)
def test_an_unreadable_robots_txt_forbids_everything_for_now(site, page):
    site.serve("/robots.txt", page)
    assert reasons([site.url("/a"), site.url("/b")]) == ["robots_unreachable"] * 2
    assert set(site.paths) == {"/robots.txt"}


def test_robots_is_followed_through_five_redirects_whatever_max_redirects_is(site, make_site):
    other = make_site()
    site.serve("/robots.txt", redirect(other.url("/1")))
    for number in range(1, 5):
        other.serve(f"/{number}", redirect(f"/{number + 1}"))
    other.serve("/5", FORBID)
    assert get(site.url("/private"), max_redirects=0).reason == "robots"


def test_every_hop_obeys_its_own_origins_robots(site, make_site):
    other = make_site()
    other.serve("/robots.txt", FORBID)
    assert get(site.serve("/", redirect(other.url("/private")))).reason == "robots"
    assert other.paths == ["/robots.txt"]


def test_tasks_that_arrive_together_share_one_request_for_robots(site):
    assert reasons([site.serve("/", "hello")] * 10, together=True) == ["ok"] * 10
    assert site.paths.count("/robots.txt") == 1


def test_a_failure_is_kept_a_minute_and_rules_a_day(site, move_clock):
    site.serve("/robots.txt", in_sequence(Page(status=500), FORBID, ""))

    async def run():
        async with connected(make_client()) as client:
            for seconds in (0, 1, 60, 80_000, 6400):
                move_clock(seconds)
                found.append(reason(await client.get(FetchRequest(site.url("/private")))))

    found = []
    asyncio.run(run())
    assert found == [*["robots_unreachable"] * 2, "robots", "robots", "not_found"]


def test_the_cache_forgets_the_least_used_origin_when_full():
    cache, origins = RobotsCache(), [Origin("http", f"{n}.test", 80) for n in range(20)]
    for origin in origins:
        cache.put(origin, Robots(size=MAX_ROBOTS_BYTES))
        assert cache.get(origins[0])
    assert cache.get(origins[1]) is None
