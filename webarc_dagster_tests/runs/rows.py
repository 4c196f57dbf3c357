"""A user's adapter: the listing is a JSON array of items."""

import json

from webarc_dagster.sources.adapter import Adapter, Item, Options


class RowsOptions(Options):
    url: str
    first: int | None = None


class Rows(Adapter[RowsOptions]):
    def discover(self, web):
        for row in json.loads(web.get(self.options.url).text)[: self.options.first]:
            yield Item(**row)


class Latest(Rows):
    rolling = True


class Shouting(Rows):
    @staticmethod
    def extract(body, content_type, url):
        return "SHOUTED" if b"whisper" in body else None
