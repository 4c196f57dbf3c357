"""The text layer of a PDF, page by page."""

import re
from contextlib import closing
from datetime import date

import pypdfium2

from webarc_dagster.model import PAGE_BREAK, Extraction
from webarc_dagster.parsers.decode import storable
from webarc_dagster.parsers.readers import ReaderInput

# PDFium writes U+FFFE or U+0002 for a hyphen that splits a word over two lines.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0e-\x1f\ufffe\uffff]")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


def read_pdf(given: ReaderInput) -> Extraction:
    """Raises PdfiumError on a broken file. Not thread-safe, because PDFium is not."""
    try:
        document = pypdfium2.PdfDocument(given.body)
    except pypdfium2.PdfiumError as error:
        if error.err_code != pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise
        return Extraction("pdf", "pdf", note="the PDF needs a password")
    with closing(document):
        pages = [_page_text(document, number) for number in range(len(document))]
        title, created, modified = (
            _metadata_value(document, name) for name in ("Title", "CreationDate", "ModDate")
        )
    has_text = any(pages)
    return Extraction(
        "pdf",
        "pdf",
        text=PAGE_BREAK.join(pages) if has_text else "",
        title=" ".join(title.split()) or None,
        published=_iso_date(created),
        modified=_iso_date(modified),
        note=None if has_text else "the PDF has no text layer; it is probably a scan",
    )


def _page_text(document: pypdfium2.PdfDocument, number: int) -> str:
    with closing(document[number]) as page, closing(page.get_textpage()) as layer:
        text = _UNPRINTABLE.sub("", storable(layer.get_text_range())).translate(_LIGATURES)
    return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")


def _metadata_value(document: pypdfium2.PdfDocument, name: str) -> str:
    try:
        return storable(document.get_metadata_value(name))
    except UnicodeDecodeError:  # A damaged title is no reason to lose the text.
        return ""


def _iso_date(stamp: str) -> str | None:
    try:
        return date.fromisoformat(stamp.removeprefix("D:")[:8]).isoformat()
    except ValueError:
        return None
