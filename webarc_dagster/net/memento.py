"""Reads a Memento archive (RFC 7089) through the door: its TimeMap, then one of its copies."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.parse import urldefrag, urljoin, urlsplit

from webarc_dagster.clock import timestamp
from webarc_dagster.model import FetchFailure, FetchRequest, FetchResponse
from webarc_dagster.net.blocking import Get

_MOST_PAGES = 10
_LINK = re.compile(r'<([^<>\s]*+)>((?:[^",<]++|"[^"]*+")*+)')
_PARAMETER = re.compile(r';\s*+([\w-]++)\s*+=\s*+(?:"([^"]*+)"|([^;\s]*+))')
# Wayback and pywb put the time in the path. With `id_` after it they add no banner or link.
_STAMP = re.compile(r"/(\d{14})(?:[a-z]{2}_)?/(?=https?:)")


@dataclass(frozen=True, slots=True)
class Memento:
    url: str
    at: str


def mementos(get: Get, timemaps: str, url: str) -> list[Memento] | FetchFailure:
    """All that the archive lists for the URL. Only its own host is asked, whatever it names."""
    pages, found = [timemaps + urldefrag(url).url], {}
    for page in pages:
        response = get(FetchRequest(page))
        if isinstance(response, FetchFailure):
            if response.reason == "not_found":
                continue
            return response
        with response.body:
            text = response.body.read().decode(errors="replace")
        listed = list(links(text))
        if text.strip() and not any("rel" in about for _, about in listed):
            return FetchFailure("error_page", f"{response.final_url} is not a Memento TimeMap")
        for link, about in listed:
            relations = about.get("rel", "").lower().split()
            if not (address := _on_host_of(timemaps, page, link)):
                continue
            if "memento" in relations and (at := _time_of(about.get("datetime", ""))):
                found[address] = Memento(address, at)
            elif "timemap" in relations and address not in pages and len(pages) < _MOST_PAGES:
                pages.append(address)
    return list(found.values())


def nearest_first(found: list[Memento], moment: str) -> list[Memento]:
    wanted = datetime.fromisoformat(moment)
    return sorted(found, key=lambda it: abs(datetime.fromisoformat(it.at) - wanted))


def original_bytes(get: Get, memento: Memento) -> tuple[Memento, FetchResponse] | FetchFailure:
    """The archive may lead on to another of its copies; the one that answered is returned."""
    address = _STAMP.sub(r"/\1id_/", memento.url, count=1)
    response = get(FetchRequest(address))
    if isinstance(response, FetchFailure):
        return response
    if not response.redirects:
        return Memento(response.final_url, memento.at), response
    stamp = _STAMP.search(response.final_url)
    is_home = urlsplit(response.final_url).hostname == urlsplit(address).hostname
    if stamp and is_home and (at := _time_in_path(stamp[1])):
        return Memento(response.final_url, at), response
    response.body.close()
    return FetchFailure(
        "error_page", f"its copy of {memento.at[:10]} leads to {response.final_url}"
    )


def links(text: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each link of an application/link-format document, with its parameters."""
    for link in _LINK.finditer(text):
        parameters = _PARAMETER.findall(link[2])
        yield link[1], {name.lower(): quoted or bare for name, quoted, bare in parameters}


def _on_host_of(timemaps: str, page: str, link: str) -> str | None:
    try:
        # Joining would fold the two slashes of the URL inside a path, so only what must be is.
        home, address = urlsplit(timemaps), urlsplit(link)
        if not link.startswith(("/", "http://", "https://")):
            address = urlsplit(urljoin(page, link))
    except ValueError:
        return None
    if address.netloc not in ("", home.netloc.rpartition("@")[2]):
        return None
    return address._replace(scheme=home.scheme, netloc=home.netloc).geturl()


def _time_of(http_date: str) -> str | None:
    try:
        moment = parsedate_to_datetime(http_date)
        return timestamp(moment.replace(tzinfo=moment.tzinfo or UTC))
    except (ValueError, OverflowError):
        return None


def _time_in_path(digits: str) -> str | None:
    try:
        return timestamp(datetime.strptime(digits, "%Y%m%d%H%M%S").replace(tzinfo=UTC))
    except ValueError:
        return None
