"""One row of a listing, and what the site's wording in either language means."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date

_CODE = re.compile(r"D\W*([RN])\W*0*(\d{1,6})\W+(\d{4}|\d\d)\b(.*)", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,10};)")
_STATUSES = {
    "first reading": "first reading|bacaan (kali )?pertama",
    "second reading": "(the )?second reading|bacaan (kali )?kedua",
    "second and third reading": "second and third reading|bacaan (kali )?kedua dan ketiga",
    "referred to committee": "(referred to|dirujuk( ke)?) jkpk",
    "passed": "passed|lulus|diluluskan",
    "withdrawn": "withdrawn|(di)?tarik balik",
    "rejected": "rejected|(di)?tolak",
    "no two-thirds majority": "(did not obtain a two-thirds|tidak mendapat undi 2/3).*",
}
_DATE_LABELS = {
    "first_reading": "first reading|bacaan (kali )?pertama",
    "second_reading": "(the )?second reading|bacaan (kali )?kedua",
    "referred_on": "referred|dirujuk",
    "passed_on": "passed|diluluskan",
    "withdrawn_on": "withdrawn|ditarik",
}
_PRESENTER_LABELS = {"presented by": "en", "dibentang oleh": "bm"}


@dataclass(frozen=True, slots=True)
class Bill:
    # The year that it is listed under. The Senate lists a bill in the year that it took it up.
    year: int
    code: str
    title: str
    status: str
    url: str | None
    details: tuple[tuple[str, str], ...]  # Lower-case label and value. Labels repeat.
    listed_at: str = field(default="", repr=False)

    @classmethod
    def from_row(
        cls,
        year: int,
        code: str,
        title: str,
        status: str,
        url: str | None,
        details: Iterable[str],
    ) -> "Bill":
        """From the texts as the site writes them; each detail is `label:value`."""
        pairs = (_clean(detail).partition(":") for detail in details)
        labelled = tuple((label.strip().lower(), value.strip()) for label, _, value in pairs)
        return cls(year, _code(_clean(code)), _clean(title), _status(_clean(status)), url, labelled)

    @property
    def dates(self) -> dict[str, str | None]:
        return {name: self._date(pattern) for name, pattern in _DATE_LABELS.items()}

    @property
    def presenters(self) -> list[str]:
        """One for each stage that names somebody."""
        return [value for label, value in self.details if label in _PRESENTER_LABELS and value]

    @property
    def languages(self) -> set[str]:
        """As far as the labels tell. Titles and statuses are often Malay on English pages."""
        return {_PRESENTER_LABELS[label] for label, _ in self.details if label in _PRESENTER_LABELS}

    def _date(self, pattern: str) -> str | None:
        text = " ".join(value for label, value in self.details if re.match(pattern, label))
        if not (found := re.search(r"\b(\d\d?)/(\d\d?)/((?:19|20)\d\d)\b", text)):
            return None  # Such as 30/11/-0001, the site's way to print an empty date.
        try:
            return date(int(found[3]), int(found[2]), int(found[1])).isoformat()
        except ValueError:
            return None


def unescape(text: str) -> str:
    """Undoes the further rounds of HTML and SQL escaping that the site's database holds."""
    text = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}"), text)
    return re.sub(r"\\+(['\"]?)", lambda slashes: slashes[1] or slashes[0], text)


def _clean(text: str) -> str:
    return " ".join(unescape(text).split())


def _code(text: str) -> str:
    """`D.R 7/2024`, `DR. 07//2024` and `D.R.7/24` are all `D.R.7/2024`."""
    if not (found := _CODE.fullmatch(text)):
        return text
    house, number, year, remark = found.groups()
    century = "" if len(year) == 4 else "19" if year >= "59" else "20"  # It first sat in 1959.
    return f"D.{house.upper()}.{number}/{century}{year}{remark}"


def _status(text: str) -> str:
    phrase = text.lower().rstrip(".")
    return next(
        (name for name, pattern in _STATUSES.items() if re.fullmatch(pattern, phrase)), text
    )
