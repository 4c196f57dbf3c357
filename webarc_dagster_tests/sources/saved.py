"""Loads an adapter the way a project does, and runs it on saved pages."""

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


def site_url(path):
    return SITE + path if path.startswith("/") else path


def saved_web(pages, redirects=(), failures=()):
    return ScriptedWeb(
        {site_url(path): body for path, body in pages.items()},
        redirects={site_url(old): site_url(new) for old, new in dict(redirects).items()},
        failures={site_url(path): reason for path, reason in dict(failures).items()},
    )


def discover(adapter, web, root=Path(), limits=None, **options):
    """`limits` are keyword arguments for the adapter's `discover`."""
    source = SourceSettings(name="test", adapter=adapter, options=options)
    return list(load_adapter(root, source).discover(web, **(limits or {})))


def paths(items):
    return [item.url and item.url.removeprefix(SITE) for item in items]
