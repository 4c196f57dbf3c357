"""The entries of RSS and Atom feeds."""

from collections.abc import Iterator
from dataclasses import replace

from webarc_dagster.sources.adapter import Adapter, Item, ListingError, Options, Web, key_for
from webarc_dagster.sources.addresses import WEEK, WebUrls, digest, key_from, site_of
from webarc_dagster.sources.feed_file import FeedEntry, read_feed
from webarc_dagster.sources.twins import told_apart
from webarc_dagster.urls import redact

MOST_ENTRIES = 10_000


class FeedOptions(Options):
    url: WebUrls


class Feed(Adapter[FeedOptions]):
    rolling = True

    def discover(self, web: Web) -> Iterator[Item]:
        items: dict[str, Item] = {}
        for url in dict.fromkeys(self.options.url):
            try:
                entries = read_feed(web.get(url))
            except ListingError as error:
                web.report(str(error))
                continue
            if len(entries) > MOST_ENTRIES:
                web.report(f"{redact(url)} has more than the limit of {MOST_ENTRIES:,} entries")
            found = filter(None, (_item(entry, url) for entry in entries[:MOST_ENTRIES]))
            for item in told_apart(found, web.earlier):
                # Feeds of one site share entries; a rare clash is of ids that only count rows.
                if items.setdefault(item.key, item).url != item.url:
                    key = f"{item.key}-{digest(redact(url))}"
                    items[key] = replace(item, key=key)
        yield from items.values()


def _item(entry: FeedEntry, feed: str) -> Item | None:
    if entry.id:
        # An id such as "17" is unique only within its site.
        key = key_from(entry.id if ":" in entry.id else f"{site_of(feed)} {entry.id}")
    elif entry.link:
        # The entries of a changelog often differ only in their fragment.
        key = key_from(entry.link) if "#" in entry.link else key_for(entry.link)
    elif entry.title or entry.text:
        key = key_from(f"{site_of(feed)} {entry.title or entry.text}")
    else:
        return None
    # No date is a field, since many feeds stamp every entry anew on each build.
    fields = {"title": entry.title} if entry.link else {"title": entry.title, "text": entry.text}
    return Item(
        key,
        entry.link,
        entry.title,
        fields,
        recheck_after=WEEK if entry.updated else 0,
        modified=entry.updated or entry.published,
        listed_at=feed,
    )
