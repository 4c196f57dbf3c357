"""A `[hosts]` table applies its `ignore` to the same URLs as its `delay`."""

import pytest

from webarc_dagster.net.location import parse_location
from webarc_dagster.net.policy import Policy
from webarc_dagster_tests.support.project import article


@pytest.mark.parametrize(
    ("key", "url", "applies"),
    [
        ("example.org:443", "https://example.org/a", True),
        ("example.org:80", "http://example.org/a", True),
        ("example.org:443", "HTTPS://user:secret@Example.ORG.:443/a", True),
        ("Example.org.:8443", "https://example.org:08443/a", True),
        ("example.org", "https://example.org:8443/a", True),
        ("bücher.example", "https://bücher.example/a", True),
        ("BÜCHER.example", "https://xn--bcher-kva.example/a", True),
        ("xn--bcher-kva.example:443", "https://b%C3%BCcher.example/a", True),
        ("[2001:DB8:0::1]:443", "https://[2001:db8::1]/a", True),
        ("2001:db8::1", "http://[2001:db8::1]:8080/a", True),
        ("example.org:443", "http://example.org/a", False),
        ("example.org:443", "https://example.org:8443/a", False),
        ("example.org", "https://www.example.org/a", False),
    ],
)
def test_ignore_and_delay_apply_to_the_same_urls(workspace, key, url, applies):
    workspace.configure(f'[hosts."{key}"]\nignore = ".ad"\ndelay = 7')
    workspace.map(url)
    project = workspace.project
    (target,) = project.catalog.listing("web").targets
    limits = Policy(project.config.fetch, project.config.hosts).limits(parse_location(url).origin)
    assert (target.rules.ignore, limits.delay) == (((".ad",), 7) if applies else ((), 0))


def test_the_tables_of_a_name_and_of_its_port_add_up_and_are_no_change(workspace, site):
    workspace.map(site.serve("/a", article("Kept <b>bold</b> <i>italic</i>")))
    workspace.fetch()
    workspace.configure(
        f'[hosts."127.1:{site.port}"]\nignore = "b"\n[hosts."127.0.0.1"]\nignore = "i"'
    )
    assert workspace.fetch()["web:001"].outcome == "unchanged"
    assert workspace.project.text("web:001").strip().endswith("Kept")


def test_follow_finds_its_host_however_it_is_spelt(workspace):
    workspace.configure('[[follow]]\nhost = "bücher.example:443"')
    workspace.map("https://xn--bcher-kva.example/a", "https://example.org/a")
    starts = workspace.project.catalog.adapter("follow").options.starts
    assert [start.parent for start in starts] == ["web:001"]
