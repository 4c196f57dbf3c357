"""Finds the rows that are the same bill, and gives each bill a stable id."""

import re
from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256

from webarc_dagster.sources.my.parliament_my.bill import Bill


def merge(current: list[Bill], archived: list[Bill]) -> list[Bill]:
    """A bill in both listings counts once. The current page's row is kept: it has more details."""
    remaining = defaultdict(list)
    for bill in archived:
        remaining[bill.year, bill.code].append(bill)
    for bill in current:
        same_code = remaining[bill.year, bill.code]
        if duplicate := next((other for other in same_code if _is_same(bill, other)), None):
            same_code.remove(duplicate)
    return current + [bill for bills in remaining.values() for bill in bills]


def bill_ids(bills: list[Bill], chamber: str, language: str) -> Iterator[tuple[str, Bill]]:
    """Ids such as `DR-42-en`. Of bills that share one, the oldest comes first."""
    for bill in sorted(bills, key=_sort_key):
        yield f"{_name(bill, chamber)}-{language}", bill


def _is_same(one: Bill, other: Bill) -> bool:
    # The code alone is not enough, since codes repeat.
    return one.title == other.title or (one.url is not None and one.url == other.url)


def _name(bill: Bill, chamber: str) -> str:
    code = bill.code.upper().replace(".", "").replace(f"/{bill.year}", "")
    words = re.findall(r"[A-Z]+|[0-9]+", code[:40])
    if not words:
        words = [sha256((bill.title or bill.url or "").encode()).hexdigest()[:8]]
    # The Senate lists most bills under their code in the lower house: DN-DR-42.
    return "-".join(words if words[0] == chamber.upper() else [chamber.upper(), *words])


def _sort_key(bill: Bill) -> tuple[str, ...]:
    """Orders bills by their content, not their position, with the most stable values first."""
    last = "\uffff"
    return bill.dates["first_reading"] or last, bill.title, bill.url or last, repr(bill)
