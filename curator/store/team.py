"""What one member of a team takes from the others' entries."""

from msgspec.structs import replace

from curator.model import (
    REPOSITORY,
    TEAM,
    Action,
    Change,
    Entry,
    Handoff,
    Link,
    Memory,
    Project,
    Record,
    Setting,
    Status,
)
from curator.model.setting import ERASED_SOURCE

_CHOICES = (Action.TRUSTED, Action.UNDONE)


def as_seen_by(member: str, entry: Entry) -> Entry:
    """With no member, the store is one person's."""
    if not member or entry.author == member:
        return entry
    changes = (change for change in entry.changes if _is_for_the_team(change, entry))
    return replace(entry, changes=tuple(map(_without_a_say_in_trust, changes)))


def with_own_trust(change: Change, before: Record | None) -> Record:
    """A project's record passes through everybody's hands, so only a choice of one's own changes the trust in it."""
    if isinstance(change.record, Project) and change.action not in _CHOICES:
        return replace(change.record, trusted=isinstance(before, Project) and before.trusted)
    return change.record


def _without_a_say_in_trust(change: Change) -> Change:
    is_a_choice = isinstance(change.record, Project) and change.action in _CHOICES
    return replace(change, action=Action.SEEN) if is_a_choice else change


def _is_for_the_team(change: Change, entry: Entry) -> bool:
    """Global memories, candidates, watermarks, sessions and spending stay each person's own.

    So does what was read from a repository's files, since how it was taken rests on the reader's trust.
    """
    match change.record:
        case Memory(project=project, status=status, source=source):
            return project is not None and status is not Status.CANDIDATE and source.agent not in (TEAM, REPOSITORY)
        case Handoff():
            return entry.run.actor != "upkeep"
        case Setting(name=name):
            return name.startswith(ERASED_SOURCE)
    return isinstance(change.record, Project | Link)
