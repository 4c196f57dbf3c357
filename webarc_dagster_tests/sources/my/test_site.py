from dataclasses import replace

import pytest

from webarc_dagster_tests.parsers.test_pdf import pdf
from webarc_dagster_tests.sources.my.malaysia import THIS_YEAR, Parliament, Row

TABLED = Row(1, status="First Reading")
UNPRINTED = Row(2, status="First Reading", file=None)
LAST_YEARS = Row(3, THIS_YEAR - 1, status="First Reading")
OLD = Row(4, 2017)


def key(row):
    return f"bills:{row.year}-DR-{row.number}-en"


def configure(workspace, site, options):
    workspace.configure(
        '[[source]]\nname = "bills"\nadapter = "parliament_my"\n'
        f'options = {{ base_url = "{site.origin}"{options} }}\n'
    )


@pytest.fixture
def parliament(site, workspace):
    site.pages = Parliament([TABLED, UNPRINTED, LAST_YEARS], [OLD, OLD, Row(5, 1995)])
    configure(workspace, site, ', chambers = ["dr"], languages = ["en"]')
    return site.pages


def fetch(workspace):
    workspace.project.fetch("bills")
    rows = workspace.project.status()
    return {row.key: row for row in rows if row.fields and "chamber" in row.fields}


def test_every_row_of_both_chambers_is_accounted_for_in_its_own_language(
    parliament, site, workspace
):
    configure(workspace, site, "")
    bills = fetch(workspace)
    assert len(bills) == 6 * 4
    assert {bill.outcome for bill in bills.values()} == {"new"}
    files = {path: body for path, body in workspace.files("raw").items() if path.endswith(".pdf")}
    assert len(files) == 5 * 4
    assert b"DR 4 - en.pdf" in files["raw/bills/pdf/2017/DR-4-en.pdf"]
    assert b"DR 4 - bm.pdf" in files["raw/bills/pdf/2017/DN-DR-4-bm-2.pdf"]


def test_a_second_run_requests_no_past_year_and_downloads_nothing(parliament, workspace):
    fetch(workspace)
    parliament.pdf_responses.clear()
    assert {bill.versions for bill in fetch(workspace).values()} == {1}
    assert parliament.pdf_responses == [(TABLED.path(), 304)]


@pytest.mark.parametrize("row", [TABLED, UNPRINTED, LAST_YEARS], ids=["pdf", "record", "past"])
def test_a_new_status_is_a_change_though_the_pdf_is_the_same(parliament, workspace, row):
    fetch(workspace)
    parliament.current[parliament.current.index(row)] = replace(row, status="Passed")
    bill = fetch(workspace)[key(row)]
    assert (bill.outcome, bill.fields["status"]) == ("changed", "passed")
    (change,) = workspace.json("changes")
    assert change["key"] == key(row)
    assert "passed" in change["diff"]


def test_a_silently_republished_pdf_is_a_new_version(parliament, workspace):
    fetch(workspace)
    parliament.files[TABLED.path()] = pdf(["A bill for an Act", "With a new clause"])
    bill = fetch(workspace)[key(TABLED)]
    assert (bill.outcome, bill.versions) == ("changed", 2)


def test_a_record_that_gains_a_pdf_continues_its_history(parliament, workspace):
    fetch(workspace)
    parliament.current[1] = replace(UNPRINTED, file="late copy.pdf")
    bill = fetch(workspace)[key(UNPRINTED)]
    assert (bill.versions, bill.raw_path) == (2, f"raw/bills/pdf/{THIS_YEAR}/DR-2-en.pdf")


def test_a_record_shows_the_listing_that_it_is_on(parliament, workspace):
    assert fetch(workspace)[key(UNPRINTED)].url.endswith("?uweb=dr&lang=en")


def test_an_older_bill_that_turns_up_with_the_same_code_takes_over_no_key(parliament, workspace):
    fetch(workspace)
    parliament.current.append(replace(TABLED, title="A Bill", first_reading="01/01/{year}"))
    bills = fetch(workspace)
    assert (bills[key(TABLED)].outcome, bills[f"{key(TABLED)}-2"].label) == ("unchanged", "A Bill")


def test_a_move_to_the_archive_is_no_change(parliament, workspace):
    parliament.current.append(Row(6))
    fetch(workspace)
    parliament.archive.append(parliament.current.pop())
    assert fetch(workspace)[key(Row(6))].outcome == "unchanged"


def test_a_notice_in_place_of_a_pdf_is_not_stored_as_the_bill(parliament, workspace):
    parliament.files[OLD.path()] = "File does not exist (1)"
    bill = fetch(workspace)[key(OLD)]
    assert (bill.outcome, bill.versions) == ("gone", 0)
    assert bill.fields["status"] == "passed"


def test_one_year_that_shrinks_delists_nothing_though_most_bills_remain(parliament, workspace):
    parliament.archive += [Row(number, 1995) for number in (6, 7, 8)]
    fetch(workspace)
    del parliament.archive[-3:]
    assert {bill.reason for bill in fetch(workspace).values()} == {None}
    (problem,) = workspace.project.catalog.listing("bills").problems
    assert "3 of 4 targets" in problem.message


def test_a_year_that_fails_delists_nothing_and_fails_the_run(parliament, workspace):
    fetch(workspace)
    parliament.down = "id=0_1995"
    workspace.run("fetch", "bills", status=1)
    assert "gone" not in {row["outcome"] for row in workspace.json("status", status=1)}
