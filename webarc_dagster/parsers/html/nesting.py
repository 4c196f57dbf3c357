"""Refuses a page nested so deep that the parser, which is quadratic in depth, would stall."""

import re

from selectolax.lexbor import LexborHTMLParser

MAX_NESTING_DEPTH = 20_000
# Opening one of these makes the parser search all the open elements, and only an end tag closes it.
_BLOCK_TAG = re.compile(
    rb"<(/?)(?:div|section|article|aside|main|nav|header|footer|blockquote|center|details|figure"
    rb"|fieldset|address|pre|menu|[uod]l)[\s>/]",
    re.I,
)
_STRIDES = (61, 67)  # Two, so that no repeated pattern can hide its tags between the samples.
_TRIAL_DEPTH = 2000


def refuse_deep_nesting(html: bytes) -> None:
    if all(html[::stride].count(b"<") * stride < 0.7 * MAX_NESTING_DEPTH for stride in _STRIDES):
        return
    if html.count(b"<") <= MAX_NESTING_DEPTH:
        return
    depth = trial_end = 0
    for tag in _BLOCK_TAG.finditer(html):
        depth = max(depth - 1, 0) if tag[1] else depth + 1
        if depth == _TRIAL_DEPTH:
            trial_end = tag.start()
        elif depth > MAX_NESTING_DEPTH:
            # Tags in a script, or left open in table cells, only look nested.
            if _last_depth(html[:trial_end]) > _TRIAL_DEPTH // 2:
                raise ValueError(
                    f"the page nests elements past the limit of {MAX_NESTING_DEPTH:,} deep"
                )
            return


def _last_depth(html: bytes) -> int:
    depth, node = 0, LexborHTMLParser(html).body
    while node is not None:
        depth, node = depth + 1, node.last_child
    return depth
