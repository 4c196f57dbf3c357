"""The forms that an entry takes, and text that is not an entry."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webarc_dagster.mapping.mapping_file import parse_mapping
from webarc_dagster_tests.support.mappings import A, B, C, entry, problems_of, urls_of

HEADS = [
    *(f"### web:001 {dash} My label" for dash in "—–-−:|"),
    "# WEB:1: My label",
    "###### Web:001—My label ##",
    "###web:001 — My label",
    "### web:001 My label",
    "### web: 001 -- My label",
    "### web:001. My label",
    "### **web:001** — *My label*",
    "### **web:001 — My label**",
    "### `web:001` — My label",
    "### [web:1] My label",
    r"### \[web:1\] My label",
    "### 1. web:001 — My label {#one}",
    '### <a id="one"></a>📄 web:001 — My label <!-- check -->',
    "web:001 — My label\n---",
    "web:001 — My label\n===",
    "**web:001** — My label",
    "- web:001 — My label",
    "   ### web:001 — My label",
]
BODIES = [
    f"- {A}",
    f"\n\n* <{A}>",
    f"1. [The page]({A} 'title')",
    f"- URL: {A}",
    f"- Web:{A}",
    f"- **URL**: <{A}>",
    f"- **URL:** `{A}`",
    f"- **{A}**",
    f"- [x] {A}",
    f"{A}",
    f"{A}\n---",
    f"\t- {A}",
    f"-{A}",
    f"• {A}",
    f"– {A}",
    f"> {A}",
    f"- {A} (accessed in May)",
    f"- {A}, accessed in May",
    f"- {A}. Accessed in May",
    f"- {A} <!-- {B} -->",
    f"- {A} (was {B})",
    f"- {A}\n- {A}",
    f"- URL:\n  {A}",
    f"- Links:\n  - {A}",
    f"#### Address\n- {A}",
    f"Some words first.\n\n- {A}",
    f'- <a href="{A}">here</a>',
    f"- [The page][One]\n\n[one]: {A}\n[two]: {B}",
    f"| Field | Value |\n|---|---|\n| URL | {A} |",
]
LINES = [
    f"### web:001 — [My label]({A})",
    f"### [web:001 — My label]({A})",
    f"### web:001 — My label ({A})",
    f"### web:001 — My label — {A}\n- {A}",
    f"- web:001 — My label — {A}",
    f"- web:001 — My label: {A}",
    f"- web:001 {A} — My label",
    f"- [web:1] My label <{A}>",
    f"- [web:1]({A}) My label",
    f"1. **web:001**: [My label]({A})",
    f"- web:001 — My label\n  - {A}",
    f"- web:001 — My label\n  {A}",
    f"> ### web:001 — My label\n> - {A}",
    f'[web:001]: {A} "My label"',
    f"### [web:001] — My label\n\n[web:001]: {A}",
    f"| Tag | Label | URL |\n|---|---|---|\n| web:001 | My label | {A} |",
    f"URL | Added | Title | Tag\n-|-|-|-\n<{A}> | May | My label | `web:1`",
    f"|Replaces|Tag|Source|Notes|\n|-|-|-|-|\n|web:9|[web:1]|[My label]({A})|{B}|",
    f"| web:001 | My label | {A} |",
]


@pytest.mark.parametrize(
    "text",
    [
        *(f"{head}\n- {A}" for head in HEADS),
        *(f"### web:001 — My label\n{body}" for body in BODIES),
        *LINES,
    ],
)
def test_every_form_of_an_entry_reads_the_same(text: str) -> None:
    mapping = parse_mapping(text, "m.md")
    assert mapping.problems == ()
    assert [(it.tag, it.label) for it in mapping.entries] == [("web:001", "My label")]
    assert urls_of(text) == {"web:001": [A]}


@pytest.mark.parametrize("form", ["{}", "<{}>", "[x]({})", "URL: {}", "`{}`", "**{}**", "({})"])
@pytest.mark.parametrize(
    "path", ["A_(b)", "__init__", "a*b*", "?a=1&copy=2", "Inc.", "Go!", "é/%7e|x", "?a[]=1#web:2"]
)
def test_a_url_comes_out_as_it_was_typed(form: str, path: str) -> None:
    url = f"https://Example.org/{path}"
    assert urls_of(entry(1, form.format(url))) == {"web:001": [url]}


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("ab1-._~:/?#@!$&'()*+,;=%é", max_size=20))
def test_any_url_alone_on_a_bullet_is_kept_whole(path: str) -> None:
    assert urls_of(entry(1, f"{A}/{path}")) == {"web:001": [f"{A}/{path}"]}


def test_a_formatters_escapes_are_not_part_of_a_url() -> None:
    text = entry(1, rf"{A}\_b", f"[x]({B}?a=1&amp;b=2)")
    assert urls_of(text) == {"web:001": [f"{A}_b", f"{B}?a=1&b=2"]}


@pytest.mark.parametrize(
    "more", [f"- {B}", f"  - {B}", f"- PDF: {B}", f"- Errata — {B}", f"\n{B}", f"- A note\n- {B}"]
)
def test_a_further_url_joins_its_entry(more: str) -> None:
    assert urls_of(f"### web:1\n- {A}\n{more}") == {"web:001": [A, B]}


@pytest.mark.parametrize(
    "note",
    [
        f"- Note: {B}",
        f"- See also:\n  - {B}",
        f"\nSee also:\n\n- {B}",
        f"- The same text is quoted at {B}",
        f"- A long remark that wraps before\n  {B}",
        f"- [This post]({B}) explains the history.",
        f"- ~~{B}~~",
        f"- ![shot]({B})",
        "- [design](../design.md)",
        "- robots.txt",
        f"- [web:002] covers the same at {B}",
        "- web:002: the newer edition",
        "\nAs we say about\nweb:009.",
        f"\nweb:007 was dropped for {B}",
        f"- web:007 moved to {B}",
        "- web:NNN is the form of a tag",
        f"## Further reading\n- {B}",
        f"## Web 2.0\n- {B}",
        "## Notes on web:001",
        "## web:001–web:099 Standards",
        "## Contents\n- [web:001 — Label](#web001)\n- [web:002](#web002)",
        f"\n---\n\n{B}",
        f"```md\n{entry(9, B)}```",
        f"````\n```\n{entry(9, B)}```\n````",
        f"- Example:\n  ~~~\n  - web:9 — {B}\n  ~~~",
        f"<!--\n{entry(9, B)}-->",
        f"<!-- - web:9 — {B} -->",
    ],
)
def test_notes_prose_and_examples_are_not_entries(note: str) -> None:
    text = f"### web:001\n- {A}\n{note}\n\n{entry(2, C)}"
    assert urls_of(text) == {"web:001": [A], "web:002": [C]}
    assert problems_of(text) == []


def test_front_matter_is_skipped_and_lines_still_count() -> None:
    text = f"---\ntitle: x\ntags:\n  - web:9\n---\n{entry(1, A)}"
    mapping = parse_mapping(text, "m.md")
    assert [(it.line, it.urls[0].line) for it in mapping.entries] == [(6, 7)]
    assert mapping.problems == ()


@pytest.mark.parametrize(
    ("broken", "line", "code"),
    [
        ("### web:001 — No URL", 1, "bad_entry"),
        ("- web:001 — No URL", 1, "bad_entry"),
        ("| web:001 | No URL |", 1, "bad_entry"),
        *(
            (f"### {tag} — Label\n- {A}", 1, "bad_entry")
            for tag in ["web:00l", "web-001", "web 001", "web1", "wbe:1", "001", "web:", "web:1.2"]
        ),
        ("### web:abc — Label", 1, "bad_entry"),
        (f"- web-1 — {A}", 1, "bad_entry"),
        (f"| web 001 | {A} |", 1, "bad_entry"),
        (f"### Label (web:001)\n- {A}", 1, "bad_entry"),
        (f"### Label (web:001) {A}", 1, "bad_entry"),
        (f"- Label — {A} — web:001", 1, "bad_entry"),
        (f"### web:001, web:003 — Label\n- {A}", 1, "bad_entry"),
        (f"- web:001 robots {A}", 1, "bad_entry"),
        (f"- web:001 robots\n  - {A}", 1, "bad_entry"),
        (f"**web:001** robots\n{A}", 1, "bad_entry"),
        (f"    ### web:001 — Label\n    - {A}", 1, "bad_entry"),
        *(
            (entry(1, url), 2, "bad_url")
            for url in [
                "www.example.org",
                "example.org",
                "URL: example.org/a",
                "https//example.org",
                "https://",
                "https://example.org:port/",
                "https://[::1",
                "[x](www.example.org)",
                f"{A} b.pdf",
                f"Gone, but there is a copy at {A}",
            ]
        ),
        (entry(1, A, "www.example.org"), 3, "bad_url"),
    ],
)
def test_what_looks_like_an_entry_is_never_skipped_silently(
    broken: str, line: int, code: str
) -> None:
    text = f"{broken}\n\n{entry(2, B)}"
    assert problems_of(text) == [(line, code)]
    assert urls_of(text) == {"web:002": [B]}


def test_a_misspelt_entry_does_not_give_its_url_to_the_entry_above() -> None:
    assert urls_of(f"{entry(1, A)}- web:00l — Label\n  - {B}") == {"web:001": [A]}


@pytest.mark.parametrize(
    ("opener", "later"), [("```", ""), ("<!--", ""), ("```", "```sh\n```"), ("<!--", "<!-- x -->")]
)
def test_a_fence_or_comment_left_open_over_entries_is_an_error(opener: str, later: str) -> None:
    text = f"{entry(1, A)}{opener}\n{entry(2, B)}{later}"
    assert problems_of(text) == [(4, "bad_entry")]
    assert urls_of(text) == {"web:001": [A]}


def test_neither_side_of_a_merge_conflict_is_read() -> None:
    text = f"### web:1\n<<<<<<< HEAD\n- {A}\n=======\n- {B}\n>>>>>>> theirs\n{entry(2, C)}"
    assert urls_of(text) == {"web:002": [C]}
    assert problems_of(text) == [(2, "conflict"), (3, "conflict")]


def test_a_tag_defined_with_different_urls_is_not_read() -> None:
    text = entry(1, A) + entry(1, B) + entry(1, A)
    assert urls_of(text) == {}
    assert problems_of(text) == [(4, "duplicate"), (7, "duplicate")]


def test_a_tag_defined_twice_with_the_same_url_is_listed_once() -> None:
    text = entry(1, A) + f"- web:1 — {A}"
    assert urls_of(text) == {"web:001": [A]}
    assert problems_of(text) == [(4, "duplicate")]


PARTS = ["\n", "\n\n", "### ", "- ", "  ", "web:1", "web:2", "web-1", " — ", A, "://", "x"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*PARTS, *"[]()<>|`*:#\\", "```", "<!--", "---"]), max_size=30))
def test_any_text_gives_entries_or_problems_on_its_own_lines(parts: list[str]) -> None:
    text = "".join(parts)
    mapping = parse_mapping(text, "m.md")
    lines = text.split("\n")
    assert all("web:" in lines[it.line - 1] and it.urls for it in mapping.entries)
    assert all(lines[it.line - 1].strip() for it in mapping.problems)
