"""Parses the mapping into entries, with a problem for each entry that cannot be read."""

import re
from bisect import bisect_left
from collections.abc import Set
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from webarc_dagster.config import MappingSettings
from webarc_dagster.errors import ConfigError
from webarc_dagster.mapping.candidates import Candidate, candidates, may_exceed_a_limit
from webarc_dagster.mapping.links import ORDINARY_ORIGIN
from webarc_dagster.mapping.skim import skim
from webarc_dagster.mapping.text_file import UnreadableError, decoded, read_bytes
from webarc_dagster.model import Problem
from webarc_dagster.urls import redact

_FRONT_MATTER = re.compile(r"---\n(?!(?i:web) ?:)[\w-]++:.*+\n(?:(?!---|##).*+\n){0,200}---\n")
_CONFLICT_MARKER = re.compile(r"^(?:<{7}|>{7}|\|{7})(?: .*+)?$", re.MULTILINE)
_ORDINARY_URL = re.compile(rf"{ORDINARY_ORIGIN}(?:[/?#]|$)")
_VERB = re.compile(
    r"(?:is|was|are|were|has|had|does|did|and|or|will|can|may|should|now|also|\w+ed"
    r"|says|covers|replaces|supersedes|describes|explains|points|links|redirects|lives)\b"
)


# Tuples, which are much quicker to make than frozen dataclasses.
class Link(NamedTuple):
    url: str  # As written, with any secret.
    line: int


class MappingEntry(NamedTuple):
    tag: str
    label: str
    urls: tuple[Link, ...]
    line: int


@dataclass(frozen=True, slots=True)
class MappingFile:
    """One entry for each usable tag, in file order. A problem names its tag where it can."""

    entries: tuple[MappingEntry, ...]
    problems: tuple[Problem, ...]

    @property
    def tags(self) -> set[str]:
        """Every tag in use, by a usable entry or a broken one."""
        return {it.tag for it in self.entries} | {it.tag for it in self.problems if it.tag}


def read_mapping(root: Path, settings: MappingSettings) -> MappingFile:
    """Read the project's mapping. A missing file is an empty one."""
    try:
        return parse_mapping(decoded(mapping_bytes(root, settings)), settings.file)
    except UnreadableError as error:
        raise refusal(settings.file, error) from error


def mapping_bytes(root: Path, settings: MappingSettings) -> bytes:
    try:
        return read_bytes(root / settings.file)
    except FileNotFoundError:
        return b""
    except UnreadableError as error:
        raise refusal(settings.file, error) from error


def refusal(file: str, error: UnreadableError) -> ConfigError:
    return ConfigError(f"{file}:{error.line}: the mapping {error}")


def parse_mapping(text: str, file: str) -> MappingFile:
    """Read a mapping's text. `file` is the name that problems carry."""
    if front_matter := _FRONT_MATTER.match(text):
        text = "\n" * front_matter[0].count("\n") + text[front_matter.end() :]
    return _parse_with_skim(text, file) or walk_mapping(text, file)


def _parse_with_skim(text: str, file: str) -> MappingFile | None:
    """The same result as `walk_mapping`. None if a limit, a fence or a duplicate may change it."""
    if may_exceed_a_limit(text):
        return None
    skimmed = skim(text)
    tags = {entry[0] for entry in skimmed.entries}
    if not tags or len(tags) < len(skimmed.entries):
        return None
    rest = walk_mapping(skimmed.rest, file, tags)
    if not tags.isdisjoint(rest.tags) or skimmed.required_lines - {
        entry.line for entry in rest.entries
    }:
        return None
    entries = [
        MappingEntry(tag, redact(label), (Link(url, url_line),), line)
        for tag, label, line, url, url_line in skimmed.entries
    ]
    entries += rest.entries
    return MappingFile(tuple(sorted(entries, key=attrgetter("line"))), rest.problems)


def walk_mapping(text: str, file: str, defined_elsewhere: Set[str] = frozenset()) -> MappingFile:
    conflicts = _conflicts(text)
    all_candidates = list(candidates(text))
    defined = {
        candidate.head.tag
        for candidate in all_candidates
        if candidate.urls and not _may_be_prose(candidate)
    }
    defined |= defined_elsewhere
    _reassign_ambiguous_urls(all_candidates, defined)
    message = "an unresolved merge conflict starts here; the entries in it are not read"
    problems = [Problem(file, span.start, "conflict", None, message) for span in conflicts]
    entries: dict[str, MappingEntry] = {}
    ambiguous = set()

    # A definition comes last, as it may only serve a `[web:001]` that is an entry already.
    for candidate in sorted(all_candidates, key=lambda candidate: candidate.form == "definition"):
        tag = candidate.head.tag
        if _is_prose(candidate, tag_defined=tag is not None and tag in defined):
            continue
        if fault := _fault(candidate, conflicts):
            problems.append(Problem(file, fault[0], fault[1], tag, fault[2]))
            continue
        assert tag
        entry = _entry(tag, candidate)
        earlier = entries.setdefault(tag, entry)
        if earlier is entry:
            continue
        message = f"{tag} is also defined on line {earlier.line}"
        if {link.url for link in earlier.urls} != {link.url for link in entry.urls}:
            is_only_a_link = candidate.form == "definition" and not _has_urls_below(candidate)
            if is_only_a_link and entry.urls[0].url == earlier.urls[0].url:
                continue
            ambiguous.add(tag)
            message += " with another URL, so neither is fetched; give one of them a new tag"
        elif candidate.form == "definition":
            continue
        else:
            message += "; remove one of the two"
        problems.append(Problem(file, candidate.line, "duplicate", tag, message))

    usable = [entry for tag, entry in entries.items() if tag not in ambiguous]
    return MappingFile(
        tuple(sorted(usable, key=lambda entry: entry.line)),
        tuple(sorted(problems, key=lambda problem: problem.line)),
    )


