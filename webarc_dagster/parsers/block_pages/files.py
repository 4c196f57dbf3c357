"""Faults of bodies that are not HTML."""

from webarc_dagster.model import Extraction, FetchFailure
from webarc_dagster.parsers.block_pages.addresses import names_document
from webarc_dagster.parsers.block_pages.wording import LONGEST_LINE, announced, quote, stated

_DOCUMENT_TYPES = ("application/pdf", "application/msword", "application/vnd.openxml")
_LONGEST_NOTICE = 600


def file_fault(
    body: bytes, extraction: Extraction, content_type: str | None, requested_url: str
) -> FetchFailure | None:
    textual = extraction.kind in ("text", "markdown")
    if not body or body.isspace() or (textual and not extraction.text.strip()):
        return FetchFailure("error_page", "the body is empty")
    if not textual or len(extraction.text) > _LONGEST_NOTICE:
        return None
    text = extraction.text.strip()
    if expects_document(content_type, requested_url):
        return not_the_document(text)
    # Data and source files hold such words as values, and a bare number may be anything.
    if extraction.extension != "txt" or "\n" in text or text.isdigit() or text[0] in '[{"':
        return None
    reason = announced(text)
    if reason is None or reason == "needs_js":
        return None
    return FetchFailure(reason, f"the body is only the line {quote(text)}")


def expects_document(content_type: str | None, requested_url: str) -> bool:
    return names_document(requested_url) or (content_type or "").lower().startswith(_DOCUMENT_TYPES)


def not_the_document(text: str) -> FetchFailure:
    """A few words where a PDF should be are a refusal, in whatever language."""
    line = " ".join(text.split())[:LONGEST_LINE]
    reason = stated(line) or announced(line, beside_site_name=True)
    if reason is None and any(word in line.lower() for word in ("not found", "nosuchkey")):
        reason = "soft_404"
    return FetchFailure(reason or "error_page", f"a document link answers only {quote(line)}")
