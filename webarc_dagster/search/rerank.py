"""A second look at the best passages, with what counting words cannot see."""

import math
import string
from collections.abc import Sequence
from dataclasses import replace

from webarc_dagster.search.hit import Hit
from webarc_dagster.search.terms import COMMON_WORDS, without_link_targets

RERANK_DEPTH = 20

_VERBATIM_GAIN = 1.3
_LEADERS = 3
_LIKENESS_WEIGHT = 4
_MOST_LIKENESS = 0.35  # Beyond this a passage is a copy, which is no better for it.
_SHORTEST_QUESTION = 3  # Fewer words name a thing, and the best match of the name should win.
_PUNCTUATION = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_COMMON = frozenset(word.encode() for word in COMMON_WORDS)


def best_first(hits: Sequence[Hit]) -> list[Hit]:
    return sorted(hits, key=lambda hit: (-hit.score, hit.key, hit.page or 0, hit.text))


def rerank(hits: Sequence[Hit], typed: str) -> list[Hit]:
    """Scores only rise, so those looked at stay above the rest."""
    asked, front = _words(typed), best_first(hits[:RERANK_DEPTH])
    if len(asked) > 1:
        front = best_first([_if_verbatim(hit, asked) for hit in front])
    if len(set(asked) - _COMMON) >= _SHORTEST_QUESTION and len(front) > _LEADERS:
        front = best_first(_by_likeness(front))
    return [*front, *hits[RERANK_DEPTH:]]


def _if_verbatim(hit: Hit, asked: list[bytes]) -> Hit:
    said = _words(f"{hit.title}\n{hit.heading or ''}\n{hit.text}")
    has_all = b" %s " % b" ".join(asked) in b" %s " % b" ".join(said)
    return replace(hit, score=round(hit.score * _VERBATIM_GAIN, 4)) if has_all else hit


def _by_likeness(hits: list[Hit]) -> list[Hit]:
    """Answers to one question resemble each other, also in words that the question lacks."""
    words = [set(_words(hit.text)) - _COMMON for hit in hits]
    leaders = list(zip(hits[:_LEADERS], words, strict=False))
    scores = []
    for hit, own in zip(hits, words, strict=True):
        others = [(it.score**2, _likeness(own, its)) for it, its in leaders if it.key != hit.key]
        likeness = sum(weight * it for weight, it in others) / (sum(it for it, _ in others) or 1)
        scores.append(round(hit.score * (1 + _LIKENESS_WEIGHT * likeness), 4))
    scores[0] = round(max(scores) * 1.01, 4)  # The best match of the words keeps its place.
    return [replace(hit, score=score) for hit, score in zip(hits, scores, strict=True)]


def _likeness(one: set[bytes], other: set[bytes]) -> float:
    return min(_MOST_LIKENESS, len(one & other) / (math.sqrt(len(one) * len(other)) or 1))


def _words(text: str) -> list[bytes]:
    plain = without_link_targets(text).lower().encode(errors="replace")
    return plain.translate(_PUNCTUATION).split()
