"""What a field's rule asks for, and the bounds on what it may give."""

import re
from collections.abc import Iterable

from webarc_dagster.model import FieldRule
from webarc_dagster.urls import redact

Value = str | list[str] | None

MOST_VALUES = 10_000
MOST_CHARACTERS = 100_000

_SHORTHAND = re.compile(r"(.+?)(?:(?<!\\)@([\w:.-]+)|::attr\(\s*([\w:.-]+)\s*\)|::text)", re.S)
_META = re.compile(r"(?:^|[\s>])meta(?:\[[^\]]*\])*$")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class UnusableRule(Exception):
    """The rule cannot be applied to this body. The text continues "the field 'price' …"."""


def css_of(rule: FieldRule) -> tuple[str, str | None]:
    """The selector, and the attribute that is wanted in place of the text."""
    if rule.css:
        return rule.css, rule.attribute
    written = (rule.at or "").strip()
    found = _SHORTHAND.fullmatch(written)
    return (found[1].strip(), found[2] or found[3]) if found else (written, rule.attribute)


def is_for_machines(rule: FieldRule, extension: str) -> bool:
    """Whether the value is data, not display text. `extension` is that of the body."""
    if rule.json_ld or rule.path or extension != "html":
        return True
    selector, attribute = css_of(rule)
    return attribute.lower() == "content" if attribute else bool(_META.search(selector))


def collapsed(text: str) -> str:
    text = _UNSTORABLE.sub("\ufffd", " ".join(text.split()))
    return redact(text) if "://" in text else text


def gathered(texts: Iterable[str], every: bool) -> Value:
    """The first text that is not blank, or all such. Cutting one short could hide a change."""
    values, size = [], 0
    for text in filter(None, map(collapsed, texts)):
        values.append(text)
        size += len(text)
        if size > MOST_CHARACTERS or len(values) > MOST_VALUES:
            raise UnusableRule(
                f"matches more than {MOST_VALUES:,} values or {MOST_CHARACTERS:,} characters; "
                "narrow it"
            )
        if not every:
            return text
    return values or None
