"""What is left of a page without the site's header, menus, footer and banners.

Extraction cannot tell us: it always finds some text, and on an error page that may be the footer.
"""

import re
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from webarc_dagster.parsers.block_pages.wording import is_waiting, weight
from webarc_dagster.parsers.html import labels as is_
from webarc_dagster.parsers.html.tags import HEADINGS, INLINE

_INLINE = INLINE - {"br", "label"}
_HEADINGS = HEADINGS - {"h5", "h6"}
_MEDIA = frozenset({"audio", "canvas", "embed", "frame", "iframe", "img", "object", "svg", "video"})
_FURNITURE = (is_.FURNITURE | is_.HEADER | is_.MENU | is_.RELATED) & ~is_.HIDDEN
_BANNER_NAME = re.compile(r"cookie|consent|gdpr|onetrust|didomi|(?<![a-z])cmp(?:box|-banner)")
_MOUNT = re.compile(
    r"(?!modal|portal|toast|chat|fb-)(?:[a-z]{1,12}[-_])?(?:app|root)|_+(?:next|nuxt|gatsby)|application|svelte"
)
_COPYRIGHT = re.compile(r"©|\(c\) ?\d|copyright\b|powered by\b", re.I)
_SPINNER = re.compile(r"spinner|(?<![a-z])(?:pre)?load(?:er|ing)|logo", re.I)
_HIDING = re.compile(r"display: ?none")
_MOST_FURNITURE = 2500  # A wrapper named `has-sidebar` with more prose than this is the content.


@dataclass(frozen=True, slots=True)
class TextLine:
    text: str
    tag: str
    linked: bool  # Mostly the text of links.
    in_form: bool
    teaser: bool  # It follows a linked heading, as in a list of other articles.

    @property
    def heading(self) -> bool:
        return self.tag in _HEADINGS


@dataclass(slots=True)
class PageContent:
    lines: list[TextLine] = field(default_factory=list)
    buttons: list[str] = field(default_factory=list)
    banners: list[str] = field(default_factory=list)  # The text of each cookie banner and dialog.
    noscript: list[str] = field(default_factory=list)
    prose: int = 0  # The weight of the lines that are not links.
    whole: bool = True  # False if the walk stopped at its limit.
    furnished: bool = False  # Some text was set aside as the site's own.
    media: bool = False
    code: bool = False
    password: bool = False
    empty_mount: bool = False  # There is an empty element for a script to fill.
    searches: int = 0

    @property
    def said(self) -> list[TextLine]:
        """The lines that are neither links nor "Loading…"."""
        return [line for line in self.lines if not line.linked and not is_waiting(line.text)]

    def may_search(self) -> bool:
        """Looking inside every one of many nested wrappers would take quadratic time."""
        self.searches += 1
        return self.searches <= 200


def own_part(body: LexborNode) -> LexborNode:
    """The page's <main>, if it has just one and that is not empty."""
    mains = body.css("main") or body.css("[role=main]")
    return mains[0] if len(mains) == 1 and not _is_bare(mains[0]) else body


def outline(root: LexborNode, most_prose: int) -> PageContent:
    """Stops as soon as the page proves to have more prose than `most_prose`."""
    found = PageContent(furnished=root.tag != "body")
    pieces: list[tuple[str, bool]] = []
    # A None in place of a node marks the end of a block. Recursion would not survive deep pages.
    stack: list[tuple[LexborNode | None, str, bool, bool]] = [(root, "body", False, False)]
    while stack and found.prose <= most_prose:
        node, block, linked, in_form = stack.pop()
        if node is None:
            _end_line(found, pieces, block, in_form)
            continue
        tag = node.tag or ""
        if tag == "-text":
            pieces.append((node.text_content or "", linked))
        elif node.is_element_node and (node is root or _enter(found, node, tag)):
            if tag not in _INLINE:
                _end_line(found, pieces, block, in_form)
                block, in_form = tag, in_form or tag == "form"
                stack.append((None, block, linked, in_form))
            linked = linked or tag == "a"
            child = node.last_child
            while child is not None:
                stack.append((child, block, linked, in_form))
                child = child.prev
    found.whole = found.prose <= most_prose
    return found


