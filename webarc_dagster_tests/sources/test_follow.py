import pytest
from hypothesis import given
from hypothesis import strategies as st

from webarc_dagster_tests.sources.saved import discover, paths, saved_web, site_url


def page(*hrefs):
    return "".join(f"<a href='{href}'>link</a>" for href in hrefs)


def follow(web, known=(), **start):
    starts = [{"url": site_url("/docs/"), "parent": "web:001", **start}]
    return discover("follow", web, starts=starts, known=known)


TREE = {"/docs/": page("b", "a"), "/docs/a": page("c", "b", "./"), "/docs/b": page("c", "d")}


def test_pages_come_breadth_first_with_their_parents_and_no_leaf_is_fetched():
    web = saved_web(TREE)
    a, b, c, d = items = follow(web, depth=2)
    assert paths(items) == ["/docs/a", "/docs/b", "/docs/c", "/docs/d"]
    assert [a.parent, c.parent, d.parent] == ["web:001", f"test:{a.key}", f"test:{b.key}"]
    assert (web.visited, len(web.asked), web.problems) == ([a.url, b.url], 3, [])


@pytest.mark.parametrize(
    "markup",
    [
        page("https://other.example/docs/a", "//example.org:81/docs/a", "//example.org@x/docs/a"),
        page("../a", site_url("/docs/../a"), "%2e%2E/a", "..%2fa", "..\\a", "/docs-old/a"),
        page("#top", "", "index.html", "mailto:a@example.org", "javascript:go()", "//["),
        page("logo.PNG", "style.css?v=2", "app.js"),
        "<a rel='external NoFollow' href=a>a</a><img src=b><link href=c><script src=d></script>",
        "<meta name=ROBOTS content='noindex, nofollow'>" + page("a"),
        "<base href='/blog/'>" + page("a"),
    ],
)
def test_nothing_outside_the_bounds_is_listed(markup):
    assert follow(saved_web({"/docs/": markup})) == []


def test_one_page_is_listed_once_however_it_is_spelt():
    web = saved_web({"/docs/": page("a#1", "a#2", "x/../a", "http://EXAMPLE.org:80/docs/a")})
    assert paths(follow(web)) == ["/docs/a"]


def test_a_prefix_replaces_the_start_pages_folder():
    web = saved_web({"/docs/": page("a", "/api", "/api/b", "/apiary")})
    assert paths(follow(web, prefix="/api")) == ["/api", "/api/b"]


def test_the_folder_is_that_of_the_start_after_its_redirect():
    web = saved_web({"/v2/": page("a", "/b")}, redirects={"/docs/": "/v2/"})
    assert paths(follow(web)) == ["/v2/a"]


def test_no_link_is_taken_from_a_page_that_redirects_off_the_host():
    away = "https://other.example/docs/"
    pages = {"/docs/": page("a"), away: page("b", site_url("/docs/c"))}
    assert paths(follow(saved_web(pages, redirects={"/docs/a": away}), depth=2)) == ["/docs/a"]
    web = saved_web(pages, redirects={"/docs/": away})
    assert follow(web) == []
    assert "another host" in web.problems[0]


@given(st.permutations("abcdef"))
def test_max_pages_reports_no_problem_and_keeps_the_same_pages_in_any_order(names):
    web = saved_web({"/docs/": page(*names)})
    assert paths(follow(web, depth=3, max_pages=2)) == ["/docs/a", "/docs/b"]
    assert (web.visited, web.problems) == ([], [])


@pytest.mark.parametrize(("reason", "problems"), [("not_found", 0), ("robots", 0), ("timeout", 1)])
def test_only_a_temporary_failure_is_a_problem_and_the_page_is_listed_anyway(reason, problems):
    web = saved_web(TREE, failures={"/docs/a": reason})
    assert (len(follow(web, depth=2)), len(web.problems)) == (4, problems)


def test_a_known_page_is_passed_through_but_not_listed():
    web = saved_web(TREE)
    assert paths(follow(web, [site_url("/docs/b#x")], depth=2)) == ["/docs/a", "/docs/c", "/docs/d"]
    assert web.visited == [site_url("/docs/a")]


def test_each_start_has_its_own_limit_and_a_failed_start_stops_no_other():
    web = saved_web({**TREE, "/api/": page("x", "y")})
    starts = [
        {"url": site_url(path), "max_pages": 1} for path in ("/gone/", "/docs/", "/api/", "/api/")
    ]
    assert paths(discover("follow", web, starts=starts)) == ["/docs/a", "/api/x"]
    assert (len(web.problems), len(web.asked)) == (1, 3)
