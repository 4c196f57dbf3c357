"""The one entry point: what a reader gets from a body of any type."""

import re

from webarc_dagster.model import Extraction, Rules
from webarc_dagster.parsers.decode import decode, storable
from webarc_dagster.parsers.html import HtmlPage, parse
from webarc_dagster.parsers.sniff import sniff

_NO_RULES = Rules()
_MARKDOWN_TITLE = re.compile(r"\s*(?:---\n.*?\n---\n\s*)?# +([^\n]+)", re.S)


def read(body: bytes, content_type: str | None, url: str, rules: Rules = _NO_RULES) -> Extraction:
    """Pure and deterministic. Raises on a broken PDF or too deep a page. `rules` are for HTML."""
    kind, extension = sniff(body, content_type, url)
    if kind == "html":
        return HtmlPage(parse(body, content_type), url, rules).read()
    if kind == "pdf":
        from webarc_dagster.parsers.pdf import read_pdf  # Loading PDFium is slow.

        return read_pdf(body)
    if kind == "other":
        return Extraction(kind, extension, note=f"no text is extracted from .{extension} files")
    text = storable(decode(body, content_type))
    heading = _MARKDOWN_TITLE.match(text[:4096]) if kind == "markdown" else None
    return Extraction(
        kind,
        extension,
        text=text,
        title=heading[1].strip() if heading else None,
        note=None if text.strip() else "the file is empty",
    )
