"""What holds for every body, however odd."""

import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from webarc_dagster.model import Rules
from webarc_dagster.parsers.read import read

URL = "https://a.example/"
QUICK = settings(max_examples=300, derandomize=True, deadline=None, database=None)
TAGS = "p div b i del code pre ul ol li blockquote table tr td th h1 h2 span sup nav main aside"
PIECES = [
    *(f"<{slash}{tag}>" for tag in TAGS.split() for slash in ("", "/")),
    *["<a href='/x'>", "</a>", "<br>", "<div class=menu>", "<div hidden>", "<img alt='<b>'>"],
    *["&lt;script&gt;", "&lt;", "b&gt;", "](javascript:x)", "```", "~~~", "word", "1.", "&#0;"],
    *"`\\[]()!|*#-: \n\t\f\r\xad",
]
soup = st.lists(st.sampled_from(PIECES), max_size=40).map(lambda pieces: "<body>" + "".join(pieces))


@QUICK
@given(soup, st.sampled_from([Rules(), Rules("body"), Rules("td, li, b")]))
def test_no_page_yields_live_html_or_a_link_it_did_not_have(html: str, rules: Rules) -> None:
    text = read(html.encode(), "text/html", URL, rules).text
    assert not re.search("[\0\f\r]", text)
    for block in MarkdownIt().enable("table").parse(text):
        for token in (block, *(block.children or ())):
            assert token.type not in ("html_block", "html_inline", "image")
            assert token.attrs.get("href", URL + "x") == URL + "x"


@QUICK
@given(
    st.binary(max_size=200).filter(lambda body: b"%PDF" not in body),
    st.sampled_from([None, "text/html", "text/plain; charset=utf-16", "text/html; charset=nope"]),
    st.text(max_size=20),
)
def test_any_bytes_give_storable_text(body: bytes, content_type: str | None, path: str) -> None:
    extraction = read(body, content_type, URL + path)
    assert extraction == read(body, content_type, URL + path)
    assert re.fullmatch("[a-z0-9]+", extraction.extension)
    assert not re.search(b"[\0\f]", extraction.text.encode())


@pytest.mark.parametrize(
    ("opening", "depth"),
    [("<span>", 100_000), ("<div>", 3000), ("<ul><li>x", 2000), ("<table><tr><td>x", 2000)],
)
def test_deep_nesting_neither_recurses_nor_inflates_the_text(opening: str, depth: int) -> None:
    html = "<body>" + opening * depth + "bottom"
    text = read(html.encode(), "text/html", URL).text
    assert text.endswith("bottom")
    assert len(text) < 5 * len(html)


@pytest.mark.parametrize("opening", ["<div>", "<DIV class=x>", "<ul><li>", "<div>".ljust(61)])
def test_a_page_past_the_nesting_limit_is_refused_at_once(opening: str) -> None:
    start = time.process_time()
    with pytest.raises(ValueError, match="limit of 20,000"):
        read((opening * 100_000).encode(), "text/html", URL)
    assert time.process_time() - start < 2


@pytest.mark.parametrize(
    "html",
    [
        "<div>a</div>" * 30_000,
        "<script>" + "'<div>'," * 30_000 + "</script>",
        "<table>" + "<tr><td><div>a" * 21_000 + "</table>",
    ],
    ids=["flat", "in a script", "left open in cells"],
)
def test_many_tags_are_not_mistaken_for_deep_nesting(html: str) -> None:
    assert read(f"<body>{html}<p>End".encode(), "text/html", URL, Rules("p")).text == "End"
