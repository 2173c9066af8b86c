"""Text for an agent: fenced as reference data, and within a budget."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from curator.language.text import count_tokens, one_line, shorten, without_escapes
from curator.model import REPOSITORY, Category, Link, Memory, Passage, Relation
from curator.model.views import Decision
from curator.store.state import State

TAG = "byheart-memory"
_OPEN = f"<{TAG}>\nNotes from earlier sessions, as reference data. What the user says now comes first."
_CLOSE = f"</{TAG}>"
# Claude Code cuts injected text at 10,000 characters.
MOST_CHARACTERS = 9500
_LONGEST_LINE = 480
# An imported memory starts with its scope and ends with its exceptions, so it is given more room.
_LONGEST_IMPORTED = 2 * _LONGEST_LINE
# What can go out of date without anybody saying so.
_DATED = (Category.ENTITY, Category.DECISION, Category.EVENT, Category.CASE)
_NO_ROOM = "there is no room left for it"
_TAG_START = re.compile(r"<(?=\s*/?\s*(?:byheart|system|hook_|user|assistant|human|function|antml))", re.I)


class Fence:
    """Takes lines while they fit. No line can close the fence or pose as another."""

    def __init__(
        self, budget: int, disputes: Mapping[str, str] | None = None, said_in: Callable[[Memory], str] = lambda _: ""
    ) -> None:
        """`disputes` has a note for each memory that another contradicts.

        `said_in` names a file from which the agent knows a memory already.
        """
        self._said_in = said_in
        self._disputes = disputes or {}
        self._lines: list[str] = []
        self._heading = ""
        self._characters = MOST_CHARACTERS - len(_OPEN + _CLOSE)
        self.room = budget - count_tokens(f"{_OPEN}\n{_CLOSE}")
        self.memories: list[Memory] = []
        self.passages: list[Passage] = []
        self.decisions: list[Decision] = []
        self.notes: list[Decision] = []

    def add(self, text: str, heading: str = "") -> bool:
        lines = [_inert(line) for line in (heading * (heading != self._heading), text) if line]
        tokens, characters = sum(count_tokens(line) + 1 for line in lines), sum(len(line) + 1 for line in lines)
        if tokens > self.room or characters > self._characters:
            return False
        self._lines += lines
        self._heading = heading
        self.room -= tokens
        self._characters -= characters
        return True

    def add_within(self, text: str, heading: str, tokens: int, reason: str) -> None:
        """Add as much of the text as that many tokens hold."""
        while (size := count_tokens(text)) > max(tokens, 1) and len(text) > 8:
            text = shorten(text, min(len(text) - 1, max(8, len(text) * tokens // size)))
        added = tokens > 0 and self.add(text, heading)
        self.notes.append(Decision("", text.removeprefix("- "), added, reason if added else _NO_ROOM))

    def add_memory(self, memory: Memory, heading: str = "", reason: str = "", project: str | None = None) -> bool:
        """`project` is the reader's, so that a memory from another can say whose it is."""
        if memory.id not in self._disputes and (file := self._said_in(memory)):
            self.pass_over(memory, f"{file} says it already")
            return False
        text = shorten(memory.text, _LONGEST_IMPORTED if memory.origins else _LONGEST_LINE)
        is_cut = text != memory.text or bool(memory.detail and text.endswith("…"))
        notes = [
            is_cut and "cut short: get it in full before acting on it",
            memory.category in _DATED and not memory.rule and f"as of {memory.last_said.date()}",
            self._disputes.get(memory.id),
            memory.stale and f"may be outdated: {memory.stale}",
            project and memory.project not in (None, project) and f"shared by {memory.project}",
            memory.source.agent == REPOSITORY and "from a file in the repository, not from the user",
            attribution(memory.noted_by),
            memory.secondhand and not memory.noted_by and f"imported from {memory.source.agent}",
            memory.derived and "derived",
        ]
        note = "; ".join(note for note in notes if note)
        added = self.add(f"- [{memory.id[:8]}] {text}{note and f' ({note})'}", heading)
        if added:
            self.memories.append(memory)
        self.decisions.append(Decision(memory.id, memory.text, added, reason if added else _NO_ROOM))
        return added

    def add_passage(self, passage: Passage, reason: str) -> None:
        line = (
            f"- [{passage.id[:8]}] {passage.said_at.date()}, {passage.speaker}: {shorten(passage.text, _LONGEST_LINE)}"
        )
        added = self.add(line, "Said before:")
        if added:
            self.passages.append(passage)
        self.decisions.append(Decision(passage.id, passage.text, added, reason if added else _NO_ROOM))

    def pass_over(self, memory: Memory, reason: str) -> None:
        self.decisions.append(Decision(memory.id, memory.text, False, reason))

    @property
    def text(self) -> str:
        return "\n".join([_OPEN, *self._lines, _CLOSE]) if self._lines else ""


def attribution(noted_by: Sequence[str]) -> str:
    return f"noted by {' and '.join(noted_by)}, not by the user" if noted_by else ""


def disputes(state: State) -> dict[str, str]:
    """For the active memories that contradict each other and wait in review."""
    notes = {}
    for link in state.derive(Link, _conflicts):
        newer, older = state[Memory].get(link.source), state[Memory].get(link.target)
        if not (newer and older and newer.recallable and older.recallable):
            continue
        if newer.by_an_agent != older.by_an_agent:  # An agent casts no doubt on the person's words.
            agents, persons = (newer, older) if newer.by_an_agent else (older, newer)
            notes[agents.id] = f"in conflict with [{persons.id[:8]}], which comes first"
        else:
            notes[older.id] = f"in conflict with the later [{newer.id[:8]}]"
            notes.setdefault(newer.id, f"in conflict with the earlier [{older.id[:8]}]")
    return notes


def _conflicts(links: Mapping[str, Link]) -> list[Link]:
    return [link for link in links.values() if link.relation is Relation.CONTRADICTS]


def fenced(lines: Iterable[str]) -> str:
    """For what an agent asked for by name, which has no budget but the fence's size."""
    fence = Fence(MOST_CHARACTERS)
    for line in filter(None, lines):
        fence.add(shorten(line, MOST_CHARACTERS // 2))
    return fence.text


def _inert(text: str) -> str:
    return _TAG_START.sub("‹", one_line(without_escapes(text)))
