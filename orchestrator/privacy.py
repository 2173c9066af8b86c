"""Personal memories are given to the agent, and kept out of all that is posted."""

import re
from collections.abc import Callable, Iterable, Iterator

from curator.language.terms import STOP, content_terms, terms
from curator.language.vocabulary import specific
from curator.model import Memory
from curator.model.requests import Scope
from curator.recall.scope import Visibility
from curator.store.state import State

WITHHELD = "[withheld: personal memory]"
_FIRST_PERSON = re.compile(r"(?<![\w/-])(?:I(?![\w/.])|[Mm]y(?:self)?\b(?![/_-])|me\b|[Tt]he user\b)")
_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s)|[。！？]|$)", re.M)
# A name within a sentence, an address or a long number gives a memory away however the rest is put.
_NAME = re.compile(r"(?<=[\w,;] )[A-Z][a-z]{2,}\b|[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\b\d[\d-]{4,}\d\b")
# So many words in a row are a quotation, and so many telling words in one sentence are a retelling.
_QUOTED, _RETOLD = 5, 4


def personal_memories(state: State, folder: str) -> list[Memory]:
    """Of those that an agent in this folder may be given: what is not this project's, and what is about the user."""
    visible = Visibility.of(state, Scope(folder))
    return [
        memory
        for memories in visible.lists(state)
        for memory in memories
        if visible.sees(memory) and (memory.project != visible.project or _is_about_the_user(memory))
    ]


def _is_about_the_user(memory: Memory) -> bool:
    is_public = memory.source.agent == "github" or memory.shared_file
    return not is_public and bool(_FIRST_PERSON.search(f"{memory.text} {memory.evidence or ''}"))


class Privacy:
    """`is_public` says whether a name stands in the issue or the repository anyway."""

    def __init__(self, texts: Iterable[str], is_public: Callable[[str], bool]) -> None:
        texts = list(texts)
        self._is_public = is_public
        self._names = {name for text in texts for name in _NAME.findall(text)}
        self._subjects = [found for text in texts for s in _SENTENCE.findall(text) if (found := content_terms(s))]
        self._runs = {run for text in texts for _, run in _runs(terms(text)) if len(set(run) - STOP) > 1}

    def scrub(self, text: str) -> str:
        """The text without each sentence that quotes or retells one of them."""
        spans = list(_SENTENCE.finditer(text))
        words = [(term, span.start()) for span in spans for term in terms(span[0])]
        # A quotation may run over the end of a line.
        quoting = {
            start
            for i, run in _runs([term for term, _ in words])
            if run in self._runs
            for _, start in words[i : i + _QUOTED]
        }
        return _SENTENCE.sub(lambda s: WITHHELD if s.start() in quoting or self._retells(s[0]) else s[0], text)

    def _retells(self, sentence: str) -> bool:
        said = content_terms(sentence)
        for subject in self._subjects:
            shared = len(said & subject)
            if shared >= _RETOLD and 2 * shared >= min(len(said), len(subject)):
                return True
            if shared == len(subject) and len(specific(subject)) > 1:
                return True
        return any(
            name in sentence and re.search(rf"\b{re.escape(name)}\b", sentence) and not self._is_public(name)
            for name in self._names
        )


def _runs(words: list[str]) -> Iterator[tuple[int, tuple[str, ...]]]:
    return ((i, tuple(words[i : i + _QUOTED])) for i in range(len(words) - _QUOTED + 1))
