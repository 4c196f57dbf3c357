"""Extracts the text of a body of any type."""

from webarc_dagster.model import Extraction, Rules
from webarc_dagster.parsers.readers import READERS, ReaderInput
from webarc_dagster.parsers.sniff import sniff

NO_RULES = Rules()


def read(body: bytes, content_type: str | None, url: str, rules: Rules = NO_RULES) -> Extraction:
    """Pure and deterministic. Raises on a broken PDF or too deep a page. `rules` are for HTML."""
    kind, extension = sniff(body, content_type, url)
    return READERS[kind].read(ReaderInput(body, content_type, url, rules, kind, extension))