def _end_line(found: PageContent, pieces: list[tuple[str, bool]], tag: str, in_form: bool) -> None:
    if not pieces:
        return
    text = " ".join("".join(piece for piece, _ in pieces).split())
    if text and not _COPYRIGHT.match(text):
        linked = sum(len(piece.strip()) for piece, in_link in pieces if in_link) > 0.7 * len(text)
        teaser = any(line.linked and line.heading for line in found.lines[-1:])
        found.lines.append(TextLine(text, tag, linked, in_form, teaser and tag not in _HEADINGS))
        found.prose += 0 if linked else weight(text)
    pieces.clear()


def _enter(found: PageContent, node: LexborNode, tag: str) -> bool:
    """Notes what the element is, and says whether its text belongs to the page's own part."""
    if tag in ("script", "style", "template"):
        return False
    attributes = node.attributes
    if tag == "noscript":
        found.noscript.append(" ".join(node.text(separator=" ").split()))
        return False
    if "hidden" in attributes or _HIDING.search(attributes.get("style") or ""):
        # Scripts often reveal a whole page that was sent hidden, and React streams one in parts.
        streamed = (attributes.get("id") or "").startswith("S:")
        return streamed or (found.may_search() and _holds_content(node, tag))
    if tag in _MEDIA:
        found.media |= attributes.get("width") not in ("0", "1")
        return False
    if tag in ("input", "button", "select", "textarea"):
        kind = (attributes.get("type") or "").lower()
        found.password |= kind == "password"
        if tag == "button" or kind in ("submit", "button"):
            found.buttons.append(node.text(strip=True) or attributes.get("value") or "")
        return tag == "textarea"
    found.code |= tag == "pre"
    if tag in _HEADINGS or tag == "main":
        found.empty_mount |= tag == "main" and found.may_search() and _is_bare(node)
        return True
    identity = (attributes.get("id") or "").lower()
    names = f"{identity} {attributes.get('class') or ''}".lower()
    mount = _MOUNT.fullmatch(identity) or _MOUNT.fullmatch(tag)
    floats = "dialog" in (tag, attributes.get("role"))
    banner = floats or _BANNER_NAME.search(names)
    flags = is_.BY_TAG.get(tag, 0) | is_.by_attributes("div", attributes)
    furniture = (
        flags | is_.BY_CLASS[attributes.get("class")]
    ) & _FURNITURE or "newsletter" in names
    if mount and found.may_search() and _is_bare(node):
        found.empty_mount = True
    elif not (banner or furniture) or not found.may_search() or _holds_content(node, tag):
        return True
    elif banner:
        found.banners.append(" ".join(node.text(separator=" ").split()))
    else:
        found.furnished = True
    return False


def _is_bare(node: LexborNode) -> bool:
    if node.css_first("p, a, video, iframe, input") or not all(map(_is_spinner, node.css("img"))):
        return False
    text = node.text(separator=" ").strip()
    return not text or is_waiting(text)


def _is_spinner(node: LexborNode) -> bool:
    names = (node.attrs.get(name) or "" for name in ("src", "class", "alt"))
    return _SPINNER.search(" ".join(name[-100:] for name in names)) is not None


def _holds_content(node: LexborNode, tag: str) -> bool:
    if tag in ("nav", "footer"):
        return node.css_first("main") is not None  # The tag was left open.
    if node.css_first("main, [role=main]") is not None:
        return True
    heading = node.css_first("h1")
    # A site's name is often an h1 too, but it is a link or has the menu beside it.
    if heading is not None and (tag != "header" or node.css_first("nav, h1 a, ul a") is None):
        return True
    return sum(len(paragraph.text()) for paragraph in node.css("p")) > _MOST_FURNITURE
