"""Which key each URL of an entry has, so that history stays with the URL it belongs to."""

from collections.abc import Iterable, Iterator, Mapping

from webarc_dagster.mapping.mapping_file import MappingEntry
from webarc_dagster.mapping.tags import bare_tag, is_canonical, tag_order
from webarc_dagster.urls import redact


def keyed(
    entries: Iterable[MappingEntry], known: Mapping[str, str]
) -> Iterator[tuple[str, str, MappingEntry]]:
    """Each key with its URL and entry. `known` has the redacted URL of every key ever seen."""
    further: dict[str, list[str]] = {}
    for key in known:
        if "." in key and is_canonical(key):
            further.setdefault(bare_tag(key), []).append(key)
    for entry in entries:
        if len(entry.urls) == 1 and entry.tag not in further:
            yield entry.tag, entry.urls[0].url, entry
        else:
            past = sorted(further.get(entry.tag, ()), key=tag_order)
            yield from _assign(entry, past, known)


def _assign(
    entry: MappingEntry, further: list[str], known: Mapping[str, str]
) -> Iterator[tuple[str, str, MappingEntry]]:
    # URLs that differ only in a secret look alike here, and take their keys in order.
    holders: dict[str | None, list[str]] = {}
    for key in reversed([entry.tag, *further]):
        holders.setdefault(known.get(key), []).append(key)
    held = [keys.pop() if (keys := holders.get(redact(link.url))) else None for link in entry.urls]
    bare_is_free = entry.tag not in held
    highest = max(tag_order(further[-1])[1], 1) if further else 1
    for link, kept in zip(entry.urls, held, strict=True):
        if kept:
            yield kept, link.url, entry
        elif bare_is_free:
            bare_is_free = False
            yield entry.tag, link.url, entry
        else:
            highest += 1
            yield f"{entry.tag}.{highest}", link.url, entry
