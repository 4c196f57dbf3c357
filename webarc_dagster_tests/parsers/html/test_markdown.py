"""How HTML is written as Markdown. A selector keeps content detection out of the way."""

import pytest

from webarc_dagster.model import Rules
from webarc_dagster.parsers.read import read


def markdown(html: str) -> str:
    return read(html.encode(), "text/html", "https://a.example/docs/page", Rules("body")).text


@pytest.mark.parametrize(
    "text", ["snake_case", "__init__", "c++", "$1,299.00", "2 * 3 < 7", "AT&T", r"C:\dir", "a[0]"]
)
def test_ordinary_text_reads_as_typed(text: str) -> None:
    assert markdown(f"<p>Use {text} here</p>") == f"Use {text} here"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("&lt;script&gt;", r"\<script>"),
        ("&lt;<b></b>script&gt;", r"\<script>"),
        ("[x](javascript:y)", r"[x]\(javascript:y)"),
        ("[x]: https://b.example", r"\[x]: https://b.example"),
        ("# one", r"\# one"),
        ("Wow!<a href='/x'>x</a>", r"Wow\![x](https://a.example/x)"),
        ("<code>a`b</code>", "`` a`b ``"),
    ],
)
def test_page_text_never_becomes_markup(html: str, expected: str) -> None:
    assert markdown(f"<p>{html}</p>") == expected


def test_headings_lists_and_quotes_keep_their_shape() -> None:
    html = """<h2>Steps</h2><ol start=3><li>Mix<ul><li>flour<li>water</ul><li><p>Bake</ol>
    <blockquote><p>Hot.<p>Very <b>hot </b>indeed.</blockquote>"""
    assert markdown(html) == (
        "## Steps\n\n3. Mix\n   - flour\n   - water\n4. Bake\n\n> Hot.\n>\n> Very **hot** indeed."
    )


def test_links_are_absolute_and_honour_the_base() -> None:
    html = "<base href='/v2/'><a href='a (1).html'>A</a> <a href='/../b'>B</a>"
    assert markdown(html) == "[A](https://a.example/v2/a%20%281%29.html) [B](https://a.example/b)"


@pytest.mark.parametrize("href", ["javascript:x()", " JAVA\nSCRIPT:x", "data:text/html,x", "//["])
def test_a_link_that_leads_nowhere_keeps_only_its_text(href: str) -> None:
    assert markdown(f"<a href='{href}'>Open</a>") == "Open"


def test_a_heading_loses_its_permalink_mark() -> None:
    assert markdown("<h2><a href='#u'>Use</a><a href='#u'>¶</a></h2>") == "## Use"


def test_styling_never_changes_a_number_or_splits_a_word() -> None:
    html = "<b>T</b>he <del>$25</del> $19<sup>99</sup> <span>Sale</span><span>$5</span>"
    assert markdown(html) == "The ~~$25~~ $19^99 Sale $5"


def test_values_stay_under_their_headings_in_a_table_with_spans() -> None:
    html = """<table><tr><th>Plan<th colspan=2>Price<tr><td rowspan=2>a|b<td>1<td>2
    <tr><td>3<td><img alt=Yes></table>"""
    assert markdown(html).split("\n") == [
        "| Plan | Price |  |",
        "| --- | --- | --- |",
        r"| a\|b | 1 | 2 |",
        "|  | 3 | Yes |",
    ]


def test_a_layout_table_does_not_become_a_pipe_table() -> None:
    html = "<table><tr><td>Left<td><h1>Title</h1><p>Text<tr><td>A<td>B</table>"
    assert markdown(html) == "Left\n\n# Title\n\nText\n\nA\n\nB"


@pytest.mark.parametrize(
    "html",
    [
        "<div class=highlight-python><pre><b>if</b> a:\n\n\t<span>b  = 1</span>\n</pre></div>",
        "<pre><code class='language-python'>if a:<br><br>\tb  = 1</code></pre>",
        "<pre data-lang=python><div>if a:</div><div class=line></div><div>\tb  = 1</div></pre>",
        "<pre class=lang-python><span class=line>if a:</span>\n<span class=line></span>\n"
        "<span class=line>\tb  = 1</span><button>Copy</button></pre>",
        "<pre class=lang-python><span class=linenos>1</span>if a:\n<span class=linenos>2</span>\n"
        "<span class=linenos>3</span>\tb  = 1</pre>",
        "<table class=highlight-python><tr><td class=linenos><pre>1\n2\n3</pre>"
        "<td><pre>if a:\n\n\tb  = 1</pre></table>",
    ],
)
def test_highlighted_code_keeps_its_whitespace_and_language_and_no_gutter(html: str) -> None:
    assert markdown(html) == "```python\nif a:\n\n\tb  = 1\n```"


def test_code_cannot_close_its_own_fence() -> None:
    assert markdown("<ul><li><pre>```\nx</pre></ul>") == "- ````\n  ```\n  x\n  ````"
