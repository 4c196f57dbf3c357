from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from webarc_dagster.sources.my.parliament_my.adapter import ParliamentMy, ParliamentMyOptions
from webarc_dagster.sources.testing import SavedWeb
from webarc_dagster_tests.sources.my.malaysia import THIS_YEAR, Row, listings, year_file

BASE = "https://parliament.example"
CURRENT = "/bills-dewan-rakyat.html?uweb=dr&lang=en"
YEARS = f"{CURRENT}&arkib=yes&ajx=0"
YEAR = f"{CURRENT}&arkib=yes&ajx=1&id=0_"
NEW, OLD = Row(900), Row(900, 1995)


def discover(pages, **options):
    web = SavedWeb({BASE + path: body for path, body in pages.items() if body is not None})
    options = {"base_url": BASE, "chambers": ["dr"], "languages": ["en"], **options}
    items = list(ParliamentMy(ParliamentMyOptions(**options)).discover(web))
    assert len({item.key.lower() for item in items}) == len(items)
    assert len({item.path.lower() for item in items}) == len(items)
    assert len({tuple(item.fields) for item in items}) <= 1
    return {item.key: item for item in items}, web


def listed(current=(), archive=()):
    items, web = discover(listings([NEW, *current], [OLD, *archive]))
    assert not web.problems
    del items[f"{THIS_YEAR}-DR-900-en"], items["1995-DR-900-en"]
    return items


@pytest.fixture(params=["current", "archive"])
def read(request):
    """The item of one row, from either kind of listing."""

    def read(row):
        (item,) = listed(**{request.param: [row]}).values()
        return item

    return read


def test_a_row_gives_its_pdf_and_every_field(read):
    item = read(Row(42, 2024))
    assert (item.key, item.path) == ("2024-DR-42-en", "pdf/2024/DR-42-en")
    assert item.url == f"{BASE}/files/billindex/pdf/2024/DR%2042%20-%20en.pdf"
    assert item.fields == {
        "code": "D.R.42/2024",
        "year": 2024,
        "chamber": "dr",
        "language": "en",
        "title": "Lighthouses (Amendment) Bill",
        "status": "passed",
        "first_reading": "2024-03-04",
        "second_reading": "2024-03-05",
        "referred_on": None,
        "passed_on": "2024-03-06",
        "withdrawn_on": None,
        "presenter": "Minister of Finance",
        "final_presenter": "Deputy Minister of Finance",
    }


@pytest.mark.parametrize(
    "code", ["D.R. 7/2017", "D.R  7/2017", "D.R.07/2017", "D.R.7//2017", "dr7/17"]
)
def test_every_spelling_of_a_code_is_one_key(read, code):
    item = read(Row(7, 2017, code=code))
    assert (item.key, item.fields["code"]) == ("2017-DR-7-en", "D.R.7/2017")


@pytest.mark.parametrize(
    ("code", "key"),
    [
        ("D.R.7/2017 ARKIB", "2017-DR-7-ARKIB-en"),
        ("D.R.7/2016", "2017-DR-7-2016-en"),
        ("D.R.7A/2017", "2017-DR-7-A-en"),
        ("D.N.7/2017", "2017-DR-DN-7-en"),
        ("Draft", "2017-DR-DRAFT-en"),
    ],
)
def test_an_unusual_code_keeps_its_unusual_part_in_the_key(read, code, key):
    assert read(Row(7, 2017, code=code)).key == key


def test_a_row_without_a_code_is_still_a_bill(read):
    item = read(Row(7, code=""))
    assert (item.title, item.fields["code"]) == ("Lighthouses (Amendment) Bill", None)


@pytest.mark.parametrize("file", [None, ""])
def test_a_row_without_a_pdf_remains_a_record(read, file):
    assert read(Row(1, file=file)).url is None


def test_a_file_name_is_never_taken_for_url_syntax(read):
    assert read(Row(1, file=r"Owner\'s #2 (a)  b?.pdf")).url.endswith(
        "/Owner's%20%232%20(a)%20%20b%3F.pdf"
    )


@pytest.mark.parametrize("written", ["30/11/-0001", "00/00/0000", "31/02/2020", "", "soon"])
def test_an_impossible_date_is_none(read, written):
    assert read(Row(1, first_reading=written)).fields["first_reading"] is None


@pytest.mark.parametrize("quote", ["'", "&#039;", "&amp;#039;", r"\'", r"\&#039;"])
def test_a_title_is_unescaped_however_often_it_was_escaped(read, quote):
    title = read(Row(1, title=f"Keepers{quote} R&D - Fees&notices (No. 2) Bill")).title
    assert title == "Keepers' R&D - Fees&notices (No. 2) Bill"


@pytest.mark.parametrize(
    ("written", "status"),
    [
        ("Lulus", "passed"),
        ("Ditarik Balik ", "withdrawn"),
        ("Bacaan Kali Kedua dan Ketiga", "second and third reading"),
        ("Second And Third Reading", "second and third reading"),
        ("Dirujuk ke JKPK", "referred to committee"),
        ("Tolak", "rejected"),
        ("Ditangguhkan (Sementara)", "Ditangguhkan (Sementara)"),
        ("", None),
    ],
)
def test_known_statuses_agree_and_others_stay_as_written(read, written, status):
    item = read(Row(1, status=written))
    assert (item.fields["status"], item.title) == (status, "Lighthouses (Amendment) Bill")


