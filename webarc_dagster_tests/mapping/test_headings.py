"""A URL never goes to the entry above a heading that names another tag."""

from pathlib import Path
from random import Random

import pytest

from webarc_dagster.citations.mapping_edit import with_entries
from webarc_dagster.mapping.mapping_file import parse_mapping, read_mapping, walk_mapping
from webarc_dagster.mapping.new_entry import NewEntry
from webarc_dagster_tests.support.mappings import (
    SETTINGS,
    A,
    B,
    C,
    entry,
    problems_of,
    urls_of,
    write,
)

# Each with the URLs that web:001 has.
ENTRIES_ABOVE = {
    f"### web:001 — One\n- {A}": [A],
    f"# web:001 — One\n{A}": [A],
    f"###### [web:001]: One\n- {A}\n- A note of some length": [A],
    f"### web:001 — One\n- {A}\n\nSome words about it.": [A],
    f"### web:001 — One\n| Field | Value |\n|-|-|\n| URL | {A} |": [A],
    f"- web:001 — One — {A}": [A],
    f"- web:001 — One\n  - {A}": [A],
    f"**web:001** — One\n- {A}": [A],
    f"[web:001]: {A}": [A],
    "## web:001 — One": [],
    "### web:001 — One\n- To be found later": [],
    "- web:001 — One": [],
}
STYLES = [
    *("# {}", "### {}", "###### {} ##", "###{}", "{}\n---", "{}\n===", "> ### {}", "- ### {}"),
    *("<h3>{}</h3>", '<div><H2 class="x">{}</H2></div>', "<h3>\n{}\n</h3>"),
    "<details><summary>{}</summary>",
]
LABELS = {
    "[web:002]: Two": "Two",
    "[web:002]: two": "two",
    "[web:002]:Two": "Two",
    "[web:002]: Two words": "Two words",
    "[web:002]: Two (2nd)": "Two (2nd)",
    '[web:002]: "Two"': '"Two"',
    "[web:002]: TCP/IP": "TCP/IP",
    "[web:002]:": "",
    "[WEB:2]： Two": "Two",
    "[web：002]: Two": "Two",
    "**[web:002]**: Two": "Two",
    "**[web:002]: Two**": "Two",
    "[**web:002**]: Two": "Two",
    "[`web:002`]: Two": "Two",
    "`[web:002]`: Two": "Two",
}
MISPLACED = ["Two [web:002]", "The [web:002]: Two", "Two (`web:002`) again", "[Two]: web:002"]


@pytest.mark.parametrize("style", [*STYLES, "{}"])
@pytest.mark.parametrize(("title", "label"), LABELS.items())
def test_a_tag_in_brackets_before_a_colon_starts_an_entry(
    style: str, title: str, label: str
) -> None:
    text = f"{entry(1, A)}{style.format(title)}\n- {B}\n"
    mapping = parse_mapping(text, "m.md")
    assert urls_of(text) == {"web:001": [A], "web:002": [B]}
    assert (mapping.entries[1].label, mapping.problems) == (label, ())


@pytest.mark.parametrize("above", ENTRIES_ABOVE)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_it_starts_an_entry_whatever_is_above(above: str, gap: str) -> None:
    first = {"web:001": [A]} if ENTRIES_ABOVE[above] else {}
    for style in [*STYLES, "{}", "**{}**"]:
        text = f"{above}{gap}{style.format('[web:002]: Two')}\n- {B}\n"
        assert urls_of(text) == first | {"web:002": [B]}, text


@pytest.mark.parametrize("style", ["### {}", "###{}", "<h3>{}</h3>", "{}"])
@pytest.mark.parametrize(
    ("rest", "label"), [(B, ""), (f"<{B}>", ""), (f"Two {B}", "Two"), (f"[Two]({B})", "Two")]
)
@pytest.mark.parametrize("above", [entry(1, A), entry(1, A)[:-1]])
def test_a_url_on_the_heading_line_comes_first(
    above: str, style: str, rest: str, label: str
) -> None:
    text = f"{above}{style.format(f'[web:002]: {rest}')}\n- {C}\n"
    assert urls_of(text) == {"web:001": [A], "web:002": [B, C]}
    assert parse_mapping(text, "m.md").entries[1].label == label


@pytest.mark.parametrize("style", [*STYLES, "**{}**", "{}\nand more\n---"])
@pytest.mark.parametrize("title", MISPLACED)
def test_a_tag_later_in_a_heading_is_a_problem(style: str, title: str) -> None:
    text = f"{entry(1, A)}{style.format(title)}\n- {B}\n"
    (problem,) = parse_mapping(text, "m.md").problems
    assert urls_of(text) == {"web:001": [A]}
    assert (problem.file, problem.tag) == ("m.md", "web:002")
    assert title in text.split("\n")[problem.line - 1]
    assert "move the tag to the front" in problem.message


@pytest.mark.parametrize("above", [it for it, urls in ENTRIES_ABOVE.items() if urls])
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize(
    "title",
    [
        *("**Release notes (web:002)**", "**Old API [web:002]**", "<b>Two (web:002)</b>"),
        *("**Two *draft* (web:002)**", "**Two** (web:002)", "__Source web:002:__ Two"),
        *("**web:002** Two", "**[web:002]** Two", "`web:002` Two", "[web:002]", "web:002 Two"),
    ],
)
def test_the_url_below_any_title_is_its_own_or_a_problem(above: str, gap: str, title: str) -> None:
    text = f"{above}{gap}{title}\n- {B}\n"
    found = urls_of(text)
    assert found["web:001"] == [A]
    if "(" in title or "Old" in title or "Source" in title:
        assert found == {"web:001": [A]}
    else:
        assert found["web:002"] == [B]


