"""The places in a page that a URL's `#anchor` can name.

This runs in the main process, where nothing stops a parser that stalls. Building a tree takes time
that is quadratic in its depth, and unclosed formatting elements are copied into every later
paragraph, so that 14 kB can take 380 MB. Refusing such a page would leave its anchors unknown.
Instead, the tags that cause the cost are renamed before parsing, and keep their attributes.
"""

import re
from typing import TYPE_CHECKING
from urllib.parse import unquote

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_MAX_NESTED_TAGS = 20_000  # A page with more tags is parsed flat. This many nest in under a second.
_HEADINGS = frozenset(f"h{level}" for level in range(1, 7))
_NOT_SHOWN = ("script", "style")

_RENAMED = "x\ue000"  # With a private-use character, so that it can be taken out of text again.
_FLATTENED = f"br {_RENAMED}"  # `<div id=a>` becomes an empty element, with `div` as an attribute.
# An <iframe> is renamed because one left open, as in <noscript>, would swallow the rest of a page.
_BEFORE_FORMATTING_NAME = re.compile(
    r"(</?)(?=(?:[abisu]|big|code|em|font|nobr|small|strike|strong|tt|iframe)[\s/>])", re.I | re.A
)
# Headings cannot nest in a flat page. The others hold text, not markup, unless they are SVG's.
_BEFORE_NESTING_NAME = re.compile(
    r"<(?=[a-z])(?!(?:h[1-6]|script|style|textarea|title)(?:>|\s[^<>]*+(?<!/)>))", re.I | re.A
)
# A browser or a script gives these their meaning: the top, a route, some state, lines of code.
_NO_ELEMENT = re.compile(r"top$|[/!]|.*=|L[0-9]++(?:-L?[0-9]++)?$|$", re.IGNORECASE)
_PDF_PAGE = re.compile(r"page=([0-9]{1,6})\b")


def anchors_in(page: str) -> frozenset[str]:
    """Every `id` and `<a name>` of the page's elements."""
    return frozenset(
        name for node in _parse(page).css("[id], [name]") for name in _anchors_of(node)
    )


def heading_at(page: str, anchor: str) -> str | None:
    """The heading that the anchor stands in or just before, or else the last one above it."""
    tree, wanted = _parse(page), unquote(anchor)
    target = next((it for it in tree.css("[id], [name]") if wanted in _anchors_of(it)), None)
    if target is None or tree.root is None:
        return None
    heading = _enclosing_heading(target) or _nearest_heading(tree.root, target)
    return _restored(heading.text()).strip() if heading else None


def element_named(anchor: str) -> str | None:
    name = unquote(anchor.partition(":~:")[0])
    return None if _NO_ELEMENT.match(name) else name


def page_named(anchor: str) -> int | None:
    return int(found[1]) if (found := _PDF_PAGE.match(anchor)) else None


def _parse(page: str) -> "LexborHTMLParser":
    from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

    if page.count("<") > _MAX_NESTED_TAGS:
        page = _BEFORE_NESTING_NAME.sub(f"<{_FLATTENED}", page)
    else:
        page = _BEFORE_FORMATTING_NAME.sub(rf"\1{_RENAMED}", page)
    return LexborHTMLParser(page.encode(errors="replace"), options=LexborDocumentOptions.WO_EVENTS)


def _restored(text: str) -> str:
    """Undo the renaming where it hit an attribute's value or plain text, as in `id="Vec<U>"`."""
    return text.replace(_FLATTENED, "").replace(_RENAMED, "")


def _anchors_of(node: "LexborNode") -> set[str]:
    """GitHub puts a prefix before the anchors of a README, and its script takes that off again."""
    attributes = node.attributes
    is_link = node.tag == f"{_RENAMED}a" or f"{_RENAMED}a" in attributes
    values = attributes.get("id"), attributes.get("name") if is_link else None
    names = {_restored(value) for value in values if value}
    return names | {unquote(name).removeprefix("user-content-") for name in names}


def _enclosing_heading(node: "LexborNode | None") -> "LexborNode | None":
    while node is not None and node.tag not in _HEADINGS:
        node = node.parent
    return node


def _nearest_heading(root: "LexborNode", target: "LexborNode") -> "LexborNode | None":
    """The next heading if no text comes before it, or else the last one above the target."""
    above, is_past_target = None, False
    for node in root.traverse(include_text=True):
        if node.tag in _HEADINGS:
            if is_past_target:
                return node
            above = node
        elif node.mem_id == target.mem_id:
            is_past_target = True
        elif is_past_target and _is_shown_text(node):
            break
    return above


def _is_shown_text(node: "LexborNode") -> bool:
    has_text = bool((node.text_content or "").strip())
    return has_text and node.parent is not None and node.parent.tag not in _NOT_SHOWN
