"""What a judge is given and what it answers."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Protocol

from msgspec import Struct

from curator.judge.remarks import Remark
from curator.language.claims import Likeness
from curator.model import Category, Memory


class Gathered(Struct, frozen=True):
    """One project's new remarks, across sessions and oldest first.

    `earlier` were judged before. `memories` are the project's and the global ones, with those that have been retired.
    """

    project: str | None
    remarks: Sequence[Remark]
    earlier: Sequence[Remark] = ()
    memories: Sequence[Memory] = ()


class Verb(StrEnum):
    ADD = "add"
    UPDATE = "update"
    DELETE = "delete"
    NOOP = "noop"


class Citation(Struct, frozen=True):
    """With no remark's id, the quote is looked for in all of them."""

    quote: str
    remark: str = ""


class Operation(Struct, frozen=True):
    """The first citation is the evidence for the text, and the others are the same thing said again.

    `target` is the id of a memory that was shown, or `made_by(n)`. A noop with one says that the memory was said again;
    it makes a candidate active unless it is tentative, and if it has a text, that is a clearer wording.
    """

    verb: Verb
    citations: tuple[Citation, ...]
    text: str = ""
    target: str | None = None
    name: str = ""
    category: Category = Category.ENTITY
    everywhere: bool = False
    importance: float = 0.5
    reason: str = ""
    command: str = ""
    error: str = ""
    remedy: str = ""
    tentative: bool = False
    confidence: float = 0.5


def made_by(index: int) -> str:
    """As a target: the memory that an earlier operation of the same answer gave."""
    return f"#{index}"


class Pair(Struct, frozen=True):
    older: Memory
    newer: Memory
    cosine: float


class Judge(Protocol):
    @property
    def version(self) -> str:
        """`NAME/NUMBER`, which the memories that it words carry."""

    @property
    def paid(self) -> bool:
        """Whether a call costs money or a subscription's allowance."""

    @property
    def capacity(self) -> int:
        """The characters of remarks that it takes at once."""

    def judge(self, gathered: Gathered) -> list[Operation]:
        """Decide, without touching the store."""

    def compare(self, pairs: Sequence[Pair], duplicate_cosine: float) -> list[Likeness]:
        """For consolidation: how each pair's two memories stand to each other."""
