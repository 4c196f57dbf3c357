"""Which part of a page is its text."""

import pytest

from webarc_dagster.model import Rules
from webarc_dagster.parsers.read import read

NAV = "<nav><a href='/'>Home</a> <a href='/about'>About</a></nav>"
FOOTER = "<footer>Copyright Example Ltd</footer>"


def prose(paragraphs: int, subject: str = "pump") -> str:
    return "".join(
        f"<p>Step {n} explains how the {subject} is drained, cleaned and put back together, "
        "and which of its seals should be replaced before the next season begins.</p>"
        for n in range(paragraphs)
    )


def text(html: str, rules: Rules | None = None, url: str = "https://a.example/page") -> str:
    return read(html.encode(), "text/html", url, rules or Rules()).text


@pytest.mark.parametrize(
    "frame",
    [
        "{}",
        "<main>{}</main>",
        NAV + "{}" + FOOTER,
        NAV + "<main>{}</main>" + FOOTER,
        "<header><a href='/'>Site</a></header><article>{}</article>",
        "<form>" + NAV + "<div>{}</div><input></form>",
        "<div class='sidebar-layout'>{}</div>",
        "{}<aside>" + prose(5) + "</aside>",
        "{}<div class='cookie-banner'>" + prose(5) + "<button>OK</button></div>",
    ],
)
def test_a_tiny_page_comes_out_whole_and_alone(frame: str) -> None:
    assert text(frame.format("<h1>Title</h1><p>One line.</p>")) == "# Title\n\nOne line."


def test_a_headline_outside_main_is_kept() -> None:
    page = f"<header><h1>Title</h1>{NAV}</header><main><p>One line.</p></main>{FOOTER}"
    assert text(page) == "# Title\n\nOne line."


@pytest.mark.parametrize(
    "boilerplate",
    [
        "<div class='shareBar'>NOISE</div>",
        "<div id='comments'><div class='comment'>NOISE</div></div>",
        "<div class='newsletter'><h3>NOISE</h3><input></div>",
        "<div><h2>Related articles</h2><div><a href='/b'>NOISE</a> and more</div></div>",
        "<div style='display: none'>NOISE</div>",
        "<noscript>NOISE</noscript>",
    ],
)
def test_boilerplate_around_an_article_is_left_out(boilerplate: str) -> None:
    article = f"<h1>Pumps</h1><div>{prose(6)}</div>"
    assert text(f"<article>{article}{boilerplate}</article>") == text(article)


@pytest.mark.parametrize(
    ("part", "kept"),
    [
        ("<div><span>$1,299.00</span></div>", "$1,299.00"),
        ("<form><div>$12.50</div><button>Buy</button></form>", "$12.50"),
        ("<div class='cta'>From €9 a month</div>", "€9"),
        ("<div><span aria-hidden='true'>$7</span></div>", "$7"),
        ("<div class='meta'>Version 2.4</div>", "2.4"),
        ("<div><a class='btn' href='/d'>Download 3.12.1</a></div>", "3.12.1"),
        ("<table><tr><th>A<th class='actions'>B<tr><td class='author'>Ann<td>2</table>", "Ann | 2"),
        ("<aside class='admonition'>Mind the gap.</aside>", "Mind the gap."),
        ("<details><summary>More</summary>Folded.</details>", "Folded."),
        ("<div role='tabpanel' hidden>Other tab.</div>", "Other tab."),
        ("<section><h3><button>Why?</button></h3><div hidden>Because.</div></section>", "Because."),
        ("<div id='cookies'><h2>Cookies</h2><p>We set two.</p></div>", "We set two."),
        ("<div id='comments'><h2>Comments</h2><p>Start with a hash.</p></div>", "a hash."),
        ("<pre><span class='comment'># why</span>\nx = 1</pre>", "# why"),
        ("<p>Open the menu and choose <span class='menu'>Save</span> there.</p>", "Save"),
        ("<p>Get:</p><ul><li><a href='/a'>Linux</a><li><a href='/b'>macOS</a></ul>", "macOS"),
    ],
)
def test_a_small_fact_beside_a_long_text_is_never_lost(part: str, kept: str) -> None:
    assert kept in text(f"{NAV}<main><h1>Pumps</h1><div>{prose(40)}</div>{part}</main>{FOOTER}")


