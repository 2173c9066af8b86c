"""Whether a search of the memories should point to the archive."""

from collections.abc import Callable

from msgspec.structs import replace

from curator.language.matching import coverage, words_of
from curator.language.query import LONGEST
from curator.model.requests import SearchRequest
from curator.model.views import Hit

_SOME_WORDS = 1 / 3


def archive_has_more(search: Callable[[SearchRequest], list[Hit]], request: SearchRequest, hits: list[Hit]) -> bool:
    """It has a hit with some of the words and the memories have none, or one with all of them and they do not."""
    words = words_of(request.query[:LONGEST])

    def have_every_word(found: list[Hit]) -> bool:
        return any(coverage(words, hit.text) == 1 for hit in found)

    if request.within != "memories" or have_every_word(hits):
        return False
    probe = replace(request, within="archive", limit=3, rerank=False, explain=False)
    if hits:
        return have_every_word(search(replace(probe, mode="text")))
    # Among thousands of passages, one is close in meaning by chance.
    return any(coverage(words, hit.text) >= _SOME_WORDS for hit in search(probe))