@pytest.mark.parametrize("title", ["**Release notes (web:002)**", "**Two** (web:002)"])
def test_a_bold_line_is_a_remark_only_if_its_tag_has_an_entry(title: str) -> None:
    text = f"{entry(1, A)}{title}\n- {B}\n"
    assert (urls_of(text), problems_of(text)) == ({"web:001": [A]}, [(4, "bad_entry")])
    text += entry(2, C)
    assert (urls_of(text), problems_of(text)) == ({"web:001": [A, B], "web:002": [C]}, [])


@pytest.mark.parametrize("remark", ["**Note:** replaces web:007", "**Unlike web:007**, it works."])
def test_a_remark_on_a_retired_tag_does_not_end_an_entry(remark: str) -> None:
    text = f"{entry(1, A)}{remark}\n\n- {B}\n"
    assert (urls_of(text), problems_of(text)) == ({"web:001": [A, B]}, [])


def test_a_bold_line_that_may_be_a_sentence_is_a_problem() -> None:
    text = f"{entry(1, A)}**[web:002] was second**\n- {B}\n"
    assert (urls_of(text), problems_of(text)) == ({"web:001": [A]}, [(4, "bad_entry")])


def test_a_url_beside_a_bullet_with_a_new_tag_goes_to_neither_entry() -> None:
    text = f"{entry(1, A)}- [web:002]: Two\n- {B}\n"
    assert (urls_of(text), problems_of(text)) == ({"web:001": [A]}, [(4, "bad_entry")])


@pytest.mark.parametrize(
    "between",
    [
        "- web:002: the newer edition",
        f"[name]: {C}",
        "[name]: notes.md",
        "[001]: notes.md",
        f"[web:001]: {A}",
        f"Unlike [web:002].\n\n[web:002]: {C}",
        "Unlike [web:002].\n\n[web:002]: #two",
        "As we say in\n[web:002] (section 4).",
        "- A remark that wraps before\n  web:002: the newer edition",
        "**Replaced by web:002**",
        "#12 is about web:002",
    ],
)
def test_link_definitions_and_remarks_do_not_end_an_entry(between: str) -> None:
    text = f"{entry(1, A)}{between}\n\n- {B}\n\n{entry(2, C)}"
    assert (urls_of(text), problems_of(text)) == ({"web:001": [A, B], "web:002": [C]}, [])


def test_a_label_does_not_shadow_the_link_definition_of_its_tag() -> None:
    text = f"[web:002]: Two\n- [The page][web:002]\n\n[web:002]: {B}"
    assert (urls_of(text), problems_of(text)) == ({"web:002": [B]}, [])


@pytest.mark.parametrize("style", ["## {}", "#### {}", "{}\n---"])
@pytest.mark.parametrize("above", [entry(1, A), entry(1)])
def test_a_heading_with_no_tag_is_an_ordinary_heading(style: str, above: str) -> None:
    bracketed, ordinary = (f"{above}{style.format(it)}\n- {B}" for it in ("[name]: text", "Text"))
    assert parse_mapping(bracketed, "m.md") == parse_mapping(ordinary, "m.md")


def test_a_file_saved_on_windows_reads_the_same(tmp_path: Path) -> None:
    text = f"\ufeff### [web:001]: One\r\n- {A}\r\n[web:002]: Two\r\n===\r\n- {B}\r\n"
    write(tmp_path, SETTINGS.file, text)
    entries = read_mapping(tmp_path, SETTINGS).entries
    assert [(it.label, it.urls) for it in entries] == [("One", ((A, 2),)), ("Two", ((B, 5),))]


@pytest.mark.parametrize("style", [*STYLES, "{}", "**{}**"])
@pytest.mark.parametrize("title", ["[web:002]: Two", "[web:002]:"])
@pytest.mark.parametrize("label", ["Three", "Three (3rd)", "./three"])
def test_an_added_entry_reads_back(style: str, title: str, label: str) -> None:
    text = f"{entry(1, A)}{style.format(title)}\n- {B}\n"
    edited = with_entries(text.encode(), [NewEntry("web:003", label, (C,))], "m.md").decode()
    assert urls_of(edited) == {"web:001": [A], "web:002": [B], "web:003": [C]}
    assert parse_mapping(edited, "m.md").entries[2].label == label


def test_every_url_goes_to_its_own_tag_or_that_tag_has_a_problem() -> None:
    random = Random(12)
    for _ in range(1000):
        text, expected = "", {}
        for number in range(1, 6):
            tag, url = f"web:{number:03}", f"{A}/{number}"
            title = random.choice([*LABELS, *MISPLACED])
            style = random.choice([*STYLES, *["{}"] * (title in LABELS)])
            heading = style.format(title.replace("002", tag[4:]).replace(":2]", f":{number}]"))
            body = random.choice(
                [f"- {url}", f"\n* <{url}>", f"\n{url}", f"#### Link\n- {url}", ""]
            )
            if random.random() < 0.3:
                heading, body = f"### {tag} — Plain", f"- {url}"
            elif body.startswith("#") and style != "### {}":
                body = f"- {url}"
            text += f"{heading}\n{body}" + random.choice(["\n", "\n\n"])
            expected[tag] = [url] if body else []
        mapping, found = parse_mapping(text, "m.md"), urls_of(text)
        assert mapping == walk_mapping(text, "m.md"), text
        assert found.items() <= expected.items(), text
        assert {tag for tag, urls in expected.items() if urls} <= mapping.tags, text