def test_terms_keep_every_section_even_when_one_dwarfs_the_rest() -> None:
    sections = "".join(
        f"<section><h2>Clause {n}</h2>{prose(60) if n == 3 else '<p>Reserved.</p>'}</section>"
        for n in range(9)
    )
    found = text(f"{NAV}<div><h1>Terms</h1>{sections}</div>")
    assert (found.count("## Clause"), found.count("Reserved.")) == (9, 8)


@pytest.mark.parametrize("size", [0, 1, 5, 50])
@pytest.mark.parametrize("content", ["main", "div"])
@pytest.mark.parametrize("sidebar", ["aside", "div class='sidebar'"])
def test_a_changed_sidebar_does_not_change_the_text(size: int, content: str, sidebar: str) -> None:
    article = f"<{content}><h1>Pumps</h1>{prose(3)}</{content}>"
    assert text(f"{article}<{sidebar}>{prose(size, 'advert')}") == text(article)


def test_a_one_word_edit_changes_only_that_word() -> None:
    for length in range(1, 15):
        page = f"{NAV}<h1>Pumps</h1><div><p>WORD</p>{prose(length)}</div><div>Call us today</div>"
        longer = text(page.replace("WORD", "incomprehensibilities"))
        assert longer == text(page).replace("WORD", "incomprehensibilities")


def test_a_thread_keeps_replies_and_names_but_not_post_counts() -> None:
    posts = "".join(
        f"<div class='comment'><div class='user'><h4>{name}</h4><div>Posts: 12</div></div>"
        f"{prose(2, name + 's pump')}</div>"
        for name in ("Ann", "Bob")
    )
    found = text(f"<h1>Help</h1>{posts}", url="https://a.example/threads/1")
    assert "#### Bob" in found and "Bobs pump" in found and "Posts" not in found


def test_a_page_of_links_keeps_them() -> None:
    links = "".join(f"<li><a href='/{n}'>Report {n}</a>" for n in range(20))
    assert text(f"{NAV}<h1>Reports</h1><div><ul>{links}</ul></div>").count("Report ") == 20


def test_a_selector_replaces_detection_and_reads_nested_matches_once() -> None:
    page = "<h1>T</h1><nav class=x>A <b class=x>B</b></nav><table><tr><td class=x>C<td>D</table>"
    assert text(page, Rules(".x, nav")) == "A **B**\n\nC"


def test_a_selector_that_matches_nothing_gives_no_text() -> None:
    assert text("<p>Hello</p>", Rules("#offer")) == ""


@pytest.mark.parametrize("selector", [None, "p"])
def test_ignored_elements_are_removed_first(selector: str | None) -> None:
    page = "<p>Price <i class=t><i class=t>12:01</i></i></p>"
    assert text(page, Rules(selector, (".t",))) == "Price"
    assert text(page, Rules(selector, ("html", "body"))) == ""


def test_a_chapters_list_of_pages_is_kept_but_not_a_pages_list_of_itself() -> None:
    entries = "<li class=toctree-l1><a href=a>Files</a><li class=toctree-l2><a href=a#b>Open</a>"
    assert "Open" in text(f"<h1>Guide</h1>{prose(3)}<div class=toctree><ul>{entries}</ul></div>")
    assert "Open" not in text(f"<h1>Guide</h1><div class=toc><a href=#b>Open</a></div>{prose(3)}")


def test_a_part_streamed_after_the_page_is_read_in_its_place() -> None:
    page = (
        "<main><h1>Pumps</h1><!--$?--><template id='B:0'></template><p>Loading</p><!--/$-->"
        "<p>Last.</p></main><div hidden id='S:0'><p>First.</p><template id='P:1'></template></div>"
        "<div hidden id='S:1'><p>Second.</p></div>"
    )
    assert text(page) == "# Pumps\n\nFirst.\n\nSecond.\n\nLast."


