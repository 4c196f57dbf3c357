import os
import subprocess
from datetime import UTC, datetime
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webarc_dagster.net.memento import parse_links
from webarc_dagster_tests.recovery.stored import BLOCK_PAGE
from webarc_dagster_tests.support.loopback import Page
from webarc_dagster_tests.support.project import article


class Wayback:
    """Lists copies as RFC 7089 says, and adds a banner to each unless its URL has `id_`."""

    def __init__(self, site, stored):
        self.site, self.stored, self.url = site, stored, stored.urls[2]
        self.lines = [f'<{self.url}>; rel="original"']

    def add_copy(self, year, page=None, origin=None):
        stamp, date = f"{year}0101000000", format_datetime(datetime(year, 1, 1, tzinfo=UTC), True)
        address = self.site.serve(f"/web/{stamp}/{self.url}", article("With a banner."))
        self.site.serve(f"/web/{stamp}id_/{self.url}", page or article(f"As of {year}."))
        address = address.replace(self.site.origin, origin or self.site.origin)
        self.lines.append(f'<{address}>; rel="memento"; datetime="{date}"')

    def recover(self, *options, status=0):
        self.site.serve(f"/timemap/{self.url}", ",\n".join(self.lines))
        endpoint = ("--memento", self.site.url("/timemap"))
        return self.stored.json("recover", *endpoint, *options, status=status)


@pytest.fixture
def wayback(site, stored):
    return Wayback(site, stored)


def test_the_copy_nearest_the_first_citation_is_kept_and_marked(stored, wayback):
    stored.write("docs/plan.md", "See [web:003].\n")
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2020-03-01T00:00:00Z")
    for command in ("init -q", "add docs", "-c user.name=A -c user.email=a@b.c commit -qm Cite"):
        subprocess.run(
            ["git", *command.split()], cwd=stored.root, env=os.environ | dates, check=True
        )
    for year in (2015, 2020, 2021, 2025):
        wayback.add_copy(year)
    assert "2020-03-01" in wayback.recover()[0]["remedy"]
    assert wayback.site.requests == []
    wayback.recover("--apply")
    shown = stored.run("show", "web:003")
    assert "As of 2020" in shown.stdout and "second-hand: captured on 2020-01-01" in shown.stderr
    (row,) = stored.project.status("web:003")
    assert (row.outcome, row.origin, row.url) == ("gone", "second_hand", wayback.url)
    assert "/web/20200101000000id_/" in stored.run("history", "web:003").stdout
    assert stored.json("verify") == wayback.recover("--apply") == []
    stored.site.serve("/gone", article("It is back."))
    assert stored.fetch("web:003")["web:003"].origin == "fetched"


def test_copies_that_are_not_the_page_are_skipped(stored, wayback, make_site):
    elsewhere = make_site()
    wayback.add_copy(2025, Page("Not found", 404))
    wayback.add_copy(2024, BLOCK_PAGE)
    wayback.add_copy(2023, origin=elsewhere.origin)
    wayback.add_copy(2022, Page(status=302, headers={"Location": stored.urls[0]}))
    earlier = f"/web/20100101000000id_/{wayback.url}"
    wayback.site.serve(earlier, article("As of 2010."))
    wayback.add_copy(2021, Page(status=302, headers={"Location": wayback.site.url(earlier)}))
    wayback.recover("--apply")
    assert stored.project.version("web:003").fetched_at.startswith("2010-01-01")
    assert elsewhere.requests == []


def test_a_timemap_in_several_pages_is_followed(stored, wayback):
    wayback.add_copy(2019)
    wayback.site.serve("/page2", wayback.lines.pop() + ', </page2>; rel="timemap"')
    wayback.lines.append('</page2>; rel="timemap"; type="application/link-format"')
    wayback.recover("--apply")
    assert "As of 2019" in stored.project.text("web:003")
    assert wayback.site.paths.count("/page2") == 1


def test_with_no_copy_nothing_is_stored(stored, wayback):
    assert "no copy" in wayback.recover("--apply", status=1)[0]["remedy"]
    assert stored.project.status("web:003")[0].versions == 0


def test_the_web_archives_robots_file_is_obeyed(wayback):
    wayback.add_copy(2020)
    wayback.site.serve("/robots.txt", "User-agent: *\nDisallow: /\n")
    assert wayback.recover("--apply", status=1)[0]["remedy"].startswith("robots")
    assert wayback.site.paths == ["/robots.txt"]


def test_no_web_archive_is_sent_a_secret_or_a_url_that_we_may_not_fetch(workspace, make_site):
    site, archive = make_site(), make_site()
    site.serve("/robots.txt", "User-agent: *\nDisallow: /private\n")
    workspace.map(site.url("/gone?token=hunter2"), site.url("/private"))
    workspace.fetch()
    result = workspace.run("recover", "--apply", "--memento", archive.origin, status=1)
    assert "secret" in result.stdout and "hunter2" not in result.output
    assert archive.requests == []


@given(st.lists(st.tuples(st.text("ab/:,;=?"), st.text("ab ,;<>=")), max_size=4), st.text(" \n"))
def test_commas_and_brackets_in_a_timemap_do_not_split_its_links(pairs, gap):
    text = f",{gap}".join(f'<{url}>{gap};{gap}REL=x;title="{title}"' for url, title in pairs)
    assert list(parse_links(text)) == [(url, {"rel": "x", "title": title}) for url, title in pairs]
