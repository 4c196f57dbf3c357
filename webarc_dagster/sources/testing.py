"""Test an adapter on saved pages, with no network."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from webarc_dagster.sources.adapter import Document, Item, ListingError


@dataclass
class SavedWeb:
    """A fake `Web` for tests: `pages` maps each URL to its body."""

    pages: Mapping[str, str | bytes]
    asked: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    source: str = field(default="test", kw_only=True)
    earlier: Mapping[str, Item] = field(default_factory=dict, kw_only=True)

    def get(self, url: str) -> Document:
        self.asked.append(url)
        if url not in self.pages:
            raise ListingError(f"{url} is not among the saved pages", "not_found")
        body = self.pages[url]
        if isinstance(body, str):
            return Document(url, body.encode(), "text/html; charset=utf-8")
        return Document(url, body)

    def visit(self, item: Item) -> Document:
        return self.get(item.url or "")

    def report(self, problem: str) -> None:
        self.problems.append(problem)
