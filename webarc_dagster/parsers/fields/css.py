"""Values from the elements of a page."""

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from webarc_dagster.model import FieldRule
from webarc_dagster.parsers.fields.rule import (
    UnusableRule,
    Value,
    collect_texts,
    selector_and_attribute,
)
from webarc_dagster.parsers.html.links import absolute

_VALUE_ATTRIBUTES = {"meta": "content", "input": "value"}
_NON_TEXT_TAGS = frozenset({"script", "style", "template"})
_INLINE_NAMES = (
    "a abbr b bdi bdo big cite code data del dfn em font i ins kbd label mark nobr output q s samp "
    "small span strike strong sub sup time tt u var wbr"
)
_INLINE = frozenset(_INLINE_NAMES.split())


def css_value(tree: LexborHTMLParser, rule: FieldRule, preferred: set[int], base: str) -> Value:
    """`preferred` holds the `mem_id` of each element whose match outranks the others."""
    selector, attribute = selector_and_attribute(rule)
    try:
        # A selector list gives an element once for each part that it matches.
        matches = {node.mem_id: node for node in tree.css(selector)}
    except SelectolaxError:
        raise UnusableRule(f"has {selector!r}, which is not a CSS selector") from None
    # A blank match inside must not give way to, say, the price of an advertised product.
    nodes = [node for key, node in matches.items() if key in preferred] or matches.values()
    return collect_texts((_value(node, attribute, base) for node in nodes), rule.all)


def _value(node: LexborNode, attribute: str | None, base: str) -> str:
    name = attribute or _VALUE_ATTRIBUTES.get(node.tag or "")
    if not name:
        return _text(node)
    attributes = {key.lower(): text for key, text in node.attributes.items()}
    text = attributes.get(name.lower()) or ""
    return absolute(text, base) if name.lower() in ("href", "src") else text


def _text(root: LexborNode) -> str:
    pieces = [""]
    at_edge = False
    # A stack, since pages nest deeper than Python recurses. A string in it is an element's edge.
    pending: list[LexborNode | str] = [*_reversed_children(root)]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            at_edge = True
            pieces.extend(node)
        elif node.is_text_node and (text := node.text_content):
            # 19<sup>99</sup> is not 1999.
            if at_edge and pieces[-1][-1:].isdigit() and text[0].isdigit():
                pieces.append(" ")
            pieces.append(text)
            at_edge = False
        elif node.is_element_node and (tag := node.tag or "") not in _NON_TEXT_TAGS:
            edge = "" if tag in _INLINE or "-" in tag else " "
            pending += [edge, *_reversed_children(node), edge]
    return "".join(pieces)


def _reversed_children(node: LexborNode) -> list[LexborNode]:
    return [*node.iter(include_text=True)][::-1]
