"""Splits Markdown into blocks by CommonMark's rules, leaving out fenced code and comments.

Every command reads the mapping, and a full parser is too slow for that. The tests compare this
scanner with markdown-it. It differs on purpose in that Markdown inside an HTML element is
still Markdown, and that the indented body of a footnote or an admonition is not code.
"""

import re
from collections.abc import Iterator
from typing import Literal

from webarc_dagster.mapping.text_file import UnreadableError

MAX_NESTING = 50

Kind = Literal["heading", "underlined", "item", "text", "head", "row", "rule", "code", "unclosed"]
# Kind, first line, text without markers, and a heading's level or else the number of open lists.
# `item` is the paragraph that opens a list item, `head` a table's header, `code` one indented
# line, and `unclosed` what a fence or comment with no end hides. Plain tuples, for speed.
Block = tuple[Kind, int, str, int]

_QUOTE = 0  # Any other container is the indentation that its content needs.
_BLOCK_START_CHARACTERS = frozenset("#>-+*_=`~<|:[!?0123456789")
_BLOCK_START = re.compile(
    r"(?P<heading>#{1,6}+(?: |$))"
    r"|(?P<rule>(?>(?:- *+){3,}|(?:\* *+){3,}|(?:_ *+){3,})$)"
    r"|(?P<item>(?:[-+*]|[0-9]{1,9}[.)])(?= |$))"
    r"|(?P<quote>> ?)"
    r"|(?P<fence>`{3,}+(?!.*`)|~{3,}+)"
    r"|(?P<html><!--|<(?i:pre|script|style)(?=[ >]|$))"
    r"|(?P<aside>\[\^[^\] ]++\]: *+|(?:!!!|\?\?\?\+?|===(?= \")) )"
)
_UNDERLINE = re.compile(r"(?:=++|-++) *+")
_DELIMITER_ROW = re.compile(r"(?!- )(?=.*\|)\|?+ *+:?-++:? *+(?:\| *+:?-++:? *+)*\|? *+")