def test_chambers_and_languages_share_no_key_and_languages_never_interleave():
    pages = {}
    for chamber in ("dr", "dn"):
        for language in ("en", "bm"):
            pages |= listings([NEW], [OLD], chamber, language)
    items, web = discover(pages, chambers=["dr", "dn", "dr"], languages=["en", "bm"])
    assert len(items) == 8
    assert items["1995-DN-DR-900-bm"].fields == {
        **items["1995-DR-900-en"].fields,
        "chamber": "dn",
        "language": "bm",
    }
    assert ["lang=en" in url for url in web.asked] == [True] * 6 + [False] * 6


def test_a_bill_in_both_listings_is_one_item_as_the_current_page_has_it():
    rows = [Row(1), Row(2, status="Ditarik Balik")]
    assert listed(rows, rows) == listed(rows)


def test_another_bill_under_the_same_code_in_the_archive_is_not_lost():
    assert len(listed([Row(1)], [Row(1, title="Ferries Bill", file="other.pdf")])) == 2


def test_an_archive_row_with_fewer_details_is_not_used_while_the_current_page_is_down():
    rows = [Row(1), Row(2, status="Ditarik Balik")]
    pages = listings(rows, [*rows, Row(3, 1995, status="Ditarik Balik")])
    whole, _ = discover(pages)
    partial, _ = discover({**pages, CURRENT: None})
    assert partial == {key: whole[key] for key in (f"{THIS_YEAR}-DR-1-en", "1995-DR-3-en")}


def test_a_code_used_again_later_leaves_the_first_bill_its_key():
    later = Row(1, title="Airships Bill", first_reading="01/09/{year}", file="a.pdf")
    items = listed([later, Row(1)])
    assert items.items() > listed([Row(1)]).items()
    assert items[f"{THIS_YEAR}-DR-1-en-2"].title == "Airships Bill"


def test_only_past_years_wait_to_be_rechecked():
    items = listed([Row(1), Row(1, THIS_YEAR - 1)])
    assert items[f"{THIS_YEAR}-DR-1-en"].recheck_after == 0
    assert items[f"{THIS_YEAR - 1}-DR-1-en"].recheck_after == 90 * 86400


def test_years_limit_what_is_requested_and_what_is_listed():
    items, web = discover(listings([NEW], [OLD, Row(1, 1996)]), years=[1996, 2003])
    assert list(items) == ["1996-DR-1-en"]
    assert web.asked == [BASE + CURRENT, BASE + YEARS, f"{BASE}{YEAR}1996"]
    assert not web.problems


@pytest.mark.parametrize(
    ("path", "body", "left"),
    [
        (CURRENT, None, 2),
        (CURRENT, "<p>Under maintenance</p>", 2),
        (YEARS, None, 1),
        (YEARS, "<tree id='0'></tree>", 1),
        (f"{YEAR}1995", None, 2),
        (f"{YEAR}1995", year_file(1995, []), 2),
        (f"{YEAR}1995", year_file(1995, [OLD])[:-30], 2),
        (f"{YEAR}1995", year_file(1996, [OLD]), 2),
        (f"{YEAR}1995", year_file(1995, [OLD], "bm"), 2),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_listing_is_reported_and_the_rest_carries_on(path, body, left):
    items, web = discover({**listings([NEW], [OLD, Row(1, 1996)]), path: body})
    assert len(items) == left
    (problem,) = web.problems
    assert BASE + path in problem


def test_a_row_that_cannot_be_read_is_reported():
    pages = listings([NEW], [OLD])
    pages[CURRENT] = pages[CURRENT].replace("</tbody>", "<tr><td>D.R.5 Ferries</td></tr></tbody>")
    pages[f"{YEAR}1995"] = pages[f"{YEAR}1995"].replace("</tree>", "<item id='0_1995_9'/></tree>")
    items, web = discover(pages)
    assert len(items) == 2
    assert "D.R.5 Ferries" in web.problems[0]
    assert "0_1995_9" in web.problems[1]


def test_a_stray_character_does_not_lose_a_year_of_bills():
    pages = listings([NEW], [OLD])
    pages[f"{YEAR}1995"] = pages[f"{YEAR}1995"].replace("Lighthouses", "Ports &\x0b Docks&rsquo;")
    assert discover(pages)[0]["1995-DR-900-en"].title == "Ports & Docks’ (Amendment) Bill"


@pytest.mark.parametrize(
    "options", [{"chambers": ["senate"]}, {"languages": []}, {"years": [24]}, {"base_url": "x"}]
)
def test_options_that_could_list_nothing_are_refused(options):
    with pytest.raises(ValidationError):
        ParliamentMyOptions(**options)


ROWS = st.builds(
    Row,
    number=st.integers(1, 3),
    year=st.sampled_from([2017, 2018]),
    title=st.text("ab (-)&'<’;#\\", max_size=8),
    status=st.sampled_from(["Passed", "First Reading"]),
    code=st.sampled_from(["D.R.{number}/{year}", "D.R 0{number}/{year}", "{number}", ""]),
    file=st.sampled_from([None, "a.pdf", "b c.pdf"]),
)


@settings(max_examples=60)
@given(st.lists(ROWS, max_size=8), st.randoms(use_true_random=False))
def test_no_row_is_lost_and_their_order_does_not_matter(rows, random):
    for place in ("current", "archive"):
        items = listed(**{place: rows})
        assert len(items) == len(rows)
        assert listed(**{place: random.sample(rows, len(rows))}) == items


@settings(max_examples=40)
@given(st.lists(st.integers(1, 3), max_size=6))
def test_a_key_lasts_from_first_reading_to_the_archive(numbers):
    passed = [Row(number, title=f"Ferries (No. {n}) Bill") for n, number in enumerate(numbers)]
    tabled = [replace(row, status="First Reading", file=None) for row in passed]
    before = {key: item.title for key, item in listed(current=tabled).items()}
    after = listed(archive=[Row(4), *reversed(passed)])
    assert {key: after[key].title for key in before} == before
