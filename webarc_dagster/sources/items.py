"""Turns what an adapter yields into targets, and refuses what could not be stored safely."""

import json
import re

from webarc_dagster.clock import parse_moment
from webarc_dagster.errors import UsageError
from webarc_dagster.model import LISTING_PAGES, Target
from webarc_dagster.sources.adapter import Item, ListingError
from webarc_dagster.urls import redact

_MAX_KEY_CHARS = 200
_MAX_TITLE_CHARS = 500
_MAX_FIELDS_BYTES = 100_000
# Control characters would break a line of the working state. `...` and `|` mean something to
# Dagster.
_INVALID_IN_KEY = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff|]|\.\.\.|^\s|\s$")


def target_of(source: str, item: Item, listed_at: str) -> Target:
    """`listed_at` is the URL of the listing page, which is used for a record that has none."""
    key = item.key
    if not all(isinstance(it, str) for it in (key, item.title, item.path, item.url or "")):
        raise ListingError(f"the key, URL, title and path of the item {key!r} must be strings")
    if (
        not 0 < len(key) <= _MAX_KEY_CHARS
        or _INVALID_IN_KEY.search(key)
        or key.startswith(LISTING_PAGES)
    ):
        raise ListingError(
            f"the key {key[:_MAX_KEY_CHARS]!r} is unfit: it needs 1 to {_MAX_KEY_CHARS} "
            "characters, and no control character, `|` or `...`"
        )
    try:
        fields = json.dumps(dict(item.fields), allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError) as error:
        raise ListingError(f"the fields of {key} are not JSON values: {error}") from None
    if len(fields) > _MAX_FIELDS_BYTES:
        raise ListingError(f"the fields of {key} are over {_MAX_FIELDS_BYTES:,} bytes")
    return Target(
        key=f"{source}:{key}",
        url=item.url or item.listed_at or listed_at,
        title=redact(" ".join(item.title.split())[:_MAX_TITLE_CHARS]),
        path=item.path,
        fields={name: _without_secrets(value) for name, value in json.loads(fields).items()},
        recheck_after=item.recheck_after,
        modified=_latest_instant(item.modified),
        parent=item.parent,
        is_record=not item.url,
    )


def item_of(target: Target) -> Item:
    url = None if target.is_record else target.url
    return Item(target.key.partition(":")[2], url, target.title, target.fields)


def _without_secrets(value: object) -> object:
    if isinstance(value, dict):
        return {name: _without_secrets(it) for name, it in value.items()}
    if isinstance(value, list):
        return list(map(_without_secrets, value))
    return redact(value) if isinstance(value, str) and "://" in value else value


def _latest_instant(modified: str | None) -> str | None:
    if not modified:
        return None
    try:
        return parse_moment(modified, end=True)
    except UsageError:
        return "9999"  # An unreadable date must not make an old copy look current.
