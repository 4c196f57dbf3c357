"""The fast path gives the same result as the full walk."""

from hypothesis import given, settings
from hypothesis import strategies as st

from webarc_dagster.mapping.mapping_file import parse_mapping, walk_mapping
from webarc_dagster.mapping.skim import skim
from webarc_dagster_tests.support.mappings import A, B, entry

WORDS = ["A", "b c", " ", ": ", ":", "(", ")", "*", "_", "&amp;", "\\", ".", "-", "web", "2", "|"]
OTHER = [
    *("```", "- ```", "<!--", "-->", "<pre>", "---", "===", "## Notes", "", "Words `", "> a", "-"),
    *("<<<<<<< ours", ">>>>>>> theirs", f"- {B}", "- web:001 — is old", f"[web:002]: {B}"),
    *("a|b\n-|-", "### web:001 — No URL", f"- web:003 — Label — {B}", f"[b c]: {B}"),
    *("### [web:004]: Four", "[web:004]: Four", "**Four (web:004)**", "<h3>", "[web:002]"),
]
entries = st.builds(
    "{} web:{:03} — A{}\n{}- https://example.org{}\n".format,
    st.sampled_from(["#", "###"]),
    st.integers(1, 60),
    st.lists(st.sampled_from([*WORDS, "?token=1", "{#", "}"]), max_size=4).map("".join),
    st.sampled_from(["", "\n"]),
    st.sampled_from(["", "/a.", "/a_(b),", ":99999/", ":80/?a=1&amp;b", "/a b.pdf", "/*a*|"]),
)


@settings(max_examples=250)
@given(st.lists(st.lists(entries, max_size=4).map("".join) | st.sampled_from(OTHER), max_size=6))
def test_skimming_changes_no_entry_and_no_problem(parts):
    text = "\n".join(["# Sources", *parts])
    assert parse_mapping(text, "m.md") == walk_mapping(text, "m.md")


def test_all_but_the_last_of_a_run_of_plain_entries_are_skimmed():
    found = skim(entry(1, A, label="RFC 9309: Robots (2022)") + entry(2, B) + entry(3, A))
    assert [it[:2] for it in found.entries] == [
        ("web:001", "RFC 9309: Robots (2022)"),
        ("web:002", "Label"),
    ]
    assert (found.rest, found.required_lines) == ("\n" * 6 + entry(3, A), {7})
