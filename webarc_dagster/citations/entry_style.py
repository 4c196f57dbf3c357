"""Infers a template from an existing entry of a mapping, so that a new entry looks the same."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from webarc_dagster.mapping.mapping_file import MappingEntry
from webarc_dagster.mapping.new_entry import NewEntry, label_markdown
from webarc_dagster.mapping.tables import BORDER, LABEL_COLUMNS, TAG_COLUMNS, column_names
from webarc_dagster.mapping.tags import TAG, tag_order

# Slots in a style's lines. No label or URL that is written holds a control character.
_NUMBER, _LABEL, _URL, _MORE_URLS, _ORDINAL = "\1\2\3\4\5"
_SLOT = re.compile("[\1-\5]")

_TAG = re.compile(TAG, re.IGNORECASE)
_ORDINAL_AT = re.compile(r"^([ >#]*+)([0-9]{1,8})(?=[.)] )")
_LINK_TEXT = re.compile(rf"(?<=\[)[^\[\]\1-\5]*+(?=\]\(<?{_URL})")
_CLOSERS = re.compile(r"""(?:[*_`\]\\)>"']|</\w++>)*+""")
_ENDING = re.compile(rf"(?: \{{#[\w:-]*{_NUMBER}\}}| #++| *+<br ?/?>|  | ?\\)$")
_ONLY_MARKUP = re.compile(
    rf"(?:[\W_]|(?<=\[)x(?=\])|(?:web[ :：-]*+{_NUMBER})|urls?|links?|source"
    r"|(?<=[</])\w++(?: (?:id|name|href))?)*+",
    re.IGNORECASE,
)
_MARKERS = re.compile(r"[ >]*+(?:(?:#++|[-+*•]|[0-9]++[.)]) ++)?")
_AMBIGUOUS_URL = re.compile(r"[()\[\]（）*]|[.,;:_']$")
UNDERLINE = re.compile(r"[ >]*+(?:=++|-++) *+")


@dataclass(frozen=True, slots=True)
class EntryStyle:
    lines: tuple[str, ...]  # With slots. A last line with no tag is repeated for each URL.
    digits: int = 3
    ordinal: int = 0  # The example entry's number in a numbered list.
    in_table: bool = False


DEFAULT_STYLE = EntryStyle((f"### web:{_NUMBER} — {_LABEL}", f"- {_URL}"))
SAFEST_STYLE = EntryStyle((DEFAULT_STYLE.lines[0], f"- <{_URL}>"))


def render(style: EntryStyle, entry: NewEntry, position: int) -> list[str]:
    """The entry's lines. `position` counts from 1 after the example entry."""
    label, urls = label_markdown(entry.label), entry.urls
    if style.in_table:
        label, urls = label.replace("|", r"\|"), tuple(url.replace("|", r"\|") for url in urls)

    def filled(line: str, url: str) -> str:
        is_enclosed = any(mark + _URL in line for mark in "<\"'")
        values = {
            _NUMBER: str(tag_order(entry.tag)[0]).zfill(style.digits),
            _LABEL: label or "Untitled",
            _URL: f"<{url}>" if _AMBIGUOUS_URL.search(url) and not is_enclosed else url,
            _MORE_URLS: "".join(f" <{url}>" for url in urls[1:]),
            _ORDINAL: str(style.ordinal + position),
        }
        return _SLOT.sub(lambda slot: values[slot[0]], line)

    return [
        filled(line, url)
        for line in style.lines
        for url in (urls if _URL in line and _NUMBER not in line else urls[:1])
    ]


def infer_style(
    lines: Sequence[str], example: MappingEntry, *, in_table: bool
) -> EntryStyle | None:
    """The example with slots in place of its own text. None if some of that would remain."""
    head, link = lines[example.line - 1], example.urls[0]
    if not (tag := _TAG.search(head)):
        return None
    ordinal = _ORDINAL_AT.match(head)
    head = _ORDINAL_AT.sub(rf"\g<1>{_ORDINAL}", head)
    if in_table:
        template = ["|".join(_cell(cell, example, tag[1]) for cell in BORDER.split(head))]
    else:
        template = [_trimmed(_with_slots(head, example, tag[1]), with_label=True)]
        if not _ONLY_MARKUP.fullmatch(template[0]):
            return None
    if link.line != example.line:
        between = lines[example.line : link.line - 1]
        template += [line for line in between[:1] if UNDERLINE.fullmatch(line)]
        template += [line for line in between[-1:] if not line.strip(" >")]
        template.append(_url_line(lines[link.line - 1], example))
    if not any(_URL in line for line in template):
        return None
    digits = len(tag[1]) if tag[1][0] == "0" else 1 if len(tag[1]) < 3 else 3
    return EntryStyle(tuple(template), digits, int(ordinal[2]) if ordinal else 0, in_table)


def fallback_style(lines: Sequence[str], example: MappingEntry, *, is_heading: bool) -> EntryStyle:
    """Copies only the heading level or bullet, for an example that `infer_style` rejects."""
    head = f"{_markers(lines[example.line - 1])}web:{_NUMBER} — {_LABEL}"
    if is_heading:
        return EntryStyle((head if "#" in head else f"## {head}", f"- {_URL}"))
    return EntryStyle((f"{head} — <{_URL}>{_MORE_URLS}",))


def table_row_style(header: str) -> EntryStyle | None:
    """By the names of a table's columns. None unless it has one for the tag and one for the URL."""
    columns = column_names(header.strip().removesuffix("|"))
    cells = dict.fromkeys(range(len(columns)), "")
    for slot, names in (
        (f"web:{_NUMBER}", TAG_COLUMNS),
        (_URL + _MORE_URLS, ("url", "urls", "link", "address")),
        (_LABEL, LABEL_COLUMNS),
    ):
        if positions := [columns.index(name) for name in names if name in columns]:
            cells[positions[0]] = slot
        elif slot != _LABEL:
            return None
    return EntryStyle((f"| {' | '.join(cells.values())} |",), in_table=True)


def _with_slots(text: str, example: MappingEntry, digits: str) -> str:
    text = text.replace(example.urls[0].url, _URL).replace(f"[{_URL}](", f"[{_LABEL}](")
    text = re.sub(rf"(?i)(web[ :：-]*+){digits}(?![0-9])", rf"\g<1>{_NUMBER}", text)
    before, number, after = text.rpartition(_NUMBER) if _LABEL in text else text.partition(_NUMBER)
    if not number:
        before, after = "", text
    if example.label:
        after = re.sub(rf"(?<![^\W_]){re.escape(example.label)}(?![^\W_])", _LABEL, after, count=1)
    return _LINK_TEXT.sub(_LABEL, before + number + after)


def _trimmed(line: str, *, with_label: bool = False) -> str:
    """Removes what follows the last slot, except for closing markup."""
    ending = found[0] if (found := _ENDING.search(line)) else ""
    line = line.removesuffix(ending)
    line = line[: _end_of_closers(line, max(map(line.rfind, (_NUMBER, _LABEL, _URL))))]
    if with_label and _LABEL not in line:
        end = _end_of_closers(line, line.rfind(_NUMBER))
        if line.startswith(f"[web:{_NUMBER}]: "):
            line += f' "{_LABEL}"'
        elif line[end : end + 1] != "(":
            line = f"{line[:end]} — {_LABEL}{line[end:]}"
    return line + _MORE_URLS * (_URL in line and _NUMBER in line) + ending


def _end_of_closers(line: str, slot: int) -> int:
    closers = _CLOSERS.match(line, slot + 1)
    return closers.end() if closers else slot + 1


def _cell(cell: str, example: MappingEntry, digits: str) -> str:
    """A cell with no slot, such as a date or an owner, is left empty."""
    slotted = _with_slots(cell.strip(), example, digits)
    if not _SLOT.search(slotted):
        return " " * min(len(cell), 1)
    slotted = _trimmed(slotted).removesuffix(_MORE_URLS)
    if not _ONLY_MARKUP.fullmatch(slotted):
        slots = dict.fromkeys(_SLOT.findall(slotted))
        slotted = " — ".join(slots).replace(_NUMBER, f"web:{_NUMBER}")
    slotted += _MORE_URLS * (_URL in slotted)
    return cell.replace(cell.strip(), slotted) if cell == cell.strip() else f" {slotted} "


def _url_line(line: str, example: MappingEntry) -> str:
    slotted = _trimmed(_with_slots(line, example, "x"))
    return slotted if _URL in slotted and _ONLY_MARKUP.fullmatch(slotted) else _markers(line) + _URL


def _markers(line: str) -> str:
    return found[0] if (found := _MARKERS.match(line)) else ""
