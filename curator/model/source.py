"""Where words came from."""

from enum import StrEnum

from curator.model.record import Value


class Speaker(StrEnum):
    PERSON = "person"
    ASSISTANT = "assistant"
    TOOL = "tool"
    INJECTED = "injected"
    DOCUMENT = "document"


class Source(Value, frozen=True, omit_defaults=False):
    agent: str | None = None
    session: str | None = None
