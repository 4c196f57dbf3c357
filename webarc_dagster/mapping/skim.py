"""Takes the plainest entries out of a mapping with one pattern, several times faster than a walk.

Only an entry that another follows is taken, so that whatever comes after it is known. It may still
be hidden, as in a fence, but then so is the last of its run, which is left for the walk to judge.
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
class Skimmed:
    entries: list[tuple[str, str, int, str, int]]  # Tag, label, their line, URL, and its line.
    rest: str  # The text with blank lines in their place.
    expected: set[int]  # The lines on which the rest must have entries, for these to be entries.


def skim(text: str) -> Skimmed:
    entries, rest = [], []
    witnesses: set[int] = set()
    line, at = 1, 0
    for found in _ENTRY.finditer(text):
        start, end = found.span()
        if start > at:
            rest.append(text[at:start])
            line += rest[-1].count("\n")
        else:
            witnesses.discard(line)
        number, label, gap, url, below = found.groups()
        entries.append((format_tag(number), clean(label), line, url, line + len(gap)))
        rest += gap, below
        line, at = line + len(gap) + len(below), end
        witnesses.add(line)
    return Skimmed(entries, "".join(rest) + text[at:], witnesses)
