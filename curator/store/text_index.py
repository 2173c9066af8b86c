"""BM25 over a column of terms that curator.recall.terms has already normalised."""

from typing import Any

TERMS = "terms"


def prepare(table: Any) -> None:
    from lancedb.index import FTS

    as_given = {"lower_case": False, "stem": False, "remove_stop_words": False, "ascii_folding": False}
    config = FTS(base_tokenizer="whitespace", with_position=True, max_token_length=200, num_workers=1, **as_given)
    table.create_index(TERMS, config=config)


def any_of(terms: list[str]) -> Any:
    from lancedb.query import MatchQuery

    return MatchQuery(" ".join(terms), TERMS)


def best(table: Any, query: Any, condition: Any, limit: int) -> list[tuple[str, float]]:
    """Keys and scores, best first."""
    search = table.search(query).select(["key", "_score"]).limit(limit)
    found = (search if condition is None else search.where(condition)).to_arrow()
    return list(zip(found["key"].to_pylist(), found["_score"].to_pylist(), strict=True))
