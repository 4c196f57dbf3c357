"""Values from JSON-LD, where one thing and a list of things are written interchangeably."""

import html
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from webarc_dagster.model import Json
from webarc_dagster.parsers.fields.json_path import (
    DECODER,
    DEEPEST,
    Step,
    is_index,
    members,
    steps_of,
    value_of,
)
from webarc_dagster.parsers.fields.rule import Value

_WRAPPING = re.compile(r"(?:\s|<!--|<!\[CDATA\[|//|/\*|\*/)*+")
# With its semicolon only: html.unescape alone would also spoil "?a=1&copy=2".
_ENTITY = re.compile(r"&#?\w{1,32};")


def blocks_of(tree: LexborHTMLParser) -> list[Any]:
    blocks = []
    for script in tree.css('script[type*="ld+json" i]'):
        source = _WRAPPING.sub("", script.text(), count=1)
        with suppress(ValueError, RecursionError):  # A broken block must not hide the others.
            blocks.append(DECODER.raw_decode(source)[0])
    return blocks


def json_ld_value(blocks: list[Any], path: str, every: bool) -> Value:
    steps = steps_of(path)
    levels = _levels(blocks)
    named = {
        thing["@id"]: thing
        for level in reversed(levels)
        for thing in level
        if isinstance(thing.get("@id"), str) and thing.keys() - {"@id", "@type"}
    }
    found: list[Any]
    if steps and (typed := _outermost_of_type(levels, steps[0])):
        found, steps = typed, steps[1:]
        if steps and (steps[0] is None or is_index(steps[0])):
            found = [typed]
    else:
        top = levels[0] if levels else []
        found = [*top, *_things(thing.get("mainEntity") for thing in top)]
    for step in steps:
        reached = (member for node in found for member in _entered(node, step, named))
        # By identity, so that references which lead in a circle cannot multiply the work.
        found = list({_identity(member): member for member in reached}.values())
    return value_of([_literal(node) for node in found], every or None in steps)


def _identity(node: Any) -> object:
    return id(node) if isinstance(node, dict | list) else object()


def _entered(node: Any, step: Step, named: dict[str, Json]) -> list[Any]:
    if step is None or is_index(step):
        return members(_listed(node), step)
    things = (thing for thing in _listed(node) if isinstance(thing, dict))
    whole = (thing if step in thing else named.get(str(thing.get("@id")), {}) for thing in things)
    return [thing[step] for thing in whole if step in thing]


def _levels(blocks: list[Any]) -> list[list[Json]]:
    """Every object, by depth. The members of a graph are as deep as the graph."""
    levels: list[list[Json]] = []
    level = _things(blocks)
    while level and len(levels) < DEEPEST:
        levels.append(level)
        level = _things(value for thing in level for key, value in thing.items() if key[:1] != "@")
    return levels


def _things(nodes: Iterable[Any]) -> list[Json]:
    things = []
    pending = list(nodes)[::-1]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending += node[::-1]
        elif isinstance(node, dict):
            things.append(node)
            pending.append(node.get("@graph"))
    return things


def _outermost_of_type(levels: list[list[Json]], name: Step) -> list[Json]:
    """Deeper ones are related things: their price must not stand in for a missing one."""
    for level in levels:
        if typed := [thing for thing in level if name in _types(thing)]:
            return typed
    return []


def _types(thing: Json) -> list[str]:
    names = (name for name in _listed(thing.get("@type")) if isinstance(name, str))
    return [re.split("[/:#]", name)[-1] for name in names]


def _listed(node: Any) -> list[Any]:
    return node if isinstance(node, list) else [node]


def _literal(node: Any) -> Any:
    return [_scalar(member) for member in node] if isinstance(node, list) else _scalar(node)


def _scalar(node: Any) -> Any:
    if isinstance(node, dict):
        node = node.get("@value", node)
    if isinstance(node, str):
        return _ENTITY.sub(lambda entity: html.unescape(entity[0]), node)
    return node
