"""What a judge is given and what it answers."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Protocol

from msgspec import Struct

from curator.model import Category, Memory
from curator.turns import Excerpt


class Cue(StrEnum):
    STATEMENT = "statement"
    CHOICE = "choice"
    FIX = "fix"
    CAUSE = "cause"


class Signal(Struct, frozen=True):
    """A place where the gate thinks that an excerpt may teach something. `turns` are indexes; the last is the place."""

    id: str
    cue: Cue
    turns: tuple[int, ...]
    topics: tuple[str, ...]
    certain: bool = False


class Verb(StrEnum):
    ADD = "add"
    UPDATE = "update"
    DELETE = "delete"
    NOOP = "noop"


class Operation(Struct, frozen=True):
    """`target` is the id of a memory that was shown. A noop with one says that the memory was said again."""

    verb: Verb
    quote: str
    text: str = ""
    target: str | None = None
    name: str = ""
    category: Category = Category.ENTITY
    everywhere: bool = False
    importance: float = 0.5
    reason: str = ""
    command: str = ""
    error: str = ""
    turn: int | None = None
    tentative: bool = False


class Pair(Struct, frozen=True):
    older: Memory
    newer: Memory
    cosine: float


class Likeness(StrEnum):
    SAME = "same"
    REPLACES = "replaces"
    CONFLICT = "conflict"
    DISTINCT = "distinct"


Nearest = Callable[[], Sequence[Memory]]


class Judge(Protocol):
    def judge(self, excerpt: Excerpt, signals: Sequence[Signal], nearest: Nearest) -> list[Operation]:
        """Decide, without touching the store. Most excerpts teach nothing, so `nearest` is looked up on demand."""

    def compare(self, pairs: Sequence[Pair], duplicate_cosine: float) -> list[Likeness]:
        """For consolidation: how each pair's two memories stand to each other."""
