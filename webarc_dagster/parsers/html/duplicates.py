"""Drops the boxes that only repeat other text of the page."""

from collections import Counter
from itertools import pairwise

from webarc_dagster.parsers.html import labels
from webarc_dagster.parsers.html.layout import Layout
from webarc_dagster.parsers.html.outline import Box
from webarc_dagster.parsers.html.tags import GROUPS, word_set

_ENTRY_TAGS = word_set("td th pre dt dd li summary")
_MAX_QUOTES = 200  # Each costs a search of the thread.


def drop_duplicate_groups(page: Layout) -> None:
    """Pages repeat whole groups for other screen sizes, and in carousels that loop."""
    first_of_size: dict[tuple[int, int], Box] = {}
    compared_until = 0

    def is_copy(box: Box) -> bool:
        nonlocal compared_until
        if box.index < compared_until:
            return False
        first = first_of_size.setdefault((box.text_size, box.link_size), box)
        if (
            first.end > box.index
            or box.subtree_flags & (labels.DATA | labels.DETAILS)
            or box.contains(page.headline)
        ):
            return False
        # A manual may well say the same short thing about two functions.
        is_adjacent = box.index - first.end <= 1
        if not (is_adjacent or box.text_size > 500 or box.link_size > 0.5 * box.text_size):
            return False
        if first.end - first.index > 2 * (box.end - box.index):
            return False
        compared_until = box.end
        return _text_of(first) == _text_of(box)

    groups = [box for box in page.boxes[1:] if box.text_size >= 30 and box.tag in GROUPS]
    page.drop(page.outermost_among(groups, is_copy))


def drop_duplicate_titles(page: Layout, content: Box) -> None:
    """A title given twice in a row, as for two screen sizes."""
    found = []
    lines = page.descendants(content)
    for first, second in pairwise([box for box in lines if box.own_size and not box.dropped]):
        if (
            first.own_size != second.own_size
            or not first.text_size == first.own_size == second.text_size
        ):
            continue
        keeps_first = first.flags & labels.HEADING and second is not page.headline
        title, duplicate = (first, second) if keeps_first else (second, first)
        # Two equal values may be two cells of a grid, so one must be a heading.
        if not title.flags & labels.HEADING or duplicate.link_size > title.link_size:
            continue
        if (
            duplicate.tag not in _ENTRY_TAGS
            and not page.parent(duplicate).own_size
            and _text_of(title) == _text_of(duplicate)
        ):
            found.append(duplicate)
    page.drop(page.outermost_among(found, bool))


def _text_of(box: Box) -> str:
    return box.node.text(strip=True)


def drop_quoted_posts(page: Layout, content: Box) -> None:
    """A reply's quote of an earlier post. One with a word changed, or from elsewhere, stays."""
    quotes = page.outermost_among(
        [box for box in page.descendants(content) if box.tag == "blockquote"], bool
    )
    if not quotes:
        return
    thread = _text_of(content)
    dropped_text = "".join(_text_of(box) for box in page.dropped if box.text_size > 40)
    found = []
    from_elsewhere = set()
    start = -1
    for quote in quotes[:_MAX_QUOTES]:
        quote_text = _text_of(quote)
        start = max(start, thread.find(quote_text, start + 1))
        parts = (
            [quote]
            if quote.own_size > 40
            else page.outermost(quote, lambda box: box.own_size > 40)[:20]
        )
        rest = quote.text_size - sum(part.text_size for part in parts)  # "Ann said:" and "Expand".
        may_be_repeat = (
            parts
            and rest < 100
            and not quote.subtree_flags & labels.DATA
            and quote_text not in from_elsewhere
        )
        if may_be_repeat and all(
            thread.find(text, 0, start) >= 0 and text not in dropped_text
            for text in map(_text_of, parts)
        ):
            found.append(quote)
        else:
            from_elsewhere.add(quote_text)
    page.drop(found)


def drop_repeated_labels(page: Layout, content: Box) -> None:
    """The "Read more" of every card, and the "Offline" and "Re: subject" of every post."""

    def is_label(box: Box) -> bool:
        if box.tag == "table":  # Stops the search: in a table, repeats are values.
            return True
        if page.is_thread and box.flags & labels.HEADING:
            return 25 < box.text_size < 150 and box is not page.headline
        if not 0 < box.own_size == box.text_size < 40 or box.tag not in ("div", "p", "span", "a"):
            return False
        return box.link_size == box.text_size or (page.is_thread and box.tag != "p")

    inside = page.descendants(content)
    small = [
        box
        for box in inside
        if box.link_size == box.text_size or page.is_thread or box.tag == "table"
    ]
    found = [box for box in page.outermost_among(small, is_label) if box.tag != "table"]
    label_texts = [(box, _text_of(box)) for box in found]
    counts = Counter(text for _, text in label_texts)
    page.drop(
        [
            box
            for box, text in label_texts
            if counts[text] > 3 and (box.flags & labels.HEADING or not any(map(str.isdigit, text)))
        ]
    )
