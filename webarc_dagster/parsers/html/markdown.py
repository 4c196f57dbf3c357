"""Elements to Markdown, in one walk that never recurses."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from selectolax.lexbor import LexborNode

from webarc_dagster.parsers.html.code import code_block, is_gutter
from webarc_dagster.parsers.html.inline import LINE_BREAK, PLAIN, InlineStyle
from webarc_dagster.parsers.html.links import absolute
from webarc_dagster.parsers.html.tables import holds_data, span
from webarc_dagster.parsers.html.tags import BLOCKS, HEADINGS, PREFORMATTED, UNREADABLE, words
from webarc_dagster.parsers.html.writer import Writer

_MARKS = {"b": "**", "strong": "**", "i": "*", "em": "*", "del": "~~", "s": "~~", "strike": "~~"}
_ANY_BLOCK = BLOCKS | PREFORMATTED
_UNREAD = UNREADABLE | {"-comment"}
_SHAPED = HEADINGS | PREFORMATTED | words("ul ol menu li blockquote table tr td th")
_CODE = words("code kbd samp tt")
_PERMALINK_MARKS = words("¶ # § 🔗 ⚓ ⚓︎ \uf0c1 \u200b")
_PERMALINK_CLASS = re.compile(r"headerlink|hash-link|permalink|anchor")
_PERMALINK_TEXT = re.compile(r"(?:copy |direct )?(?:perma)?link\b|anchor|section titled", re.I)
# Spans that a stylesheet sets apart would otherwise fuse: "Sale$5", "4.5Reviews".
_APART = re.compile(r"[a-z][A-Z0-9]|[0-9%)][A-Z]|\w[$€£]")
_EXPONENT = re.compile(r"[-−]?\d")
# Judging a table reads all of it, which would be quadratic if done at every depth.
_DEEPEST_TABLE = 8

# What to do when an element closes; _skip if its children are not to be read at all.
_Exit = Callable[[], None] | None


def _skip() -> None:
    """Only its identity matters."""


def to_markdown(roots: Iterable[LexborNode], base: str) -> str:
    walk = _Walk(base)
    for root in roots:
        walk.read(root)
    return walk.out.text()


class _Walk:
    def __init__(self, base: str) -> None:
        self.base = base
        self.out = Writer()
        self.style = PLAIN
        self.numbers: list[int | None] = []  # The next number of each open list; None for bullets.
        self.table_depth = 0
        self.at_seam = False  # Between two <span>s that touch.

    def read(self, root: LexborNode) -> None:
        runs, end_paragraph = self.out.runs, self.out.end_paragraph
        children: Iterator[LexborNode] = iter([root])
        stack: list[tuple[Iterator[LexborNode], _Exit, InlineStyle]] = []
        leave: _Exit
        while True:
            for node in children:
                if text := node.text_content:
                    if runs or not text.isspace():
                        runs.append((self.style, self._parted(text) if self.at_seam else text))
                    continue
                tag = node.tag or ""
                style = self.style
                if tag in _ANY_BLOCK:
                    if runs:
                        end_paragraph()
                    leave = self._open_block(node, tag) if tag in _SHAPED else end_paragraph
                elif tag == "span" and not runs:
                    leave = None
                elif tag in _UNREAD:
                    continue
                else:
                    leave = self._open_inline(node, tag)
                if leave is _skip:
                    continue
                if (first := node.first_child) is not None:
                    # Half of all elements hold one text and nothing else, and need no descent.
                    alone = first.next is None
                    if not (alone and (text := first.text_content)):
                        stack.append((children, leave, style))
                        children = iter((first,)) if alone else node.iter(True)
                        break
                    if runs or not text.isspace():
                        runs.append((self.style, self._parted(text) if self.at_seam else text))
                self.style = style
                if leave:
                    leave()
            else:
                if not stack:
                    break
                children, leave, self.style = stack.pop()
                if leave and (runs or leave is not end_paragraph):
                    leave()
        end_paragraph()

    def _parted(self, text: str) -> str:
        self.at_seam = False
        runs = self.out.runs
        return " " + text if runs and _APART.match(runs[-1][1][-1] + text[0]) else text

    def _open_inline(self, node: LexborNode, tag: str) -> _Exit:
        style, runs = self.style, self.out.runs
        if tag == "span":
            if not style.code and (before := node.prev) is not None:
                self.at_seam = before.is_element_node
        elif tag == "a":
            href = node.attrs.get("href") or ""
            if "#" in href and self._is_permalink(node):
                return _skip
            # A heading's link to itself says nothing.
            if not (self.out.heading and href.startswith("#")):
                self.style = InlineStyle(absolute(href, self.base), style.mark, style.code)
        elif tag == "br":
            runs.append((PLAIN, LINE_BREAK))
            return _skip
        elif tag in _MARKS:
            if not style.code and (_MARKS[tag] == "~~" or not (style.mark or self.out.heading)):
                self.style = InlineStyle(style.href, _MARKS[tag], style.code)
        elif tag in _CODE:
            if not style.code and self.out.cell is None and _is_code_block(node):
                self.out.end_paragraph()
                self.out.block(code_block(node))
                return _skip
            self.style = InlineStyle(style.href, "", True)
        elif tag == "sup":
            # Run together, 10<sup>3</sup> and $19<sup>99</sup> would be other numbers.
            if runs and runs[-1][1][-1].isdigit() and _EXPONENT.match(node.text(deep=False)):
                runs.append((style, "^"))
        elif tag == "img":
            self._image(node)
            return _skip
        elif tag == "math":
            runs.append((style, _formula(node) or " "))
            return _skip
        return None

    def _image(self, node: LexborNode) -> None:
        """Pictures are left out, but one in a table is often the cell's value: a tick, a file."""
        if self.out.cell is not None and not self.out.cell and not self.out.runs:
            after = node.next
            alone = after is None or (after.is_empty_text_node and after.next is None)
            if alone and (alt := node.attrs.get("alt")):
                self.out.runs.append((self.style, f" {alt} "))

    def _is_permalink(self, link: LexborNode) -> bool:
        if self.style.href:  # Links can nest, and reading each whole would be quadratic.
            return False
        text = link.text(strip=True)
        return text in _PERMALINK_MARKS or bool(
            _PERMALINK_TEXT.match(text) and _PERMALINK_CLASS.search(link.attrs.get("class") or "")
        )

    def _open_block(self, node: LexborNode, tag: str) -> _Exit:
        out = self.out
        if out.cell is not None:
            if tag in PREFORMATTED:
                self.style = InlineStyle(self.style.href, "", True)
            return out.end_paragraph
        if tag in PREFORMATTED:
            out.block(code_block(node))
            return _skip
        if tag in HEADINGS:
            out.heading = int(tag[1])
            self.style = InlineStyle(self.style.href)
            return self._close_heading
        if tag in ("ul", "ol", "menu"):
            start = node.attrs.get("start") or ""
            first = int(start) if start.isdecimal() and len(start) < 8 else 1
            self.numbers.append(first if tag == "ol" else None)
            return self._close_list
        if tag == "li":
            marker = "- "
            if self.numbers and (number := self.numbers[-1]) is not None:
                marker = f"{number}. "
                self.numbers[-1] = number + 1
            out.indent(marker, " " * len(marker))
            return self._close_container
        if tag == "blockquote":
            out.indent("> ", "> ")
            return self._close_container
        return self._open_table_part(node, tag)

    def _open_table_part(self, node: LexborNode, tag: str) -> _Exit:
        out = self.out
        if tag == "table":
            self.table_depth += 1
            if self.table_depth <= _DEEPEST_TABLE and out.rows is None and holds_data(node):
                out.rows = []
            return self._close_table
        if out.rows is None:
            numbers = self.table_depth <= _DEEPEST_TABLE and tag == "td" and is_gutter(node)
            return _skip if numbers else out.end_paragraph
        if tag == "tr":
            out.rows.append([])
            return None
        out.cell = []
        return partial(self._close_cell, span(node, "colspan"), span(node, "rowspan"))

    def _close_heading(self) -> None:
        self.out.end_paragraph()
        self.out.heading = 0

    def _close_list(self) -> None:
        self.out.end_paragraph()
        self.out.end_list()
        self.numbers.pop()

    def _close_container(self) -> None:
        self.out.end_paragraph()
        self.out.dedent()

    def _close_cell(self, columns: int, rows: int) -> None:
        self.out.end_paragraph()
        self.out.end_cell(columns, rows)

    def _close_table(self) -> None:
        self.out.end_paragraph()
        self.out.end_table()
        self.table_depth -= 1


def _is_code_block(code: LexborNode) -> bool:
    """Some sites style a <code> of many lines as a block and leave out the <pre>."""
    first = code.first_child
    if first is None or (first.next is None and first.is_text_node):
        return first is not None and (first.text_content or "").strip().count("\n") > 1
    return any(child.tag in ("br", "div") for child in code.iter())


def _formula(math: LexborNode) -> str:
    source = math.css_first('annotation[encoding="application/x-tex"]')
    tex = source.text() if source else math.attrs.get("alttext")
    return f"${tex.strip()}$" if tex else math.text()
