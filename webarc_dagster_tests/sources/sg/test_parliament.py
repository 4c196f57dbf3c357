import pytest

from webarc_dagster.sources.adapter import ListingError
from webarc_dagster.sources.sg.parliament_sg.adapter import PAGE, ParliamentSg, ParliamentSgOptions
from webarc_dagster.sources.testing import SavedWeb
from webarc_dagster_tests.parsers.test_pdf import pdf
from webarc_dagster_tests.support.loopback import Page

BASE = "https://parliament.example"


def bill(number="3/2025", second="04.02.2025", passed="", href="/media/ferries.pdf", size="12.5"):
    title = f"<span>Ferries (Amendment) Bill (PDF, {size} KB)</span>"
    link = f"<a href='{href}'>{title}</a>" if href else title
    return (
        f"<div class='indv-bill'><div class='row bill-title 2'><div>{link}</div>"
        f"<div class='bill-no'><b>Bill No:</b> <!-- -->{number}</div></div><div class='row'>"
        "<div><b>Date Introduced:</b> <br/> <!-- -->07.01.2025</div>"
        f"<div><b>Date of 2nd Reading:</b> <br/> <!-- -->{second}</div>"
        f"<div><b>Date Passed:</b> <br/>{passed}</div></div></div>"
    )


def discover(*blocks):
    web = SavedWeb({BASE + PAGE: "".join(blocks)})
    return list(ParliamentSg(ParliamentSgOptions(base_url=BASE)).discover(web)), web.problems


def test_a_bill_gives_its_pdf_and_every_field_even_on_a_page_cut_short():
    (item,), problems = discover(bill(passed="05.02.2025"), "<ul><li><a target='_sel")
    assert (item.key, item.path, problems) == ("2025-3", "pdf/2025/bill-3", [])
    assert item.url == f"{BASE}/media/ferries.pdf"
    assert item.fields == {
        "code": "3/2025",
        "year": 2025,
        "title": "Ferries (Amendment) Bill",
        "status": "passed",
        "first_reading": "2025-01-07",
        "second_reading": "2025-02-04",
        "passed_on": "2025-02-05",
    }


@pytest.mark.parametrize("written", ["", "Next Available Sitting", "30.02.2025"])
def test_an_invalid_date_is_none_and_never_the_next_labels_date(written):
    (item,), _ = discover(bill(second=written, passed="05.02.2025"))
    assert item.fields["second_reading"] is None


def test_the_size_of_the_pdf_is_not_part_of_the_record():
    assert discover(bill(size="99")) == discover(bill())


def test_a_bill_needs_only_a_number_or_a_link_and_is_reported_without_both():
    (unnumbered, unlinked), problems = discover(bill(href=""), bill(""), bill("", href=""))
    assert (unlinked.key, unlinked.url) == ("2025-3", None)
    assert unnumbered.fields["code"] is None
    assert unnumbered.fields.keys() == unlinked.fields.keys()
    assert len(problems) == 1


def test_a_repeated_number_leaves_the_older_bill_its_key():
    (older, newer), _ = discover(bill(href="/media/again.pdf"), bill())
    assert [older] == discover(bill())[0]
    assert (newer.key, newer.path) == ("2025-3-2", "pdf/2025/bill-3-2")


def test_a_page_without_bills_is_an_error():
    with pytest.raises(ListingError, match="lists no bills"):
        discover("<p>Under maintenance</p>")


def test_a_bill_that_leaves_the_page_is_not_gone(site, workspace):
    workspace.configure(
        f'[[source]]\nname = "sg"\nadapter = "parliament_sg"\n'
        f'options = {{ base_url = "{site.origin}" }}\n'
    )
    site.serve("/media/ferries.pdf", Page(pdf(["A bill"]), content_type="application/pdf"))
    site.serve(PAGE, bill("4/2025") + bill("3/2025"))
    workspace.fetch("sg")
    site.serve(PAGE, bill("5/2025") + bill("4/2025"))
    assert workspace.fetch("sg")["sg:2025-3"].outcome != "gone"
    assert "raw/sg/pdf/2025/bill-5.pdf" in workspace.files("raw")
