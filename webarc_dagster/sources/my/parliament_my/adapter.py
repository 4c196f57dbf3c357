"""Walks the site: for each language and chamber, the current bills and then the archive."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from webarc_dagster.config.values import OneOrMany
from webarc_dagster.sources.adapter import Adapter, Document, Item, ListingError, Options, Web
from webarc_dagster.sources.my.parliament_my import pages
from webarc_dagster.sources.my.parliament_my.bill import Bill
from webarc_dagster.sources.my.parliament_my.identity import bill_ids, merge
from webarc_dagster.sources.twins import numbered

PAGES = {"dr": "bills-dewan-rakyat.html", "dn": "bills-dewan-negara.html"}
RECHECK_PAST_YEARS_SECONDS = 90 * 24 * 3600
CURRENT_PAGE_YEARS = 3  # How many years back the current page may reach.

BillReader = Callable[[Document, pages.ReportProblem], Iterator[Bill]]


class ParliamentMyOptions(Options):
    base_url: str = Field("https://www.parlimen.gov.my", pattern=r"^https?://[^?#\s]+$")
    chambers: Annotated[list[Literal["dr", "dn"]], OneOrMany] = Field(["dr", "dn"], min_length=1)
    languages: Annotated[list[Literal["en", "bm"]], OneOrMany] = Field(["en", "bm"], min_length=1)
    years: list[Annotated[int, Field(ge=1959, le=2099)]] | None = Field(None, min_length=1)


class ParliamentMy(Adapter[ParliamentMyOptions]):
    sections = ("chamber", "language", "year")

    def discover(self, web: Web) -> Iterator[Item]:
        # The site keeps the language in the session, so finish one before starting the next.
        for language in dict.fromkeys(self.options.languages):
            for chamber in dict.fromkeys(self.options.chambers):
                named = bill_ids(self._bills(web, chamber, language), chamber, language)
                items = (_item(bill_id, bill, chamber, language) for bill_id, bill in named)
                yield from numbered(items, web.earlier)

    def _bills(self, web: Web, chamber: str, language: str) -> list[Bill]:
        url = f"{self.options.base_url.rstrip('/')}/{PAGES[chamber]}?uweb={chamber}&lang={language}"
        current = _read(web, url, language, pages.current_bills)
        archived: list[Bill] = []
        for year in filter(self._wants, _years(web, f"{url}&arkib=yes&ajx=0")):
            reader = partial(pages.archived_bills, year=year)
            archived += _read(web, f"{url}&arkib=yes&ajx=1&id=0_{year}", language, reader)
        if not current:
            # The archive lacks the current page's dates for these bills, so the dates would seem to
            # come and go.
            recent = date.today().year - CURRENT_PAGE_YEARS
            archived = [bill for bill in archived if bill.details or bill.year < recent]
        return merge([bill for bill in current if self._wants(bill.year)], archived)

    def _wants(self, year: int) -> bool:
        return self.options.years is None or year in self.options.years


def _years(web: Web, url: str) -> list[int]:
    try:
        return pages.archive_years(web.get(url))
    except ListingError as error:
        web.report(str(error))
        return []


def _read(web: Web, url: str, language: str, reader: BillReader) -> list[Bill]:
    """The bills of one listing; or none, and the reason is reported."""
    try:
        # The response that switches the session may be in the old language.
        for _ in range(2):
            bills = list(reader(web.get(url), web.report))
            if not bills:
                raise ListingError(f"{url} lists no bills")
            languages = {it for bill in bills for it in bill.languages}
            if language in languages or not languages:
                return [replace(bill, listed_at=url) for bill in bills]
        raise ListingError(f"{url} answered in another language than {language!r}")
    except ListingError as error:
        web.report(str(error))
        return []


def _item(bill_id: str, bill: Bill, chamber: str, language: str) -> Item:
    presenters = bill.presenters
    return Item(
        key=f"{bill.year}-{bill_id}",
        url=bill.url,
        title=bill.title or bill.code,
        path=f"pdf/{bill.year}/{bill_id}",
        recheck_after=RECHECK_PAST_YEARS_SECONDS if bill.year < date.today().year else 0,
        listed_at=None if bill.url else bill.listed_at,
        fields={
            "code": bill.code or None,
            "year": bill.year,
            "chamber": chamber,
            "language": language,
            "title": bill.title or None,
            "status": bill.status or None,
            **bill.dates,
            "presenter": presenters[0] if presenters else None,
            "final_presenter": presenters[-1] if len(presenters) > 1 else None,
        },
    )
