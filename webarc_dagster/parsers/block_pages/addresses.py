"""What the requested and the final URL say about a capture."""

import re
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from webarc_dagster.model import FetchFailure

_LANGUAGES = (
    "ar|bg|bm|ca|cn|cs|da|de|el|en|es|et|fa|fi|fr|he|hi|hr|hu|id|it|ja|jp|ko|kr|lt|lv|ms|nb|nl|no"
    "|pl|pt|ro|ru|sk|sl|sr|sv|th|tr|uk|vi|zh|au|br|gb|in|my|nz|sg|tw|us"
)
# Path segments that name a front page, or a translation of it.
_FRONT = re.compile(
    rf"(?:{_LANGUAGES})(?:[-_](?:[a-z]{{2}}|han[st]|\d{{3}}))?"
    r"|(?:index|default|home(?:page)?|main|start|welcome)(?:\.[a-z]{2,5}){0,2}"
)
_EDITION = re.compile(r"latest|stable|current|master|v?\d+(?:\.[\dx]+)*")
_PAGE_QUERY = re.compile(r"(?:^|&)(?:p|q|page|title|view|\w{0,12}id)=[^&]", re.I)
_NOT_PAGE_QUERY = re.compile(r"(?:^|&)(?:\w{0,4}clid|\w{0,4}sess\w{0,4}id|sid)=[^&]*", re.I)
_RESOLVER = re.compile(r"(?:dx\.)?doi\.org|hdl\.handle\.net|w3id\.org|(?:purl|go|links?|click)\..*")
_FORWARDING = frozenset({"go", "goto", "l", "link", "out", "p", "projects", "r", "redirect", "s"})
_SIGN_IN_HOST = re.compile(r"(?:login|signin|sso|auth|idp|consent|guce)\.[^.]+\.")
_SIGN_IN = re.compile(
    r"(?:(?:wp-|service|user)?log[-_]?[io]n|sign[-_]?in|sso|authorize|authwall|(?:cookie-?|collect)?"
    r"consent|cookie-?wall|anmelden|anmeldung|connexion|iniciar-sesion|log-?masuk)(?:\.[a-z]{2,6})?"
)
_MISSING = re.compile(r"(?:(?:error|page)[-_]?)?(?:404|not[-_]?found)(?:[-_]?(?:error|page))?")
_DOCUMENT = re.compile(r".\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|epub|rtf|zip)$")


@dataclass(frozen=True, slots=True)
class _Address:
    host: str
    segments: tuple[str, ...]
    names_page: bool  # By its query or fragment, as in `/?p=12` and `/#/pricing`.


def redirect_fault(url: str, requested_url: str) -> FetchFailure | None:
    """Set when the redirects gave up on a deep link, whatever the page they ended at says."""
    if url == requested_url:
        return None
    asked, got = _address(requested_url), _address(url)
    if _is_missing_page(got) and not _is_missing_page(asked) and len(got.segments) < 3:
        return FetchFailure("soft_404", "the link redirects to the site's not-found page")
    if got.names_page or not all(_FRONT.fullmatch(segment) for segment in got.segments):
        return None
    own = [segment for segment in asked.segments if not _FRONT.fullmatch(segment)]
    if asked.host == got.host:
        lost = asked.names_page or not all(_EDITION.fullmatch(segment) for segment in own)
    else:
        lost = not _is_alias(asked.host, own, got.host)
    return (
        FetchFailure("soft_404", f"the link redirects to the front page of {got.host}")
        if lost
        else None
    )


def sent_to_sign_in(url: str, requested_url: str) -> bool:
    return (
        url != requested_url
        and _is_sign_in(_address(url))
        and not _is_sign_in(_address(requested_url))
    )


def names_document(url: str) -> bool:
    return any(_DOCUMENT.search(segment) for segment in _address(url).segments[-1:])


def _is_alias(host: str, segments: list[str], final_host: str) -> bool:
    """Whether a path on one host plausibly stands for the whole of another."""
    names = [segment for segment in segments if not _EDITION.fullmatch(segment)]
    if not names or _RESOLVER.fullmatch(host) or names[0] in _FORWARDING:
        return True
    if re.sub(r"[\W_]", "", names[-1]) in re.sub(r"[\W_]", "", final_host):
        return True
    is_file = re.search(r"\.(?:s?html?|php|aspx?|jsp|pdf)$", names[0])
    return len(names) == 1 and not is_file and names[0].count("-") < 3


def _is_missing_page(address: _Address) -> bool:
    *folders, name = address.segments or ("",)
    # `/issues/404` is a page like any other.
    general = all(_FRONT.fullmatch(folder) or "error" in folder for folder in folders)
    return general and _MISSING.fullmatch(name.partition(".")[0]) is not None


def _is_sign_in(address: _Address) -> bool:
    return bool(_SIGN_IN_HOST.match(address.host)) or any(map(_SIGN_IN.fullmatch, address.segments))


def _address(url: str) -> _Address:
    try:
        parts = urlsplit(url)
    except ValueError:
        return _Address("", (url,), False)
    path = unquote(parts.path).lower()
    segments = (segment.partition(";")[0] for segment in path.split("/"))
    return _Address(
        (parts.hostname or "").removeprefix("www."),
        tuple(filter(None, segments)),
        bool(_PAGE_QUERY.search(_NOT_PAGE_QUERY.sub("", parts.query)) or parts.fragment.strip("/")),
    )
