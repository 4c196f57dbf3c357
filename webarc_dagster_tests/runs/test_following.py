from collections import Counter

import pytest

from webarc_dagster.runs import lifecycle
from webarc_dagster.runs.plan import Plan
from webarc_dagster_tests.support.project import article


def links(*names):
    return article(" ".join(f"See <a href='{name}'>{name}</a>." for name in names))


@pytest.fixture
def manual(workspace, site):
    pages = {"": links("a", "b", "/blog"), "a": links("c", "b"), "b": links("a"), "c": links("d")}
    for name, page in pages.items():
        site.serve(f"/docs/{name}", page)
    workspace.map(site.url("/docs/"))
    workspace.configure('[[follow]]\nentry = "web:001"\ndepth = 2')


def followed(workspace):
    return {row.url.rpartition("/")[2]: row for row in workspace.project.status("follow")}


@pytest.mark.parametrize("start", ['entry = "web:001"', 'host = "127.0.0.1"'])
def test_followed_pages_are_fetched_once_and_record_their_parent(workspace, site, manual, start):
    workspace.configure(f"[[follow]]\n{start}\ndepth = 2")
    workspace.fetch("follow")
    pages = followed(workspace)
    parents = {name: row.parent for name, row in pages.items()}
    assert parents == {"a": "web:001", "b": "web:001", "c": pages["a"].key}
    assert all(row.outcome == "new" and row.text_path for row in pages.values())
    assert sorted(path for path in site.paths if path != "/robots.txt") == sorted(site.pages)


def test_a_page_that_nothing_links_to_any_more_is_delisted(workspace, site, manual):
    workspace.fetch("follow")
    site.serve("/docs/a", links("b"))
    workspace.fetch("follow")
    found = {name: (row.outcome, row.versions) for name, row in followed(workspace).items()}
    assert found == {"a": ("changed", 2), "b": ("unchanged", 1), "c": ("gone", 1)}


def test_an_interrupted_crawl_takes_links_from_the_pages_that_it_stored(workspace, site, manual):
    with lifecycle.start_run(workspace.project, Plan("follow")):
        pass  # It never finishes.
    workspace.fetch("follow")
    assert [Counter(site.paths)[f"/docs/{name}"] for name in "abc"] == [1, 1, 1]
    assert all(row.text_path for row in followed(workspace).values())
