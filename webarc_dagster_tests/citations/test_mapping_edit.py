"""New entries look like the old ones, and disturb nothing."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from webarc_dagster.citations.mapping_edit import with_entries
from webarc_dagster.errors import ConfigError, WebarcError
from webarc_dagster.mapping.lines import tags_in
from webarc_dagster.mapping.mapping_file import parse_mapping
from webarc_dagster.mapping.new_entry import NewEntry, label_markdown, web_url
from webarc_dagster.mapping.text_file import decoded
from webarc_dagster.mapping.user_file import FileEdit, apply_edits
from webarc_dagster_tests.mapping.test_entries import BODIES, HEADS, LINES
from webarc_dagster_tests.support.mappings import A, B, C, entry

NEW = NewEntry("web:012", "New", (C,))
FORMS = [
    *(f"{head}\n- {A}" for head in HEADS),
    *(f"### web:001 — My label\n{body}" for body in BODIES),
    *LINES,
]
HOSTILE = [
    *("\n### web:666 — x\n- https://evil.example/", "[web:9]", "[a](https://evil.example)", "|"),
    *("<!--", "-->", "<script>", "```", "**", "_", "~~", "\\", "#", " ", "&lt;", "\u202e", "\x00"),
    *("www.evil.example", "javascript:x", "web:", "9", "http:", "//", "See also", "a", "{#x}", "!"),
]
titles = st.lists(st.sampled_from(HOSTILE) | st.text(max_size=3), max_size=6).map("".join)
urls = st.text("ab_*()[]|.,;&#'\" <\\é", max_size=6).map(lambda it: web_url(f"{C}{it}"))


def added(text, *entries):
    return with_entries(text.encode(), entries or [NEW], "m.md").decode()


def read(data):
    mapping = parse_mapping(decoded(data), "m.md")
    return {it.tag: (it.label, [link.url for link in it.urls]) for it in mapping.entries}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (f"### web:001 — Old\n- {A}\n", f"\n### web:012 — New\n- {C}\n"),
        (f"## WEB:1: Old\n\n* <{A}>\n", f"\n## WEB:12: New\n\n* <{C}>\n"),
        (f"### web:001 — Old\n- URL: {A} (May)\n- A note.\n", f"\n### web:012 — New\n- URL: {C}\n"),
        (f"### web:001 — Old\n- PDF: {A}\n", f"\n### web:012 — New\n- {C}\n"),
        (f"### web:001 — Old\n- [Its page]({A})\n", f"\n### web:012 — New\n- [New]({C})\n"),
        (f"web:001 — Old\n---\n- {A}\n", f"\nweb:012 — New\n---\n- {C}\n"),
        (f"- web:0001 - Old - {A}\n", f"- web:0012 - New - {C}\n"),
        (f"- web:001 — {A}\n", f"- web:012 — New — {C}\n"),
        (f"7. **web:001**: [Old]({A})\n", f"8. **web:012**: [New]({C})\n"),
        (f"- [web:001]({A}) Old\n", f"- [web:012]({C}) New\n"),
        (f"- web:001 — Old\n  - {A}\n  - A note.\n", f"- web:012 — New\n  - {C}\n"),
        (f'[web:001]: {A} "Old"\n', f'[web:012]: {C} "New"\n'),
        (
            f"| URL | Added | Title | Tag |\n|-|-|-|-|\n| <{A}> | May | Old | `web:001` |\n",
            f"| <{C}> | | New | `web:012` |\n",
        ),
        (f"{entry(1, A)}---\n\n{entry(2, B)[:-1]}", f"\n---\n\n### web:012 — New\n- {C}\n"),
        (f"```\n{entry(1, A)}```\n\n## Sources\n", f"\n### web:012 — New\n- {C}\n"),
    ],
)
@pytest.mark.parametrize("below", ["", "\n## Notes\n\nSome words.\n"])
def test_a_new_entry_is_written_as_the_last_one_is(old, new, below):
    assert added(f"# Sources\n\n{old}{below}") == f"# Sources\n\n{old}{new}{below}"


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_mapping_takes_a_new_entry_with_its_label(form):
    assert read(added(form).encode()) == {"web:001": ("My label", [A]), "web:012": ("New", [C])}


@settings(max_examples=400)
@given(
    st.sampled_from(FORMS),
    st.sampled_from(["", "\n", "\n\n## Notes\nweb:001 is old.\n", "\n\n---\n", "\n\nWords."]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "\ufeff"]),
    st.lists(st.tuples(titles, st.lists(urls, min_size=1, max_size=2, unique=True)), min_size=1),
)
def test_a_mapping_reads_as_before_plus_the_new_entries(form, below, line_end, bom, additions):
    before = (bom + form + below).replace("\n", line_end).encode()
    entries = [
        NewEntry(f"web:{n:03}", title, tuple(links))
        for n, (title, links) in enumerate(additions[:3], 20)
    ]
    after = with_entries(before, entries, "m.md")
    found = read(after)
    assert found.pop("web:001") == read(before)["web:001"]
    assert {tag: tuple(it[1]) for tag, it in found.items()} == {it.tag: it.urls for it in entries}
    shared = next((at for at, byte in enumerate(before) if after[at] != byte), len(before))
    assert after.endswith(before[shared:])
    if line_end.encode() in before:
        assert not set(after.replace(line_end.encode(), b"")) & set(b"\r\n")


@settings(max_examples=300)
@given(titles)
def test_a_title_never_becomes_markup(title):
    label = label_markdown(title)
    tokens = MarkdownIt().enable("strikethrough").parse(f"### A {label}")
    assert [token.type for token in tokens] == ["heading_open", "inline", "heading_close"]
    assert {child.type for child in tokens[1].children} == {"text"}
    assert not tags_in(label)
    assert "://" not in label


@pytest.mark.parametrize("title", ["Vec<T> in C#", "A | B & C", "snake_case * 2", "日本語 — 案内"])
@pytest.mark.parametrize("form", [FORMS[0], LINES[0], LINES[-4]])
def test_an_ordinary_title_reads_back_as_it_was(title, form):
    assert read(added(form, NewEntry("web:002", title, (B,))).encode())["web:002"][0] == title


def test_a_mapping_that_would_hide_the_entry_is_refused():
    with pytest.raises(ConfigError, match="nothing was written"):
        added("# Sources\n\n```\nAn example")


def test_a_file_that_was_saved_meanwhile_stops_every_write(tmp_path):
    (tmp_path / "b.md").write_text("theirs")
    with pytest.raises(WebarcError, match="saved meanwhile"):
        apply_edits(tmp_path, [FileEdit("a.md", b"", b"new"), FileEdit("b.md", b"old", b"new")])
    assert [(it.name, it.read_text()) for it in tmp_path.iterdir()] == [("b.md", "theirs")]


def test_the_first_entry_of_an_empty_table_is_a_row():
    table = "| URL | Owner | Tag | Title |\n|---|---|---|---|\n"
    assert added(f"{table}\nNotes.\n") == f"{table}| {C} |  | web:012 | New |\n\nNotes.\n"
    assert "### web:012" in added("| Word | Meaning |\n|---|---|\n")
