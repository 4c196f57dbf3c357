"""One part of a source's text: a section by its heading, or a page of a PDF."""

import re
from collections.abc import Callable, Iterable

from webarc_dagster.errors import UsageError
from webarc_dagster.model import PAGE_BREAK
from webarc_dagster.parsers.chunks import sections


def outline(markdown: str) -> list[str]:
    paths = (" > ".join(headings) for headings, _ in sections(markdown) if headings)
    return list(dict.fromkeys(paths))


def section_of(markdown: str, wanted: str) -> str | None:
    """With its subsections. `wanted` is a heading, a path like `Guide > Limits`, or an anchor."""
    all_sections = list(sections(markdown))
    for normalize in (str.casefold, _letters_only):
        wanted_path = _path([wanted], normalize)
        if found := [
            text for headings, text in all_sections if wanted_path in _path(headings, normalize)
        ]:
            return "".join(found)
    return None


def pdf_page(text: str, number: int) -> str:
    pages = text.split(PAGE_BREAK)
    if number > len(pages):
        raise UsageError(f"there is no page {number}; the document has {len(pages)}")
    return pages[number - 1]


def _path(headings: Iterable[str], normalize: Callable[[str], str]) -> str:
    names = (normalize(name.strip()) for heading in headings for name in heading.split(" > "))
    return "\n{}\n".format("\n".join(names))


def _letters_only(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold()) or heading
