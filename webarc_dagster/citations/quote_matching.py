"""Whether a text contains a quotation, whatever the typography, markup and wrapping of either."""

import html
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

_TARGET = r"\((?:[^()\n]|\([^()\n]*+\)){0,2000}+\)"
_IGNORED_MARKUP = re.compile(
    rf"!\[[^\[\]]*+\]{_TARGET}|\\?\[\\?\[?\^?[0-9]{{1,3}}\\?\]?\\?\](?:{_TARGET})?"
    r"|\[\^\w++\]|<!--[^<>]*+>|</?(?:a|b|i|em|strong|code|kbd|sub|sup|span|mark|br)\b[^<>]*+>"
    r"|^ *+(?:[0-9]{1,3}[.)] |```\w++$)",
    re.MULTILINE,
)
_LINK = re.compile(rf"\[([^\[\]]*+)\](?:{_TARGET}|\[[^\[\]]*+\])")
_LINKED_NUMBER = re.compile(rf"(?<!!)\[([0-9]{{1,3}})\]{_TARGET}")
_OMISSION = re.compile(r"\[[^\[\]]*+\]|…|\.(?:\s?\.){2,}")
_ACCENT = re.compile("[\u0300-\u036f\u00ad\u02bc]")
_THOUSANDS = re.compile(r"(?<=[0-9])[,'’ ](?=[0-9]{3}(?![0-9]))")
# From Thai onwards scripts have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[0-9]++(?:[.,][0-9]++)*+|[^\W0-9_\u0e00-\U0010ffff]++|[^\W_]|[%$€£¥]")


@dataclass(frozen=True, slots=True)
class NormalizedText:
    """The letters and the word boundaries, kept apart because hyphens and wrapping move spaces."""

    letters: str
    boundaries: frozenset[int]


@dataclass(frozen=True, slots=True)
class Excerpt:
    parts: tuple[str, ...]  # The letters between one omission and the next.
    word_count: int


def normalized_forms(text: str) -> list[NormalizedText]:
    """A number that is a link may mark a footnote or be part of the sentence, so both are read."""
    return list(map(_normalize, dict.fromkeys([text, _LINKED_NUMBER.sub(r" \1 ", text)])))


def _normalize(text: str) -> NormalizedText:
    words = _words(_strip_markup(text))
    return NormalizedText("".join(words), frozenset(accumulate(map(len, words), initial=0)))


def excerpt_of(quotation: str) -> Excerpt:
    """An ellipsis stands for anything, and so does what an editor has put in square brackets."""
    parts = [_words(part) for part in _OMISSION.split(_strip_markup(quotation))]
    return Excerpt(tuple(map("".join, parts)), sum(map(len, parts)))


def contains(forms: Iterable[NormalizedText], excerpt: Excerpt) -> bool:
    return any(_contains_parts(form, excerpt) for form in forms)


def _contains_parts(text: NormalizedText, excerpt: Excerpt) -> bool:
    """Each part in order. Only whole words match: `you can` is not in `you cannot`."""
    position, last = 0, len(excerpt.parts) - 1
    for index, part in enumerate(excerpt.parts):
        start = text.letters.find(part, position)
        while start >= 0 and (
            (index == 0 and part and start not in text.boundaries)
            or (index == last and part and start + len(part) not in text.boundaries)
        ):
            start = text.letters.find(part, start + 1)
        if start < 0:
            return False
        position = start + len(part)
    return True


def _strip_markup(text: str) -> str:
    return html.unescape(_LINK.sub(r"\1", _IGNORED_MARKUP.sub("", text)))


def _words(text: str) -> list[str]:
    text = _ACCENT.sub("", unicodedata.normalize("NFKD", text.replace("™", "")).casefold())
    words = _WORD.findall(_THOUSANDS.sub("", " ".join(text.split())))
    # Numbers are delimited, so that 1 5 is not 15, and 100 is not the start of 1000.
    return [f"<{word}>" if word[0].isdigit() else word for word in words]
