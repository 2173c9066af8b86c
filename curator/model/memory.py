"""A memory, with the quotes behind it."""

from datetime import datetime
from enum import StrEnum
from urllib.parse import quote

from msgspec.structs import force_setattr

from curator.model.record import Keyed, Value
from curator.model.source import Source, Speaker

# The `agent` of a memory that was read from a file in a repository, and of one whose repository is trusted.
REPOSITORY, TEAM = "repository", "team"
# The `judge` of a memory that a person has edited or accepted.
BY_HAND = "person"
# The `judge` of a memory that an agent has saved or reworded, and the `agent` of one that came through MCP.
BY_AGENT, MCP = "agent", "mcp"
# In `noted_by`. It is no reader's name, so every agent is given what it has saved.
AN_AGENT = "an agent"
# The agents that keep notes of their own, and all the tools whose records are not the person's own words.
NOTE_KEEPERS = frozenset({"claude-code", "codex"})
OTHER_TOOLS = NOTE_KEEPERS | {"rememora", "mem0", "zep", "openmemory", "claude-mem", "vibedoc"}


class Category(StrEnum):
    PREFERENCE = "preference"
    ENTITY = "entity"
    DECISION = "decision"
    EVENT = "event"
    CASE = "case"
    PATTERN = "pattern"


class Status(StrEnum):
    ACTIVE = "active"
    CANDIDATE = "candidate"
    SUPERSEDED = "superseded"
    FORGOTTEN = "forgotten"


class Receipt(Value, frozen=True):
    """A quote that was checked to stand in a transcript."""

    quote: str
    speaker: Speaker
    said_at: datetime
    source: Source
    turn: str
    origin: str = ""
    prompted_by: str = ""
    # Its transcript's clock was ahead, so `said_at` is only when it was read.
    undated: bool = False
    # The words that took the memory back.
    withdraws: bool = False
    # Where the agent was working.
    folder: str = ""
    # An agent has reworded the memory since, so the quote does not stand behind its text.
    outworded: bool = False


class Fact(Value, frozen=True):
    subject: str
    predicate: str
    object: str


class Anchor(Value, frozen=True):
    """Something in the code that a memory names, and that was there at this commit."""

    kind: str
    name: str
    commit: str


class Origin(Value, frozen=True):
    """An imported file that says what a memory says."""

    tool: str
    path: str
    # A digest by which the record is known again after it has changed.
    record: str = ""
    # The record named no project, so the same file may also have been imported into another.
    by_default: bool = False


class Memory(Keyed, frozen=True):
    """Flat, as format 1 stores it.

    A rule, a fact and a shared file are memories too, so that all is done to them alike.
    """

    id: str
    slug: str
    name: str
    text: str
    category: Category
    project: str | None
    created_at: datetime
    said_at: datetime
    status: Status = Status.ACTIVE
    detail: str | None = None
    importance: float = 0.5
    tags: tuple[str, ...] = ()
    pinned: bool = False
    in_group: bool = False
    fact: Fact | None = None

    # Where it came from.
    source: Source = Source()
    receipts: tuple[Receipt, ...] = ()
    judge: str = ""  # The version of the judge that worded it. The first release left it empty.
    confidence: float = 0.0  # How likely its judge thought a candidate to be worth keeping.
    derived: bool = False  # Written by consolidation.
    shared_file: str | None = None
    shared_digest: str = ""  # Of that file, as it was last read.
    origins: tuple[Origin, ...] = ()

    # The command that it is about. A rule's is a pattern.
    command: str = ""
    error: str = ""
    remedy: str = ""  # The command that works in its place.
    rule: bool = False
    blocks: bool = False
    asks: bool = False

    # The code that it is about.
    anchors: tuple[Anchor, ...] | None = None  # None until they have been looked for.
    stale: str | None = None
    branch: str | None = None
    retired_on: tuple[str, ...] = ()  # The unmerged branches on which another memory has taken its place.

    # How it ended.
    superseded_by: str | None = None
    retired_at: datetime | None = None
    # A later judge did not keep it, or its file no longer says it. Unlike what a person forgets, it may come back.
    dismissed: bool = False
    is_withdrawal: bool = False  # "Forget X", heard before X was read. It keeps X from being learned afterwards.
    erased: bool = False

    def __post_init__(self) -> None:
        if self.error and not (self.judge or self.remedy):  # The first release had the remedy only in the text.
            force_setattr(self, "remedy", self.text.partition("it works as `")[2].partition("`")[0])

    @property
    def key(self) -> str:
        return self.id

    @property
    def uri(self) -> str:
        owner = f"projects/{quote(self.project, safe='')}" if self.project else "global"
        return f"byheart://{owner}/memories/{self.category}/{self.slug}"

    @property
    def live(self) -> bool:
        return self.status in (Status.ACTIVE, Status.CANDIDATE)

    @property
    def evidence(self) -> str | None:
        return next((receipt.quote or None for receipt in self.receipts if not receipt.outworded), None)

    @property
    def sessions(self) -> set[str]:
        """In which the person said it."""
        said = (r for r in self.receipts if r.speaker is Speaker.PERSON and not (r.withdraws or r.outworded))
        return {receipt.source.session or receipt.turn for receipt in said}

    @property
    def times_said(self) -> int:
        return len(self.sessions)

    @property
    def scope(self) -> str:
        return "group" if self.in_group else "project" if self.project else "global"

    def believed_at(self, moment: datetime) -> bool:
        if self.status is Status.CANDIDATE or self.is_withdrawal or self.erased:
            return False
        return self.said_at <= moment and (self.live or moment < (self.retired_at or self.said_at))

    def holds_at(self, now: datetime) -> bool:
        """It is active, but a fact that was dated ahead begins, and closes the one before it, only on that date."""
        if self.fact and self.status is not Status.FORGOTTEN:
            return self.believed_at(now)
        return self.status is Status.ACTIVE

    @property
    def whole_text(self) -> str:
        """Of a text that is too long for `text`, that has the start and `detail` has all."""
        is_cut = self.text.endswith("…") and self.detail and self.detail.startswith(self.text[:-1])
        return self.detail if is_cut and self.detail else self.text

    @property
    def recallable(self) -> bool:
        return self.status is Status.ACTIVE and not self.derived

    @property
    def protected(self) -> bool:
        """No judge and no consolidation may change it."""
        return self.pinned or self.rule or self.shared_file is not None

    @property
    def by_an_agent(self) -> bool:
        """An agent saved or reworded it, and the person has not since said, reworded or pinned it."""
        # The first release noted only the door.
        is_theirs = self.judge == BY_AGENT or (self.source.agent == MCP and not (self.judge or self.rule))
        return is_theirs and not (self.pinned or self.sessions)

    @property
    def secondhand(self) -> bool:
        """An agent or another tool wrote it, and the person has not since said, reworded or pinned it."""
        if self.by_an_agent:
            return True
        if self.receipts or self.source.agent not in OTHER_TOOLS or self.judge == BY_HAND or self.pinned or self.rule:
            return False
        return all(origin.tool in OTHER_TOOLS for origin in self.origins)

    @property
    def noted_by(self) -> tuple[str, ...]:
        """The agents whose words it is, while it is secondhand."""
        if self.by_an_agent:
            return (AN_AGENT,)
        if not self.secondhand:
            return ()
        return tuple(sorted(NOTE_KEEPERS & {self.source.agent, *(origin.tool for origin in self.origins)}))

    @property
    def last_said(self) -> datetime:
        if not self.receipts:
            return self.said_at
        return max([self.said_at, *(receipt.said_at for receipt in self.receipts)])