def blocks(text: str) -> Iterator[Block]:
    """The visible blocks in order. One loop with local state, as it runs for every line."""
    containers: list[int] = []
    paragraph: list[str] = []
    kind: Kind = "text"
    first_line = depth = 0
    in_table = is_empty_item = False
    opener = ""  # Of the fence, comment or element that hides the current lines.
    hidden: list[str] = []

    for number, line in enumerate(text.expandtabs(4).split("\n"), 1):
        if not (line or containers or paragraph or opener or in_table):
            continue
        body = line.lstrip(" ")
        matched = 0
        for width in containers:
            if width == _QUOTE:
                if body[:1] != ">":
                    break
                line = body[2:] if body[1:2] == " " else body[1:]
                body = line.lstrip(" ")
            elif body:
                if len(line) - len(body) < width:
                    break
                line = line[width:]
            elif is_empty_item and matched == len(containers) - 1:
                break
            matched += 1
        is_item, is_empty_item = is_empty_item and matched == len(containers), False

        if opener:
            if matched == len(containers):
                after = _text_after_closer(opener, line)
                if after is None:
                    hidden.append(body)
                    continue
                yield from _unclosed_before_next(
                    opener, first_line, [*hidden, body.removesuffix(after)]
                )
                yield from _trailing_text(number, after)
                opener = ""
                continue
            yield "unclosed", first_line, "\n".join(hidden), 0
            opener = ""

        start = None
        while body:
            indented = len(line) - len(body) > 3
            start = None
            if body[0] in _BLOCK_START_CHARACTERS and not indented:
                start = _BLOCK_START.match(body)
                if paragraph and matched == len(containers):
                    if _UNDERLINE.fullmatch(body):
                        yield "underlined", first_line, "\n".join(paragraph), 1 + (body[0] == "-")
                        paragraph, body, start = [], "", None
                        break
                    if "|" in paragraph[-1] and _DELIMITER_ROW.fullmatch(body):
                        if len(paragraph) > 1:
                            yield kind, first_line, "\n".join(paragraph[:-1]), depth
                        yield "head", number - 1, paragraph[-1], depth
                        # Emptied, not dropped: a blank line would end the table.
                        paragraph, in_table, line, body = [], True, "|", "|"
                        break
                    if start and start.lastgroup == "item" and not _may_interrupt_paragraph(start):
                        start = None
            if start is None:
                break
            if paragraph:
                yield kind, first_line, "\n".join(paragraph), depth
                paragraph = []
            in_table = False
            del containers[matched:]
            start_kind, rest = start.lastgroup, body[start.end() :]
            if start_kind == "item":
                body = rest.lstrip(" ")
                gap = len(rest) - len(body)
                gap = gap if body and gap < 5 else 1
                containers.append(len(line) - len(rest) + gap)
                line, is_item, is_empty_item = rest[gap:], True, not body
            elif start_kind == "quote" or start_kind == "aside":
                containers.append(_QUOTE if start_kind == "quote" else 4)
                line, body = rest, rest.lstrip(" ")
            else:
                body = ""
                if start_kind == "heading":
                    yield "heading", number, _heading_text(rest), start[0].count("#")
                elif start_kind == "rule":
                    yield "rule", number, "", 0
                elif (
                    start_kind == "html"
                    and (after := _text_after_closer(start[0], line)) is not None
                ):
                    yield from _trailing_text(number, after)
                else:
                    opener, first_line, hidden = start[0], number, [rest]
                break
            matched += 1
            if matched > MAX_NESTING:
                raise UnreadableError(number, f"nests deeper than the limit of {MAX_NESTING}")

        if paragraph:
            if body:
                paragraph.append(body)
                continue
            yield kind, first_line, "\n".join(paragraph), depth
            paragraph = []
        if matched < len(containers):
            del containers[matched:]
            in_table = False
        if not body:
            in_table = False
            continue
        depth = matched - containers.count(_QUOTE)
        if len(line) - len(body) > 3:
            in_table = False
            yield "code", number, body, depth
        elif in_table:
            yield "row", number, body, depth
        else:
            paragraph, first_line, kind = [body], number, "item" if is_item else "text"

    if paragraph:
        yield kind, first_line, "\n".join(paragraph), depth
    if opener:
        yield "unclosed", first_line, "\n".join(hidden), 0


def _may_interrupt_paragraph(marker: re.Match[str]) -> bool:
    """A wrapped sentence may put `1984.` at the start of a line, and that begins no list."""
    has_text = bool(marker.string[marker.end() :].strip(" "))
    return has_text and (len(marker[0]) == 1 or int(marker[0][:-1]) == 1)


def _heading_text(text: str) -> str:
    text = text.strip(" ")
    without_hashes = text.rstrip("#")
    return without_hashes.rstrip(" ") if without_hashes[-1:] in " " else text


def _text_after_closer(opener: str, line: str) -> str | None:
    """What follows the end of a fence or comment on this line. None if it does not end here."""
    if opener[0] == "<":
        closer = "-->" if opener == "<!--" else f"</{opener[1:]}>"
        end = re.search(closer, line, re.IGNORECASE)
        return line[end.end() :] if end else None
    body = line.strip(" ")
    closes = body.startswith(opener) and not body.strip(opener[0])
    return "" if closes and not line.startswith("    ") else None


def _unclosed_before_next(opener: str, first_line: int, hidden: list[str]) -> Iterator[Block]:
    """An unclosed fence or comment ends where the next one does, hiding all between them."""
    for index, line in enumerate(hidden):
        if opener in line if opener == "<!--" else line.startswith(opener) and line[-1].isalnum():
            yield "unclosed", first_line, "\n".join(hidden[:index]), 0
            return


def _trailing_text(number: int, text: str) -> Iterator[Block]:
    if text.strip():
        yield "text", number, text.strip(), 0
