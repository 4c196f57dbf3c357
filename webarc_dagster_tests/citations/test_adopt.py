"""`webarc adopt`."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webarc_dagster import Project
from webarc_dagster.citations.adopt import adopt
from webarc_dagster_tests.support.mappings import SETTINGS, A, B, entry, git, urls_of, write

CONVERTED = [
    (f"See [the *guide*]({A}).", "See the *guide* [web:001]."),
    (f'[a `b`](<{A}> "Title") x', "a `b` [web:001] x"),
    (f"> [two\n> lines]({A})", "> two\n> lines [web:001]"),
    (f"<{A}>, [{A}]({A}) and ({A}).", "[web:001], [web:001] and ([web:001])."),
    (f"**{A}**? 見て{A}。", "**[web:001]**? 見て[web:001]。"),
    (f"[x]({A}#one) {A}#two", "x [web:001#one] [web:001#two]"),
    (f"[x][R], [r][] and [r]\n\n[r]: {A} 'T'\n", "x [web:001], r [web:001] and r [web:001]\n\n"),
    (f"[x][r] ![y][r]\n\n[r]: {A}\n", f"x [web:001] ![y][r]\n\n[r]: {A}\n"),
    (f"A fact [1].\n\n[1]: {A}\n[2]: {B}\n", f"A fact [web:001].\n\n[2]: {B}\n"),
    (f"|a|b|\n|-|-|\n|{A}|x|", "|a|b|\n|-|-|\n|[web:001]|x|"),
    (f"[^1]: {A}", "[^1]: [web:001]"),
    (f"- {A}: words", r"- \[web:001\]: words"),
    (f"- [1. Intro]({A})(old)", r"- 1\. Intro [web:001] (old)"),
    (f"<!--\n{B}\n--> {A}", f"<!--\n{B}\n--> [web:001]"),
]
LEFT_ALONE = [
    f"`{A}` and ``[x]({A})``",
    f"```\n{A}\n```",
    f"Code:\n\n    curl {A}",
    f"![x]({A}) [![badge]({A})]({B})",
    f'<img src="{A}"> <a href="{A}">{A}</a> <!-- {A} -->',
    "[x](../a.md) [y](#top) [z](mailto:a@example.org) <ftp://example.org/a>",
    "https://example.org/{id} https://example.org/<name> http://localhost:3000/",
    f"[unused]: {A}",
    f"---\nurl: {A}\n---",
]


def adopted(root, content):
    write(root, "README.md", content)
    found = adopt(Project(root, anywhere=True), apply=True)
    assert found.problems == []
    return (root / "README.md").read_bytes().decode()


@pytest.mark.parametrize(("before", "after"), CONVERTED)
def test_a_link_becomes_a_tag_and_an_entry(tmp_path, before, after):
    def as_windows_saves(text):
        return "\ufeff" + text.replace("\n", "\r\n")

    assert adopted(tmp_path, before) == after
    assert adopted(tmp_path, as_windows_saves(before)) == as_windows_saves(after)
    assert urls_of((tmp_path / SETTINGS.file).read_text()) == {"web:001": [A]}
    assert Project(tmp_path).check() == []


@pytest.mark.parametrize("text", [*LEFT_ALONE, f"[web:005]({A})", f"[x]({A}) [web:005]"])
def test_anything_but_a_plain_link_is_left_alone(tmp_path, text):
    assert adopted(tmp_path, text) == text
    assert not (tmp_path / SETTINGS.file).exists()


@pytest.mark.parametrize("url", [f"{A}_(b)", f"{A}?x=1&copy=2", f"{A}#/route", f"{A}/é"])
@pytest.mark.parametrize("form", ["See {}.", "([x]({}))", "<{}>"])
def test_a_url_reaches_the_mapping_whole(tmp_path, url, form):
    adopted(tmp_path, form.format(url))
    assert urls_of((tmp_path / SETTINGS.file).read_text()) == {"web:001": [url]}


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from([*(before for before, _ in CONVERTED), *LEFT_ALONE[:-1]]), max_size=5),
    st.sampled_from(["\n\n", "\r\n\r\n", "\n\nWords.\n\n"]),
)
def test_a_second_adoption_finds_nothing(tmp_path_factory, parts, between):
    root = tmp_path_factory.mktemp("adopt")
    adopted(root, between.join(parts))
    assert adopt(Project(root, anywhere=True)).edits == []


def test_a_mapped_page_keeps_its_tag_and_a_new_one_takes_the_best_label(workspace):
    workspace.write(SETTINGS.file, entry(4, A))
    text = adopted(workspace.root, f"[x]({A}) [here]({B}) [Queue limits]({B})")
    assert text == "x [web:004] here [web:005] Queue limits [web:005]"
    mapping = (workspace.root / SETTINGS.file).read_text()
    assert mapping == entry(4, A) + entry(5, B, label="Queue limits")


def test_the_diff_writes_nothing_and_is_what_apply_does(workspace):
    workspace.write("docs/a.md", f"One\n[Guide]({A})")
    workspace.write("README.md", B)
    diff = workspace.run("adopt", "docs").stdout
    assert not (workspace.root / ".webarc").exists()
    workspace.write("change.patch", diff)
    workspace.run("adopt", "docs", "--apply")
    git(workspace.root, "apply", "--reverse", "change.patch")
    assert (workspace.root / "docs/a.md").read_text() == f"One\n[Guide]({A})"
    assert (workspace.root / "README.md").read_text() == B


def test_a_document_that_is_not_utf8_is_named_and_stops_no_other(workspace):
    write(workspace.root, "docs/a.md", f"Café {A}".encode("latin-1"))
    workspace.write("docs/b.md", f"{B}?token=hunter2")
    result = workspace.run("adopt", "--apply", status=1)
    assert "docs/a.md:1: unreadable" in result.stderr
    assert "hunter2" not in result.output
    assert (workspace.root / "docs/b.md").read_text() == "[web:001]"
