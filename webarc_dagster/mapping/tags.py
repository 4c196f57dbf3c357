"""Parses web tags, and gives each its canonical spelling."""

import re
from collections.abc import Iterable

# Bounded, so that `int` is cheap and a key is always a valid file name.
TAG = r"web ?[:：] ?([0-9]{1,18}+)(?:\.([0-9]{1,9}+))?(?![^\W_]|\.[0-9])"

_TAG_ALONE = re.compile(rf"{TAG}|\[{TAG}\]", re.IGNORECASE)
_CANONICAL = re.compile(r"web:(?:[0-9]{3}|[1-9][0-9]{3,17})(?:\.(?:0|[1-9][0-9]{0,8}))?")


def format_tag(number: str, sub: str | None = None) -> str:
    """The key for the two groups of digits that `TAG` captures."""
    tag = "web:" + number.lstrip("0").zfill(3)
    return f"{tag}.{int(sub)}" if sub else tag


def canonical_key(text: str) -> str | None:
    """`web:001` for `web:1`, `WEB:001` or `[web:1]`. None if the text is not a web tag."""
    found = _TAG_ALONE.fullmatch(text.strip())
    return format_tag(found[1] or found[3], found[2] or found[4]) if found else None


def is_canonical(key: str) -> bool:
    return bool(_CANONICAL.fullmatch(key))


def tag_order(key: str) -> tuple[int, ...]:
    """Sorts canonical keys by number: `web:999`, `web:999.2`, `web:999.10`, `web:1000`."""
    return tuple(map(int, key.partition(":")[2].split(".")))


def bare_tag(key: str) -> str:
    """The tag of the entry that a key belongs to."""
    return key.partition(".")[0]


def highest_number(keys: Iterable[str]) -> int:
    """The highest number among canonical keys, or 0 if there are none."""
    return max((tag_order(key)[0] for key in keys), default=0)
