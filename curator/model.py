"""The records that the journal holds. A released field is never renamed, and a new one has a default."""

from datetime import datetime
from enum import StrEnum
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import force_setattr

# The `agent` of a memory that was read from a file in a repository.
REPOSITORY = "repository"
# The `judge` of a memory that a person has edited or accepted.
BY_HAND = "person"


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


class Speaker(StrEnum):
    PERSON = "person"
    ASSISTANT = "assistant"
    TOOL = "tool"
    INJECTED = "injected"
    DOCUMENT = "document"


class Value(Struct, frozen=True, omit_defaults=True, gc=False):
    pass


class Source(Value, frozen=True, omit_defaults=False):
    agent: str | None = None
    session: str | None = None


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


class Fact(Value, frozen=True):
    subject: str
    predicate: str
    object: str


class Anchor(Value, frozen=True):
    """Something in the code that a memory names, and that was there at this commit."""

    kind: str
    name: str
    commit: str


class Passage(Value, frozen=True):
    """`n` orders the archive. `origin` is the path of a document."""

    id: str
    text: str
    project: str | None
    said_at: datetime
    source: Source
    speaker: Speaker
    turn: str = ""
    origin: str = ""
    n: int = 0
    # A command, or an agent's short remark between two tool calls: found by its words, and not worth a vector.
    words_only: bool = False


class Batch(Value, frozen=True):
    """One row of the archive. It takes the place of all earlier passages from the origins that it `replaces`."""

    seq: int
    passages: tuple[Passage, ...]
    replaces: tuple[str, ...] = ()


class Keyed(Value, frozen=True, tag_field="record", tag=str.lower):
    """The state holds the latest record for each key."""

    @property
    def key(self) -> str:
        raise NotImplementedError


class Memory(Keyed, frozen=True):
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
    source: Source = Source()
    receipts: tuple[Receipt, ...] = ()
    superseded_by: str | None = None
    retired_at: datetime | None = None
    command: str = ""
    error: str = ""
    # For a case: the command that works in place of `command`.
    remedy: str = ""
    # The version of the judge that worded it. The first release left it empty.
    judge: str = ""
    # For a candidate: how likely its judge thought it to be worth keeping.
    confidence: float = 0.0
    # Retired because a later judge did not keep it. Unlike what a person forgets, it may be learned again.
    dismissed: bool = False
    # "Forget X", heard before X itself was read. It is kept, as forgotten, so that X is not learned afterwards.
    is_withdrawal: bool = False
    in_group: bool = False
    rule: bool = False
    # A rule's `command` is a pattern, and with this it is refused.
    blocks: bool = False
    derived: bool = False
    fact: Fact | None = None
    # None until they have been looked for.
    anchors: tuple[Anchor, ...] | None = None
    stale: str | None = None
    branch: str | None = None
    # The unmerged branches on which another memory has taken its place.
    retired_on: tuple[str, ...] = ()
    # The file in a repository that shares it, and a digest of that file as it was last read.
    shared_file: str | None = None
    shared_digest: str = ""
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
        return (self.receipts[0].quote or None) if self.receipts else None

    @property
    def sessions(self) -> set[str]:
        """In which the person said it."""
        return {r.source.session or r.turn for r in self.receipts if r.speaker is Speaker.PERSON and not r.withdraws}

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

    @property
    def recallable(self) -> bool:
        return self.status is Status.ACTIVE and not self.derived

    @property
    def protected(self) -> bool:
        """No judge and no consolidation may change it."""
        return self.pinned or self.rule or self.shared_file is not None

    @property
    def last_said(self) -> datetime:
        if not self.receipts:
            return self.said_at
        return max([self.said_at, *(receipt.said_at for receipt in self.receipts)])


class Link(Keyed, frozen=True):
    source: str
    target: str
    relation: str
    reason: str = ""
    weight: float = 1.0

    @property
    def key(self) -> str:
        return f"{self.source}:{self.target}:{self.relation}"


class Project(Keyed, frozen=True):
    """`paths` were registered by the user; `roots` and `remotes` were seen."""

    name: str
    paths: tuple[str, ...] = ()
    roots: tuple[str, ...] = ()
    remotes: tuple[str, ...] = ()
    description: str = ""
    stack: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    trusted: bool = False
    # The names of projects that were merged into it, under which the archive still has passages.
    aliases: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return self.name


