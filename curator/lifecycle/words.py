"""The words that are to be erased, and how to know them elsewhere. All pure."""

import re
from collections.abc import Sequence

from curator.language.parsing import named_in
from curator.language.sentences import sentences
from curator.model import Memory, Passage

ERASED = "[erased]"
# An agent that answers "Noted: …" says it again in words of its own, with at least this share of the telling ones.
_ECHO = 0.7
# So many words in a row are no coincidence, and longer patterns only cost time.
_LONGEST_PHRASE = 80
# Telling words. A memory was thought worth keeping, while a passage may be a mere "commit and push".
_FEWEST_OF_A_MEMORY, _FEWEST_OF_A_PASSAGE = 2, 6
# Letters. A shorter sentence of a summary could be from any turn.
_SHORTEST_SENTENCE = 16
_WORD = re.compile(r"[^\W_]+")
# A hash or a password, and no name with a version such as postgres16.
KEY_LIKE = re.compile(r"(?<![a-z0-9])(?=[a-z0-9]*?(?:\d{3}|\d[a-z]+\d|\d\d[a-z]))(?=\d*[a-z])[a-z0-9]{8,}")


class Words:
    """Those of some memories, in all their versions, and of the `named` ones of the `passages` that they are from."""

    def __init__(self, versions: Sequence[Memory], passages: Sequence[Passage], named: Sequence[Passage]) -> None:
        receipts = [receipt for memory in versions for receipt in memory.receipts]
        kept = {text for memory in versions for text in (memory.text, memory.detail) if text}
        kept |= {receipt.quote for receipt in receipts}
        said = {passage.text for passage in named}
        texts = [text for text in kept if _is_distinctive(text, _FEWEST_OF_A_MEMORY)]
        texts += [text for text in said if _is_distinctive(text, _FEWEST_OF_A_PASSAGE)]
        self._phrases = re.compile("|".join(sorted(set(map(_phrase, texts)), key=len, reverse=True)) or "(?!)", re.I)
        self._keys = {key for text in kept | said for key in KEY_LIKE.findall(text.lower())}
        self._gists = {gist for text in {m.text for m in versions} | said if len(gist := named_in(text)) > 1}
        sources = [memory.source for memory in versions] + [r.source for r in receipts] + [p.source for p in passages]
        self.sessions = {source.session for source in sources if source.session}
        self._letters = "\n".join(_letters(passage.text) for passage in passages)

    def stand_in(self, text: str) -> bool:
        return bool(self._phrases.search(text))

    def may_stand_in(self, text: str) -> bool:
        """Also if it only has the same key, hash or the like."""
        return self.stand_in(text) or not self._keys.isdisjoint(KEY_LIKE.findall(text.lower()))

    def are_echoed_by(self, text: str, session: str | None) -> bool:
        return session in self.sessions and any(len(g & named_in(text)) >= _ECHO * len(g) for g in self._gists)

    def went_into(self, summary: str, session: str | None) -> bool:
        """Only ever of a session that they were said in."""
        if session not in self.sessions:
            return False
        # A summary joins the items of a list, without their numbers.
        pieces = [*sentences(summary), *(item for s in sentences(summary) for item in re.split("[:;] ", s))]
        parts = (letters for part in pieces if len(letters := _letters(part)) >= _SHORTEST_SENTENCE)
        is_cut_from_them = any(part in self._letters for part in parts)
        return is_cut_from_them or self.may_stand_in(summary) or self.are_echoed_by(summary, session)

    def cut_from(self, text: str) -> str:
        return self._phrases.sub(ERASED, text)


def _is_distinctive(text: str, fewest: int) -> bool:
    """A bare "sure" or "use pnpm" stands in many places that have nothing to do with it."""
    return len(named_in(text)) >= fewest or bool(KEY_LIKE.search(text.lower()))


def _phrase(text: str) -> str:
    """Whole words, whatever their case and the marks between them."""
    return r"(?<![a-z0-9])" + r"[\W_]+".join(_WORD.findall(text)[:_LONGEST_PHRASE]) + r"(?![a-z0-9])"


def _letters(text: str) -> str:
    return "".join(_WORD.findall(text.lower()))
