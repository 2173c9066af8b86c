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
_MAY_TAKE_AWAY = (Action.MOVED, Action.ACCEPTED, Action.UNDONE)


def as_seen_by(member: str, entry: Entry) -> Entry:
    """With no member, the store is one person's."""
    if not member or entry.author == member:
        return entry
    return replace(entry, changes=tuple(filter(None, (_for_the_others(change, entry) for change in entry.changes))))


def with_own_trust(change: Change, before: Record | None) -> Record:
    """A project's record passes through everybody's hands, so only a choice of one's own changes the trust in it."""
    if isinstance(change.record, Project) and change.action not in _CHOICES:
        return replace(change.record, trusted=isinstance(before, Project) and before.trusted)
    return change.record


def _for_the_others(change: Change, entry: Entry) -> Change | None:
    record = change.record
    if isinstance(record, Project):
        action = Action.SEEN if change.action in _CHOICES else change.action
        return replace(change, record=replace(record, trusted=False), action=action)
    if _is_for_the_team(change, entry):
        return change
    if isinstance(record, Memory) and change.action in _MAY_TAKE_AWAY:  # It has become its owner's alone.
        bare = Memory(record.id, record.id, "", "", record.category, None, record.created_at, record.said_at)
        return Change(bare, Action.SEEN, removed=True)
    return None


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
    return isinstance(change.record, Link)
