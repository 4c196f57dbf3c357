"""Values from JSON, by path."""

import json
import re
from collections.abc import Iterator
from typing import Any

from webarc_dagster.parsers.fields.rule import UnusableRule, Value, collect_texts

MAX_DEPTH = 100

Step = str | None  # A key or an index as written; None is every member.

_STEP = re.compile(
    r"""\.?\[\s*(?:(?P<every>\*)|(?P<index>-?\d+)|(?P<quoted>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'))\s*\]
    |\.(?:(?P<every2>\*)|(?P<quoted2>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|(?P<key>[^.\[\]"']+))""",
    re.X,
)
_INDEX = re.compile(r"-?[0-9]{1,9}")


class _NumberText(str):
    """A number as its source spells it: a float would turn 19.90 into 19.9."""


# Not strict, because templates often leave raw line breaks in strings.
DECODER = json.JSONDecoder(
    parse_float=_NumberText, parse_int=_NumberText, parse_constant=_NumberText, strict=False
)


def parse_path(path: str) -> list[Step]:
    rest = re.sub(r"^\$(?=$|[.\[])", "", path.strip())
    if rest and not rest.startswith((".", "[")):
        rest = f".{rest}"
    steps: list[Step] = []
    position = 0
    while position < len(rest):
        found = _STEP.match(rest, position)
        if not found or len(steps) == MAX_DEPTH:
            raise UnusableRule(f"has {path!r}, which is not a path; write it like items[0].price")
        quoted = found["quoted"] or found["quoted2"]
        steps.append(
            re.sub(r"\\(.)", r"\1", quoted[1:-1]) if quoted else found["index"] or found["key"]
        )
        position = found.end()
    return steps


def json_value(document: Any, path: str, match_all: bool) -> Value:
    steps = parse_path(path)
    found = [document]
    for step in steps:
        found = [member for node in found for member in members(node, step)]
    if found == [[]]:
        return []  # "No open incidents" is an answer, not a path that broke.
    return value_of(found, match_all or None in steps)


def is_index(step: Step) -> bool:
    return step is not None and _INDEX.fullmatch(step) is not None


def members(node: Any, step: Step) -> list[Any]:
    if isinstance(node, dict):
        return list(node.values()) if step is None else [node[step]] if step in node else []
    if not isinstance(node, list):
        return []
    if step is None:
        return node
    return [node[int(step)]] if is_index(step) and -len(node) <= int(step) < len(node) else []


def value_of(found: list[Any], match_all: bool) -> Value:
    """The first of what a path reached, or all of it. A list stands for its members."""
    if match_all:
        return collect_texts(_texts(found), match_all=True)
    values = (collect_texts(_texts([node]), isinstance(node, list)) for node in found)
    return next(filter(None, values), None)


def _texts(found: list[Any]) -> Iterator[str]:
    for node in found:
        for member in node if isinstance(node, list) else [node]:
            if member is not None:
                yield str(member) if isinstance(member, str) else _to_json(member, MAX_DEPTH)


def _to_json(node: Any, depth_left: int) -> str:
    """JSON with sorted keys, so that a new order of keys does not count as a change."""
    if not depth_left:
        raise UnusableRule(f"matches a value nested more than {MAX_DEPTH} deep; narrow it")
    if isinstance(node, dict):
        pairs = (
            f"{_to_json(key, depth_left)}: {_to_json(node[key], depth_left - 1)}"
            for key in sorted(node)
        )
        return "{" + ", ".join(pairs) + "}"
    if isinstance(node, list):
        return "[" + ", ".join(_to_json(member, depth_left - 1) for member in node) + "]"
    return node if isinstance(node, _NumberText) else json.dumps(node, ensure_ascii=False)
