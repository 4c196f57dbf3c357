"""Runs an adapter, found as a project finds it, on saved pages."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from webarc_dagster.config import SourceSettings
from webarc_dagster.sources.adapter import ListingError
from webarc_dagster.sources.registry import load_adapter
from webarc_dagster.sources.testing import SavedWeb

SITE = "https://example.org"


@dataclass
class ScriptedWeb(SavedWeb):
    redirects: dict = field(default_factory=dict)
    failures: dict = field(default_factory=dict)  # Each URL, and the reason.
    visited: list = field(default_factory=list)

    def get(self, url):
        if url in self.failures:
            raise ListingError(f"{url} failed", self.failures[url])
        final = self.redirects.get(url, url)
        return replace(super().get(final), url=final)

    def visit(self, item):
        self.visited.append(item.url)
        return super().visit(item)


def at(path):
    return SITE + path if path.startswith("/") else path


def saved(pages, redirects=(), failures=()):
    return ScriptedWeb(
        {at(path): body for path, body in pages.items()},
        redirects={at(old): at(new) for old, new in dict(redirects).items()},
        failures={at(path): reason for path, reason in dict(failures).items()},
    )


def discover(adapter, web, root=Path(), **options):
    source = SourceSettings(name="test", adapter=adapter, options=options)
    return list(load_adapter(root, source).discover(web))


def paths(items):
    return [item.url and item.url.removeprefix(SITE) for item in items]