def _reassign_ambiguous_urls(all_candidates: list[Candidate], defined: Set[str | None]) -> None:
    """Takes from an entry the URLs after a line whose tag is defined nowhere else.

    They are that line's own. If it is a bullet, nothing shows that, so they go to neither entry.
    """
    for candidate in reversed(all_candidates):
        above, tag = candidate.parent, candidate.head.tag
        if not above or candidate.urls:
            continue
        is_bullet = candidate.form == "item"
        if is_bullet:
            is_remark = _is_prose(candidate, tag_defined=tag in defined)
        else:
            is_remark = tag is None or tag in defined or tag == above.head.tag
        if not is_remark:
            first = bisect_left(above.urls, candidate.line, key=itemgetter(1))
            candidate.urls = [] if is_bullet else above.urls[first:]
            del above.urls[first:]


def _conflicts(text: str) -> list[range]:
    """The lines of each merge conflict. A marker with no partner is a conflict of one line."""
    spans: list[range] = []
    line, offset, is_open = 1, 0, False
    for marker in _CONFLICT_MARKER.finditer(text) if "<<<<<<<" in text else ():
        line, offset = line + text.count("\n", offset, marker.start()), marker.start()
        if marker[0][0] == "<":
            spans.append(range(line, line + 1))
        elif is_open:
            spans[-1] = range(spans[-1].start, line + 1)
        is_open = marker[0][0] == "<" or (is_open and marker[0][0] == "|")
    return spans


def _may_be_prose(candidate: Candidate) -> bool:
    return candidate.form != "heading" and not candidate.head.is_separated


def _has_urls_below(candidate: Candidate) -> bool:
    return len(candidate.urls) > len(candidate.head.urls)


def _is_prose(candidate: Candidate, *, tag_defined: bool) -> bool:
    """Whether a line that starts with a tag only talks about it, as notes and contents do."""
    head = candidate.head
    if _may_be_prose(candidate):
        if head.is_title and _has_urls_below(candidate):
            return False
        is_sentence = candidate.form == "wrapped" or bool(_VERB.match(head.label))
        return tag_defined or not candidate.urls or is_sentence
    if candidate.urls:
        return False
    if not head.is_certain:
        return True
    if candidate.form == "heading":
        return False
    return candidate.form != "hidden" and (tag_defined or head.fault is not None)


def _fault(candidate: Candidate, conflicts: list[range]) -> tuple[int, str, str] | None:
    """The line, code and message of what makes a candidate unusable."""
    tag = candidate.head.tag
    for line in (
        (candidate.line, *(line for _, line in candidate.urls)) if conflicts and tag else ()
    ):
        index = bisect_left(conflicts, line + 1, key=lambda span: span.stop)
        if index < len(conflicts) and line in conflicts[index]:
            return line, "conflict", f"{tag} is part of a merge conflict; resolve it"
    if candidate.head.fault:
        return candidate.line, "bad_entry", candidate.head.fault
    if _may_be_prose(candidate):
        return candidate.line, "bad_entry", f"if this line defines {tag}, put a dash after the tag"
    if not candidate.urls:
        advice = "put one on a bullet of its own, like - https://example.org/page"
        if candidate.stray_url_line:
            return (
                candidate.stray_url_line,
                "bad_url",
                f"{tag} has no URL that stands alone; {advice}",
            )
        return candidate.line, "bad_entry", f"{tag} has no URL; {advice}"
    for url, line in candidate.urls:
        if not _ORDINARY_URL.match(url) and not is_well_formed_url(url):
            # The text is not shown: in a malformed URL, a secret cannot be told from the rest.
            advice = "write it like https://example.org/page, with %20 for a space"
            return line, "bad_url", f"{tag} has a malformed URL; {advice}"
    return None


def is_well_formed_url(url: str) -> bool:
    """Any scheme will do here, so that the fetcher can refuse it with an outcome of its own."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https"):
            return parts.port != 0 and any(map(str.isalnum, parts.hostname or ""))
    except ValueError:
        return False
    return bool(parts.scheme)


def _entry(tag: str, candidate: Candidate) -> MappingEntry:
    links: dict[str, Link] = {}
    for url, line in candidate.urls:
        links.setdefault(url, Link(url, line))
    return MappingEntry(tag, redact(candidate.head.label), tuple(links.values()), candidate.line)
