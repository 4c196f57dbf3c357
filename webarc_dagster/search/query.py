"""Any typed text is a query: words are optional and ranked, "quoted phrases" are required."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from webarc_dagster.errors import UsageError
from webarc_dagster.search.terms import STOP_WORDS, UNSPACED, analyzer, normalize

Terms = tuple[str, ...]  # One term, or several that must be adjacent.

_MAX_QUERY_CHARS = 10_000
_PHRASE = re.compile(r'["“”„]([^"“”„]*)["“”„]')
_PLAIN_WORD = re.compile(r"\W*([a-zA-Z]+)(?:['’]s)?[^\w+#]*")
_HYPHEN_IN_PROSE = re.compile(r"(?<=[a-z]{2})-(?=[a-z]{2})")
_MIN_SENTENCE_WORDS = 5  # In so many words, `high-speed` is more likely two words than a name.
_OPERATORS = ("AND", "OR", "NOT")
_MIN_CLAUSE_CHARS = 4  # So many letters of Chinese or Japanese may be more than one word.


@dataclass(frozen=True, slots=True)
class ParsedQuery:
    required: tuple[Terms, ...]
    optional: tuple[Terms, ...]


def parse(query: str) -> ParsedQuery:
    if len(query) > _MAX_QUERY_CHARS:
        raise UsageError(f"a query may have at most {_MAX_QUERY_CHARS:,} characters")
    query = unicodedata.normalize("NFKC", query.encode(errors="replace").decode())
    analyze = analyzer().analyze

    def terms(texts: list[str]) -> tuple[Terms, ...]:
        found = (tuple(analyze(normalize(text))) for text in texts)
        return tuple(dict.fromkeys(filter(None, found)))

    words = _PHRASE.sub(" ", query).split()
    if sum(not _is_stop_word(word) for word in words) >= _MIN_SENTENCE_WORDS:
        words = [part for word in words for part in _HYPHEN_IN_PROSE.split(word)]
    keywords = [variant for word in words if not _is_stop_word(word) for variant in _variants(word)]
    required = terms(_PHRASE.findall(query))
    return ParsedQuery(required, terms(keywords) or (() if required else terms(words)))


def _is_stop_word(word: str) -> bool:
    match = _PLAIN_WORD.fullmatch(word)
    if not match or match[1].lower() not in STOP_WORDS:
        return False
    is_acronym = len(match[1]) > 1 and match[1].isupper() and match[1] not in _OPERATORS
    return not is_acronym


def _variants(word: str) -> Iterator[str]:
    """`foo-bar` is a phrase. Text without spaces may be a sentence, so its parts count too."""
    yield word
    if runs := UNSPACED.findall(word):
        yield from UNSPACED.split(word)
        for run in runs:
            if len(run) >= _MIN_CLAUSE_CHARS:
                yield from (run[start : start + 2] for start in range(len(run) - 1))
            elif len(run) > 1:
                yield run
