"""The part of a passage that best shows why it matched."""

import re
from itertools import takewhile

from webarc_dagster.search.query import parse
from webarc_dagster.search.terms import UNSPACED_LETTERS, analyzer, normalize, without_link_targets

_LENGTH = 220
_LEAD = 50
_WORD = re.compile(rf"[{UNSPACED_LETTERS}]|[^\W_{UNSPACED_LETTERS}]+(?:\+\+|#)?")
_MARKUP = re.compile(r"(?m)^#+ |\*\*|!?\[([^\[\]]*)\] |\\([!-/:-@\[-`{-~])")


def snippet(passage: str, query: str) -> list[tuple[str, bool]]:
    """Pieces of one line, each with whether it matches the query."""
    text = " ".join(_MARKUP.sub(r"\1\2", without_link_targets(passage)).split())
    found = _matches(text, query)

    def variety(first: int) -> int:
        reach = found[first][0] + _LENGTH - _LEAD
        return len({terms for _, _, terms in takewhile(lambda it: it[0] < reach, found[first:])})

    best = found[max(range(len(found)), key=variety)][0] if found else 0
    start = 0 if best <= _LEAD else text.find(" ", best - _LEAD, best) + 1 or best - _LEAD
    end = start + _LENGTH
    if end < len(text):
        end = max(text.rfind(" ", end - 20, end + 1), 0) or end
    pieces = [("… ", False)] if start else []
    for opens, closes, _ in found:
        if start < closes and opens < end:
            opens = max(opens, start)
            pieces += [(text[start:opens], False), (text[opens:closes], True)]
            start = closes
    return [*pieces, (text[start:end] + (" …" if max(start, end) < len(text) else ""), False)]


def _matches(text: str, query: str) -> list[tuple[int, int, tuple[str, ...]]]:
    """Where each word or phrase of the query starts and ends, in order."""
    wanted, analyze = parse(query), analyzer().analyze
    # The text is read letter by letter where it has no spaces, so pairs of letters are left out.
    sought = {
        tuple(term for term in terms if _WORD.fullmatch(term))
        for terms in wanted.required + wanted.optional
    } - {()}
    words = [(word, term) for word in _WORD.finditer(text) for term in analyze(normalize(word[0]))]
    said = tuple(term for _, term in words)
    openers = {terms[0] for terms in sought}
    return [
        (word.start(), words[at + len(terms) - 1][0].end(), terms)
        for at, (word, term) in enumerate(words)
        if term in openers
        for terms in sorted(sought)
        if said[at : at + len(terms)] == terms
    ]
