"""Any typed text is a query: words are optional and ranked, "quoted phrases" are required."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from webarc_dagster.errors import UsageError
from webarc_dagster.search.terms import COMMON_WORDS, UNSPACED, analyzer, normalize

Terms = tuple[str, ...]  # One term, or several that must stand in a row.

_LONGEST_QUERY = 10_000
_PHRASE = re.compile(r'["“”„]([^"“”„]*)["“”„]')
_COMMON = re.compile(r"\W*([a-zA-Z]+)(?:['’]s)?[^\w+#]*")
_HYPHEN_IN_PROSE = re.compile(r"(?<=[a-z]{2})-(?=[a-z]{2})")
_SHORTEST_SENTENCE = 5  # In so many words, `high-speed` is more likely two words than a name.
_OPERATORS = ("AND", "OR", "NOT")
_SHORTEST_CLAUSE = 4  # So many letters of Chinese or Japanese may be more than one word.


@dataclass(frozen=True, slots=True)
class ParsedQuery:
    required: tuple[Terms, ...]
    optional: tuple[Terms, ...]


def parse(typed: str) -> ParsedQuery:
    if len(typed) > _LONGEST_QUERY:
        raise UsageError(f"a query may have at most {_LONGEST_QUERY:,} characters")
    typed = unicodedata.normalize("NFKC", typed.encode(errors="replace").decode())
    analyze = analyzer().analyze

    def terms(texts: list[str]) -> tuple[Terms, ...]:
        found = (tuple(analyze(normalize(text))) for text in texts)
        return tuple(dict.fromkeys(filter(None, found)))

    words = _PHRASE.sub(" ", typed).split()
    if sum(not _is_common(word) for word in words) >= _SHORTEST_SENTENCE:
        words = [part for word in words for part in _HYPHEN_IN_PROSE.split(word)]
    telling = [reading for word in words if not _is_common(word) for reading in _readings(word)]
    required = terms(_PHRASE.findall(typed))
    return ParsedQuery(required, terms(telling) or (() if required else terms(words)))


def _is_common(word: str) -> bool:
    found = _COMMON.fullmatch(word)
    if not found or found[1].lower() not in COMMON_WORDS:
        return False
    is_acronym = len(found[1]) > 1 and found[1].isupper() and found[1] not in _OPERATORS
    return not is_acronym


def _readings(word: str) -> Iterator[str]:
    """`foo-bar` is a phrase. Text without spaces may be a sentence, so its parts count too."""
    yield word
    if runs := UNSPACED.findall(word):
        yield from UNSPACED.split(word)
        for run in runs:
            if len(run) >= _SHORTEST_CLAUSE:
                yield from (run[start : start + 2] for start in range(len(run) - 1))
            elif len(run) > 1:
                yield run
