"""What passes between a run and its parser processes."""

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from webarc_dagster.model import FetchFailure, Kind, Rules
from webarc_dagster.parsers.readers import EXTRACTOR_VERSION

READY = b"!"
PREVIEW_LENGTH = 240
MEMORY_LIMIT = 2 * 1024**3


@dataclass(frozen=True, slots=True)
class ParseJob:
    """Everything that a reading depends on, with the body named by its hash."""

    sha256: str
    content_type: str | None
    url: str
    final_url: str
    rules: Rules


@dataclass(frozen=True, slots=True)
class ParseResult:
    """All of an examined body but its text, which can be large."""

    kind: Kind
    extension: str
    text_sha256: str
    content_hash: str
    visible_hash: str | None
    fault: FetchFailure | None
    opening: str
    fields: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class ParseFailure:
    cause: str


def recipe(rules: Rules) -> str:
    """Names the way a text is extracted: the extractor's version and its options."""
    if rules == Rules():
        return f"extract-{EXTRACTOR_VERSION}"
    options = repr((rules.selector, sorted(rules.ignore), rules.fields, rules.extractor))
    return f"extract-{EXTRACTOR_VERSION}-{sha256(options.encode()).hexdigest()[:12]}"
