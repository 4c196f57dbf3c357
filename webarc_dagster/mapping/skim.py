"""The fast path: reads the simplest entries with one pattern, several times faster than a walk.

Only an entry that another follows is taken, so that whatever comes after it is known. It may still
be hidden, as in a fence, but then so is the last of its run, which is left for the walk to check.
"""

import re
from dataclasses import dataclass

from webarc_dagster.mapping.lines import clean
from webarc_dagster.mapping.links import ORDINARY_ORIGIN
from webarc_dagster.mapping.tags import format_tag

_HEAD = r"\#{1,6}+ web:([0-9]{1,18}+) [—–-] "
_LABEL = r"(?!(?i:web) ?[:：])([^\W_](?:[^\n\t:<\[\]`#]{1,200}+|: ){0,20}+)(?<=\S)"
_URL = rf"{ORDINARY_ORIGIN}(?:/[^\s<>`\\\[\]]{{0,2000}}+)?"
_ENTRY = re.compile(
    rf"^{_HEAD}{_LABEL}(\n\n?+)- ({_URL})(\n++)(?=\#{{1,6}}+ web:[0-9]{{1,18}}+ )", re.MULTILINE
)


@dataclass(frozen=True, slots=True)
class SkimResult:
    entries: list[tuple[str, str, int, str, int]]  # Tag, label, their line, URL, and its line.
    rest: str  # The text with blank lines in their place.
    required_lines: set[int]  # Lines of `rest` that must start entries, or these are hidden.


def skim(text: str) -> SkimResult:
    entries, rest = [], []
    required_lines: set[int] = set()
    line, offset = 1, 0
    for match in _ENTRY.finditer(text):
        start, end = match.span()
        if start > offset:
            rest.append(text[offset:start])
            line += rest[-1].count("\n")
        else:
            required_lines.discard(line)
        number, label, gap, url, blank_lines = match.groups()
        entries.append((format_tag(number), clean(label), line, url, line + len(gap)))
        rest += gap, blank_lines
        line, offset = line + len(gap) + len(blank_lines), end
        required_lines.add(line)
    return SkimResult(entries, "".join(rest) + text[offset:], required_lines)