class Watermark(Keyed, frozen=True):
    """How far a transcript has been curated.

    `fingerprint` shows a replaced file. `size` and `modified` are set once the file was read to its end.
    Reading resumes at `context`, a few turns before `offset`, so that a reply still follows what it answers.
    """

    path: str
    agent: str
    offset: int = 0
    context: int = 0
    fingerprint: str = ""
    size: int = -1
    modified: int = 0
    read_at: datetime | None = None

    @property
    def key(self) -> str:
        return self.path


class Judged(Keyed, frozen=True):
    """The ids of remarks that a judge has seen, so that a fork which repeats them is not judged again."""

    signals: tuple[str, ...]
    judge: str = ""
    set_aside: bool = False

    @property
    def key(self) -> str:
        return self.signals[0] + self.judge


class Setback(Keyed, frozen=True):
    """A stretch of a transcript that a judge failed on. Once it is `set_aside`, curation goes on past it."""

    path: str
    offset: int
    cause: str
    at: datetime
    attempts: int = 1
    set_aside: bool = False

    @property
    def key(self) -> str:
        return f"{self.path}:{self.offset}"


class Call(Keyed, frozen=True):
    """One call to a model: written at its highest possible cost before it is made, and corrected after."""

    id: str
    at: datetime
    run: str
    judge: str
    model: str
    purpose: str
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0

    @property
    def key(self) -> str:
        return self.id


class SessionStatus(StrEnum):
    ACTIVE = "active"
    ENDED = "ended"
    TRANSFERRED = "transferred"


class Session(Keyed, frozen=True):
    """What a hook or a command said of a session."""

    id: str
    agent: str
    project: str | None
    started_at: datetime
    status: SessionStatus = SessionStatus.ACTIVE
    ended_at: datetime | None = None
    parent: str | None = None
    intent: str = ""
    summary: str = ""
    working_state: str = ""

    @property
    def key(self) -> str:
        return self.id


class Recap(Keyed, frozen=True):
    """What a session's transcript shows. It is a record of its own, so that curation never overwrites a person."""

    session: str
    agent: str
    project: str | None
    started_at: datetime
    last_at: datetime
    goal: str = ""
    last_prompt: str = ""
    outcome: str = ""
    left: str = ""
    files: tuple[str, ...] = ()
    prompts: int = 0
    actions: int = 0

    @property
    def key(self) -> str:
        return self.session

    @property
    def is_real(self) -> bool:
        """More than one question and its answer."""
        return self.prompts > 1 or bool(self.prompts and self.actions)


class Handoff(Keyed, frozen=True):
    project: str
    version: int
    at: datetime
    sections: dict[str, str]

    @property
    def key(self) -> str:
        return f"{self.project}:{self.version}"


class Setting(Keyed, frozen=True):
    """Something that the store itself has to remember, such as when it was last consolidated."""

    name: str
    value: str

    @property
    def key(self) -> str:
        return self.name


class Submission(Keyed, frozen=True):
    """Questions sent as one batch. It is written before they are, so that a restart finds the batch and does not pay again."""

    id: str
    at: datetime
    calls: dict[str, str]
    paths: tuple[str, ...]
    batch: str = ""
    # The ids of the remarks in each question.
    remarks: dict[str, tuple[str, ...]] = {}

    @property
    def key(self) -> str:
        return self.id


Record = (
    Memory | Link | Project | Watermark | Judged | Setback | Call | Session | Recap | Handoff | Setting | Submission
)


class Run(Value, frozen=True):
    """One invocation that writes, however many commits it makes."""

    id: str
    actor: str


class Made(Value, frozen=True):
    """When and by what an imported change was first made."""

    at: datetime
    run: Run


class Change(Value, frozen=True):
    """A record's whole new value, or with `removed` its end. Applying it twice changes nothing."""

    record: Record
    action: str = ""
    reason: str = ""
    removed: bool = False
    made: Made | None = None


class Entry(Value, frozen=True):
    """One commit."""

    seq: int
    at: datetime
    run: Run
    changes: tuple[Change, ...]
    # Set in a store that a team shares.
    author: str = ""
