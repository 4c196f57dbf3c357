"""Reads a Memento archive (RFC 7089): its TimeMap, then one of its copies."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.parse import urldefrag, urljoin, urlsplit

from webarc_dagster.clock import timestamp
from webarc_dagster.model import FetchFailure, FetchRequest, FetchResponse
from webarc_dagster.net.blocking import BlockingGet

_MAX_TIMEMAP_PAGES = 10
_LINK = re.compile(r'<([^<>\s]*+)>((?:[^",<]++|"[^"]*+")*+)')
_PARAMETER = re.compile(r';\s*+([\w-]++)\s*+=\s*+(?:"([^"]*+)"|([^;\s]*+))')
# Wayback and pywb put the time in the path. With `id_` after it they add no banner or link.
_TIME_IN_PATH = re.compile(r"/(\d{14})(?:[a-z]{2}_)?/(?=https?:)")


@dataclass(frozen=True, slots=True)
class Memento:
    url: str
    at: str


def list_mementos(get: BlockingGet, timemaps: str, url: str) -> list[Memento] | FetchFailure:
    """All that the archive lists for the URL. Links to any other host are ignored."""
    pages, found = [timemaps + urldefrag(url).url], {}
    for page in pages:
        response = get(FetchRequest(page))
        if isinstance(response, FetchFailure):
            if response.reason == "not_found":
                continue
            return response
        with response.body:
            text = response.body.read().decode(errors="replace")
        listed = list(parse_links(text))
        if text.strip() and not any("rel" in parameters for _, parameters in listed):
            return FetchFailure("error_page", f"{response.final_url} is not a Memento TimeMap")
        for link, parameters in listed:
            relations = parameters.get("rel", "").lower().split()
            if not (address := _on_host_of(timemaps, page, link)):
                continue
            if "memento" in relations and (at := _parse_http_date(parameters.get("datetime", ""))):
                found[address] = Memento(address, at)
            elif (
                "timemap" in relations and address not in pages and len(pages) < _MAX_TIMEMAP_PAGES
            ):
                pages.append(address)
    return list(found.values())


def nearest_first(copies: list[Memento], moment: str) -> list[Memento]:
    wanted = datetime.fromisoformat(moment)
    return sorted(copies, key=lambda it: abs(datetime.fromisoformat(it.at) - wanted))


def fetch_original(
    get: BlockingGet, memento: Memento
) -> tuple[Memento, FetchResponse] | FetchFailure:
    """The archive may redirect to another of its copies; the one that was sent is returned."""
    address = _TIME_IN_PATH.sub(r"/\1id_/", memento.url, count=1)
    response = get(FetchRequest(address))
    if isinstance(response, FetchFailure):
        return response
    if not response.redirects:
        return Memento(response.final_url, memento.at), response
    time_match = _TIME_IN_PATH.search(response.final_url)
    is_same_host = urlsplit(response.final_url).hostname == urlsplit(address).hostname
    if time_match and is_same_host and (at := _time_in_path(time_match[1])):
        return Memento(response.final_url, at), response
    response.body.close()
    return FetchFailure(
        "error_page", f"its copy of {memento.at[:10]} leads to {response.final_url}"
    )


def parse_links(text: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each link of an application/link-format document, with its parameters."""
    for link in _LINK.finditer(text):
        parameters = _PARAMETER.findall(link[2])
        yield link[1], {name.lower(): quoted or bare for name, quoted, bare in parameters}


def _on_host_of(timemaps: str, page: str, link: str) -> str | None:
    try:
        # Joining would fold the two slashes of the URL inside a path, so it is a last resort.
        archive, address = urlsplit(timemaps), urlsplit(link)
        if not link.startswith(("/", "http://", "https://")):
            address = urlsplit(urljoin(page, link))
    except ValueError:
        return None
    if address.netloc not in ("", archive.netloc.rpartition("@")[2]):
        return None
    return address._replace(scheme=archive.scheme, netloc=archive.netloc).geturl()


def _parse_http_date(http_date: str) -> str | None:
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