def test_an_unclosed_frame_in_noscript_does_not_swallow_the_page() -> None:
    assert text("<body><noscript><iframe src='/t' /></noscript><p>One line.</p>") == "One line."


def test_a_wrapper_named_for_the_sidebar_keeps_the_main_part_in_it() -> None:
    links = "".join(f"<h2><a href=/{n}>Report {n} on the northern pumps</a></h2>" for n in range(9))
    page = f"<h1>Pumps</h1>{prose(3)}<div class=content-sidebar-wrap><main>{links}</main></div>"
    assert "Report 8" in text(page)


def test_a_warning_is_kept_unless_it_waits_hidden_for_a_script() -> None:
    page = "<h1>Pumps</h1>" + prose(3) + "<div class=warning {}>Beware.</div>"
    assert "Beware" in text(page.format(""))
    assert "Beware" not in text(page.format("style='display:none'"))


def test_a_selector_may_count_a_script_among_its_siblings() -> None:
    assert text("<div><script>x</script><p>A<p>B</div>", Rules("div > :nth-child(2)")) == "A"


LINKS = "<ul><li><a href=/a>NOISE on valves</a><li><a href=/b>NOISE on pipes</a></ul>"
SIGN_UP = "<form><input type=email><button>Go</button></form>"


@pytest.mark.parametrize("title", ["<h3>Related resources</h3>", "<p><b>You may also like</b></p>"])
def test_related_links_inside_an_article_are_dropped_without_any_of_its_text(title: str) -> None:
    article = f"<h1>Pumps</h1>{prose(9)}{{}}{prose(2, 'valve')}"
    assert text(article.format(title + LINKS)) == text(article.format(""))


def test_text_after_a_line_that_only_resembles_a_related_heading_is_kept() -> None:
    page = f"<h1>Pumps</h1>{prose(9)}<p>Read more below</p><div><div>$5</div><div>Red</div></div>"
    assert "$5" in text(page)


def test_a_signup_form_is_left_out_unless_it_has_a_price_or_is_an_example() -> None:
    page = f"<h1>Pumps</h1>{prose(20)}<div><p>{{}}</p>{SIGN_UP}</div>"
    assert "inbox" not in text(page.format("Get pumps in your inbox."))
    assert "$4" in text(page.format("Subscribe for $4."))
    assert "validates" in text(page.format("This field validates itself."))


def test_a_title_given_twice_is_read_once_but_equal_values_all_stay() -> None:
    page = "<div>Pumps</div><h1>Pumps</h1><h2>Plans</h2><h2>Plans</h2><div>Yes</div><div>Yes</div>"
    assert text(page) == "# Pumps\n\n## Plans\n\nYes\n\nYes"


@pytest.mark.parametrize(
    ("quoted", "stays"),
    [(prose(1), False), (prose(1).replace("seals", "valves"), True), (prose(1, "boiler"), True)],
    ids=["repeated", "altered", "from elsewhere"],
)
def test_a_reply_loses_its_quote_only_if_it_repeats_an_earlier_post(
    quoted: str, stays: bool
) -> None:
    reply = f"<div><blockquote><div>Ann said:</div>{quoted}</blockquote><p>Thanks.</p></div>"
    page = (
        f"<h1>Help</h1><div>{prose(1)}</div>{reply}{reply.replace('Thanks.', 'Thanks. Same here.')}"
    )
    found = text(page, url="https://a.example/threads/1")
    assert (found.count("> Step 0"), found.count("Thanks.")) == (2 * stays, 2)
    assert "\nStep 0" in found


def test_teasers_in_an_aside_are_not_mistaken_for_the_article() -> None:
    article = f"<div><h1>Pumps</h1>{prose(3)}</div>"
    teasers = f"<div class=post-content>{prose(1, 'advert')}</div>" * 9
    assert text(f"<body>{article}<aside>{teasers}</aside>") == text(article)


def test_a_class_that_switches_the_sidebar_off_does_not_name_one() -> None:
    part = "<div class=sidebar-enabled--false><div>Key points</div></div>"
    assert "Key points" in text(f"<h1>Pumps</h1><div>{prose(1)}</div>{part}<div>{prose(1, 'tap')}")
