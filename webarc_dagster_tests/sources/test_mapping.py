"""The mapping as a source: stable keys and readable paths."""

from collections.abc import Mapping
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webarc_dagster.mapping.keys import keyed
from webarc_dagster.mapping.mapping_file import parse_mapping
from webarc_dagster.model import Listing, Target
from webarc_dagster.sources.mapping import list_targets
from webarc_dagster_tests.support.mappings import SETTINGS, A, B, C, entry, write


def listing(root: Path, mapping: str) -> Listing:
    write(root, SETTINGS.file, mapping)
    return list_targets(root, SETTINGS, dict)


def keys(urls: list[str], known: Mapping[str, str]) -> dict[str, str]:
    entries = parse_mapping(entry(1, *urls), "m.md").entries
    return {url: key for key, url, _ in keyed(entries, known)}


def test_each_url_is_a_target(tmp_path: Path) -> None:
    assert listing(tmp_path, entry(1, f"{A}?token=s", B, label="Robots Protocol")).targets == (
        Target("web:001", f"{A}?token=s", "Robots Protocol", "001-robots-protocol"),
        Target("web:001.2", B, "Robots Protocol", "001.2-robots-protocol"),
    )


@pytest.mark.parametrize(
    ("label", "path"),
    [
        ("", "001"),
        ("../..", "001"),
        ("What’s new: Café/Straße?", "001-whats-new-cafe-strasse"),
        ("हिन्दी と ガイド", "001-हिन्दी-と-ガイド"),
        ("語" * 99, "001-" + "語" * 20),
    ],
)
def test_a_path_is_a_short_slug_of_the_label(tmp_path: Path, label: str, path: str) -> None:
    assert listing(tmp_path, entry(1, A, label=label)).targets[0].path == path


def test_a_title_and_a_path_hold_no_secret(tmp_path: Path) -> None:
    url = "https://u:hunter2@example.org/?token=hunter2"
    (target,) = listing(tmp_path, f"### web:1 — [{url}]({url})").targets
    assert target.url == url
    assert "hunter2" not in target.title + target.path


@pytest.mark.parametrize("url", ["ftp://example.org/a", "file:///a.txt", "mailto:a@example.org"])
def test_another_scheme_is_left_for_the_fetcher_to_refuse(tmp_path: Path, url: str) -> None:
    assert listing(tmp_path, entry(1, url)) == Listing(
        (Target("web:001", url, "Label", "001-label"),)
    )


def test_a_broken_entry_stops_no_other(tmp_path: Path) -> None:
    found = listing(tmp_path, entry(1) + entry(2, A))
    assert [target.key for target in found.targets] == ["web:002"]
    assert [(problem.file, problem.line) for problem in found.problems] == [(SETTINGS.file, 1)]


def test_a_url_keeps_its_key_when_bullets_move_or_go() -> None:
    known = {"web:001": A, "web:001.2": B}
    assert keys([B, A], known) == {A: "web:001", B: "web:001.2"}
    assert keys([B], known) == {B: "web:001.2"}


def test_a_new_url_continues_the_history_of_a_free_tag() -> None:
    assert keys([B, C], {"web:001": A, "web:001.2": B}) == {C: "web:001", B: "web:001.2"}


def test_a_retired_sub_number_is_not_used_again() -> None:
    known = {"web:001": A, "web:001.9": "https://example.org/old", "web:001.10": B}
    assert keys([C, A], known) == {A: "web:001", C: "web:001.11"}


def test_a_new_secret_does_not_make_a_new_key() -> None:
    known = {"web:001": A, "web:001.2": f"{B}?key=REDACTED", "web:001.3": f"{B}?key=REDACTED"}
    urls = [f"{B}?key=x", f"{B}?key=y", A]
    assert list(keys(urls, known).values()) == ["web:001.2", "web:001.3", "web:001"]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.lists(st.sampled_from([A, B, C, A + "2"]), min_size=1, unique=True), max_size=6))
def test_through_any_edits_a_sub_key_means_one_url(edits: list[list[str]]) -> None:
    known: dict[str, str] = {}
    for urls in edits:
        now = {key: url for url, key in keys(urls, known).items()}
        assert sorted(now.values()) == sorted(urls)
        assert all(now[key] == url for key, url in known.items() if url in urls)
        assert all(known.get(key, url) == url for key, url in now.items() if "." in key)
        known |= now
