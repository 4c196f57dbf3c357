"""A body's reading, with what is needed to judge it against the version before."""

import json
from hashlib import sha256

from webarc_dagster.model import BLANK_PAGE, Examination, Extraction, FetchFailure, Rules
from webarc_dagster.parsers.block_pages import file_fault, page_fault
from webarc_dagster.parsers.block_pages.wording import is_loading_text, line_reason
from webarc_dagster.parsers.content_hash import content_hash
from webarc_dagster.parsers.fields.collect import Fields, file_fields, page_fields
from webarc_dagster.parsers.html import HtmlPage, parse
from webarc_dagster.parsers.read import NO_RULES, read
from webarc_dagster.parsers.sniff import sniff
from webarc_dagster.parsers.visible_hash import visible_hash


def examine(
    body: bytes, content_type: str | None, url: str, requested_url: str, rules: Rules = NO_RULES
) -> Examination:
    """Pure and deterministic. `url` is where the redirects from `requested_url` ended."""
    if sniff(body, content_type, url)[0] != "html":
        extraction = read(body, content_type, url, rules)
        fault = file_fault(body, extraction, content_type, requested_url)
        if fault is None and rules.selector:
            detail = f"the selector {rules.selector!r} needs HTML, but the reply is"
            fault = FetchFailure("selector_empty", f"{detail} .{extraction.extension}")
        fields = file_fields(extraction, rules)
        # Only the fields count: the rest of an API's reply holds timestamps and request ids.
        essence = _with_fields("", fields) if rules.fields else content_hash(extraction)
        return Examination(extraction, essence, None, fault or fields.fault, fields.values)

    tree = parse(body, content_type)
    fields = page_fields(tree, url, rules)  # First, because a Page empties the scripts.
    page = HtmlPage(tree, url, rules)
    fault = page_fault(page, body, content_type, url, requested_url)
    seen = visible_hash(page)
    extraction = page.read()  # Last, because it prunes the tree.
    missing = _selector_fault(page, extraction) or fields.fault
    if fault and not missing and _is_only_empty(fault) and _gave_content(extraction, fields, rules):
        fault = None
    essence = (
        _with_fields(content_hash(extraction), fields) if rules.fields else content_hash(extraction)
    )
    return Examination(extraction, essence, seen, fault or missing, fields.values)


def _with_fields(text_gist: str, fields: Fields) -> str:
    return sha256(json.dumps([text_gist, fields.values], sort_keys=True).encode()).hexdigest()


def _selector_fault(page: HtmlPage, extraction: Extraction) -> FetchFailure | None:
    selector = page.rules.selector
    if not selector or extraction.text.strip():
        return None
    found = "no text" if page.content.roots else "nothing"
    return FetchFailure("selector_empty", f"the selector {selector!r} matches {found}")


def _is_only_empty(fault: FetchFailure) -> bool:
    return fault.reason == "needs_js" or fault.code == BLANK_PAGE


def _gave_content(extraction: Extraction, fields: Fields, rules: Rules) -> bool:
    """Whether the rules found something, and no "Loading…" or plea for JavaScript in its place."""
    found = extraction.text.split("\n") if rules.selector else []
    for value in fields.values.values():
        found += [value] if isinstance(value, str) else value or []
    return bool(found) and not any(
        is_loading_text(text) or line_reason(text) == "needs_js" for text in found
    )
