"""The block scanner and the code-span mask, with markdown-it as the oracle."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from webarc_dagster.mapping.blocks import blocks
from webarc_dagster.mapping.spans import visible

ORACLE = MarkdownIt("commonmark", {"maxNesting": 100})
PREFIXES = ["", " ", "  ", "   ", "- ", "* ", "1. ", "2) ", "-   "]
ENDS = [
    "",
    "",
    "W",
    "W",
    "    W",
    "# W",
    "### W #",
    "#W",
    "```",
    "```W",
    "````",
    "~~~",
    "---",
    "==",
]

lines = st.builds(
    lambda prefixes, end: "".join(prefixes) + end,
    st.lists(st.sampled_from(PREFIXES), max_size=2),
    st.sampled_from([*ENDS, "> W", ">", "> ```", "> - W", "<!-- x -->"]),
)


def scanned_words(text: str) -> dict[str, tuple[int, bool]]:
    return {
        word: (number, kind in ("heading", "underlined"))
        for kind, first, content, _ in blocks(text)
        if kind not in ("code", "unclosed")
        for number, line in enumerate(content.split("\n"), first)
        for word in re.findall(r"w\d+", line)
    }


def oracle_words(text: str) -> dict[str, tuple[int, bool]]:
    tokens = ORACLE.parse(text)
    return {
        word: (number, tokens[index - 1].type == "heading_open")
        for index, token in enumerate(tokens)
        if token.type == "inline" and token.map
        for number, line in enumerate(token.content.split("\n"), token.map[0] + 1)
        for word in re.findall(r"w\d+", line)
    }


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(lines, max_size=8))
def test_text_headings_and_code_are_where_commonmark_has_them(generated: list[str]) -> None:
    text = "".join(line.replace("W", f"w{index}") + "\n" for index, line in enumerate(generated))
    assert scanned_words(text) == oracle_words(text)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(["`", "``", "\\", " ", "W", "<!-- W -->"]), max_size=12))
def test_code_spans_and_comments_are_where_commonmark_has_them(generated: list[str]) -> None:
    text = "".join(part.replace("W", f"w{index}") for index, part in enumerate(generated))
    children = ORACLE.parseInline(text)[0].children or []
    shown = " ".join(token.content for token in children if token.type == "text")
    assert re.findall(r"w\d+", visible(text, keep_code=False)) == re.findall(r"w\d+", shown)
