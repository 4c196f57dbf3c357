"""Reads a table row as an entry, whatever the order of its columns."""

import re

from webarc_dagster.mapping.lines import EntryHead, all_urls, clean, is_note, read_head, read_urls
from webarc_dagster.mapping.links import pieces

BORDER = re.compile(r"(?<!\\)\|")
TAG_COLUMNS = ("tag", "id", "key", "ref", "citation")
LABEL_COLUMNS = ("label", "title", "name", "source", "description")


def column_names(header: str) -> list[str]:
    return [clean(cell).lower() for cell in _cells(header)]


def read_row(row: str, columns: list[str]) -> EntryHead | None:
    """The entry in a row. Column names only settle which of several cells is meant."""
    cells = [
        (columns[index] if index < len(columns) else "", cell)
        for index, cell in enumerate(_cells(row))
    ]
    heads = [(name, cell, head) for name, cell in cells if (head := read_head(cell))]
    if not heads:
        return None
    _, tag_cell, head = min(heads, key=lambda it: (it[0] not in TAG_COLUMNS, not it[2].tag))
    others = [(name, cell) for name, cell in cells if cell != tag_cell and not is_note(name)]
    urls = [*head.urls, *(url for _, cell in others for url in read_urls(cell))]
    urls = urls or [url for _, cell in others for url in all_urls(cell)]
    others.sort(key=lambda it: (*LABEL_COLUMNS, it[0]).index(it[0]))
    labels = (_cell_text(cell) for _, cell in others)
    return head._replace(label=head.label or next(filter(None, labels), ""), urls=urls)


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in BORDER.split(row.strip().removeprefix("|"))]


def _cell_text(cell: str) -> str:
    words = clean("".join(before + shown for before, _, shown in pieces(cell)))
    return words if "://" not in words and any(map(str.isalnum, words)) else ""
