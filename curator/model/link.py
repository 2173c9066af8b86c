"""One memory bearing on another."""

from enum import StrEnum

from curator.model.record import Keyed


class Relation(StrEnum):
    RELATED = "related"
    DEPENDS_ON = "depends_on"
    DERIVED_FROM = "derived_from"
    SUPERSEDES = "supersedes"
    CONTRADICTS = "contradicts"
    # A person has said that both hold, so they are not compared again.
    DISTINCT = "distinct"


class Link(Keyed, frozen=True):
    source: str
    target: str
    relation: Relation
    reason: str = ""
    weight: float = 1.0

    @property
    def key(self) -> str:
        return f"{self.source}:{self.target}:{self.relation}"
