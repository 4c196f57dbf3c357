"""The best passages for a query, with no target crowding out the rest."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from tantivy import Occur, Query

from webarc_dagster.search.hit import Hit
from webarc_dagster.search.index import SCHEMA, SearchIndex
from webarc_dagster.search.query import ParsedQuery, Terms, parse
from webarc_dagster.search.rerank import RERANK_DEPTH, best_first, rerank

__all__ = ["Hit", "search"]

_HITS_FROM_ONE_KEY = 2
_MOST_IN_A_ROUND = 100_000


def search(
    index: SearchIndex,
    typed: str,
    limit: int,
    within: Sequence[str],
    is_current: Callable[[Hit], bool],
) -> list[Hit]:
    """Best first. `within` holds keys and source names; empty means all."""
    wanted = parse(typed)
    queries, enough = _queries(wanted), max(limit, RERANK_DEPTH)
    has_keys = any(":" in name for name in within)
    share = enough if has_keys and len(within) == 1 else _HITS_FROM_ONE_KEY
    depth, spent = min(enough * 3 // 2, _MOST_IN_A_ROUND), set[str]()
    # A filter stops the index from skipping, so sources are first sifted from the plain result.
    scope = within if has_keys else ()
    hits: dict[Hit, None] = {}
    shown: Counter[str] = Counter()
    while True:
        narrowed = [_narrowed(query, scope, spent) for query in queries]
        found = best_first([Hit(**hit) for hit in index.best(narrowed, depth)])
        for hit in found:
            is_inside = not within or hit.key in within or hit.key.partition(":")[0] in within
            if not is_inside or hit.key in spent or hit in hits:
                continue
            if current := is_current(hit):
                hits[hit] = None
                shown[hit.key] += 1
            if not current or shown[hit.key] == share:
                spent.add(hit.key)
            if len(hits) == enough:
                break
        if len(hits) == enough or len(found) < depth or depth == _MOST_IN_A_ROUND:
            ranked = rerank(list(hits), typed) if wanted.optional else list(hits)
            return ranked[: max(limit, 0)]
        scope, depth = within, min(depth * 2, _MOST_IN_A_ROUND)


def _queries(wanted: ParsedQuery) -> list[Query]:
    """Those whose best passages, taken together, are the best of all.

    The index skips weak passages only in a plain list of words. So passages that have one of the
    optional phrases are sought apart from the others.
    """
    words = [(Occur.Should, _query(it)) for it in wanted.optional if len(it) == 1]
    phrases = [(Occur.Should, _query(it)) for it in wanted.optional if len(it) > 1]
    required = [(Occur.Must, _query(it)) for it in wanted.required]
    if required or not phrases:
        return [Query.boolean_query(required + phrases + words)]
    with_phrase = [(Occur.Must, Query.boolean_query(phrases)), *words]
    return [Query.boolean_query(with_phrase), Query.boolean_query(words)]


def _query(terms: Terms) -> Query:
    if len(terms) == 1:
        return Query.term_query(SCHEMA, "words", terms[0], "freq")
    return Query.phrase_query(SCHEMA, "words", list(terms))


def _narrowed(query: Query, scope: Sequence[str], spent: set[str]) -> Query:
    clauses = [(Occur.MustNot, _any_of("key", spent))] if spent else []
    if scope:
        inside = _any_of("key", scope).or_should_match(_any_of("source", scope))
        clauses.append((Occur.Must, Query.const_score_query(inside, 0.0)))
    return Query.boolean_query([(Occur.Must, query), *clauses]) if clauses else query


def _any_of(field: str, values: Iterable[str]) -> Query:
    return Query.term_set_query(SCHEMA, field, list(values))
