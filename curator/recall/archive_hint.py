"""Whether a search of the memories should point to the archive."""

from collections.abc import Callable

from msgspec.structs import replace

from curator.language.matching import coverage, words_of
from curator.language.query import LONGEST
from curator.model.requests import SearchRequest
from curator.model.views import Hit


def archive_has_more(search: Callable[[SearchRequest], list[Hit]], request: SearchRequest, hits: list[Hit]) -> bool:
    """It has a hit and the memories have none, or it has all of the query's words in one passage and they do not."""
    words = words_of(request.query[:LONGEST])

    def have_every_word(found: list[Hit]) -> bool:
        return any(coverage(words, hit.text) == 1 for hit in found)

    if request.within != "memories" or have_every_word(hits):
        return False
    probe = replace(request, within="archive", limit=3, rerank=False, explain=False)
    return have_every_word(search(replace(probe, mode="text"))) if hits else bool(search(probe))
