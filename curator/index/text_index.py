"""BM25 over a column of terms that curator.language.terms has already normalised."""

from collections.abc import Callable
from typing import Any, TypeVar

from curator.language.query import Query

K = TypeVar("K")

TERMS = "terms"
_PREFIX_SAMPLE = 2000
_MOST_EXPANSIONS = 200
# A query with operators is checked against each candidate's text, up to this many.
_MOST_CHECKED = 50_000
# A run of terms is sought in this many of the rows that have them all.
_MOST_SCANNED = 2000


def prepare(table: Any) -> None:
    from lancedb.index import FTS

    as_given = {"lower_case": False, "stem": False, "remove_stop_words": False, "ascii_folding": False}
    table.create_index(
        TERMS, config=FTS(base_tokenizer="whitespace", max_token_length=200, num_workers=1, memory_limit=64, **as_given)
    )


def best(
    table: Any, key: str, query: Query, condition: Any, limit: int, admit: Callable[[list[Any]], dict[Any, K]]
) -> dict[K, float]:
    """BM25 scores, best first, of what `admit` makes of the keys that it accepts."""
    import pyarrow as pa
    from lancedb.query import BooleanQuery, FullTextOperator, MatchQuery, Occur

    words = [*query.words, *(term for prefix in query.prefixes for term in _expansions(table, prefix))]
    if not words:
        return {}
    match = MatchQuery(" ".join(words), TERMS)
    if query.required:
        match = BooleanQuery(
            [
                (Occur.MUST, MatchQuery(" ".join(query.required), TERMS, operator=FullTextOperator.AND)),
                (Occur.SHOULD, match),
            ]
        )
    wanted = _MOST_SCANNED if query.run else limit
    while True:
        search = table.search(match).select([key, "_score", TERMS] if query.run else [key, "_score"]).limit(wanted)
        rows = (search if condition is None else search.where(condition)).to_arrow()
        if query.run:
            rows = rows.filter(pa.array([query.run in held for held in rows[TERMS].to_pylist()], pa.bool_()))
        scores = dict(zip(rows[key].to_pylist(), rows["_score"].to_pylist(), strict=True))
        admitted = admit(list(scores))
        if len(admitted) >= limit or len(scores) < wanted or wanted >= _MOST_CHECKED or query.run:
            return {
                admitted[found]: scores[found]
                for found in sorted(admitted, key=lambda found: (-scores[found], found))[:limit]
            }
        wanted *= 8


def _expansions(table: Any, prefix: str) -> list[str]:
    """The indexed terms that a word with this start can have. A stem may be shorter than the prefix."""
    from lancedb.expr import col

    rows = (
        table.search()
        .where(col(TERMS).contains(prefix))
        .select([TERMS])
        .limit(_PREFIX_SAMPLE)
        .to_arrow()[TERMS]
        .to_pylist()
    )
    longer = sorted({term for row in rows for term in row.split() if term.startswith(prefix)})[:_MOST_EXPANSIONS]
    return longer + [prefix[:n] for n in range(3, len(prefix))] + ([prefix[:-1] + "i"] if prefix.endswith("y") else [])
