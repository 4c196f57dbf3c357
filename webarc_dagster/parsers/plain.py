"""The readers of files that are already text, and of those that have none."""

import re
from dataclasses import replace

from webarc_dagster.model import Extraction
from webarc_dagster.parsers.decode import decode, storable
from webarc_dagster.parsers.readers import ReaderInput

_MARKDOWN_TITLE = re.compile(r"\s*(?:---\n.*?\n---\n\s*)?# +([^\n]+)", re.S)


def read_text(given: ReaderInput) -> Extraction:
    text = storable(decode(given.body, given.content_type))
    note = None if text.strip() else "the file is empty"
    return Extraction(given.kind, given.extension, text, note=note)


def read_markdown(given: ReaderInput) -> Extraction:
    extraction = read_text(given)
    heading = _MARKDOWN_TITLE.match(extraction.text[:4096])
    return replace(extraction, title=heading[1].strip() if heading else None)


def read_binary(given: ReaderInput) -> Extraction:
    note = f"no text is extracted from .{given.extension} files"
    return Extraction(given.kind, given.extension, note=note)
