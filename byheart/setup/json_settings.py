"""Putting byheart's entries into an agent's JSON settings, and taking them out. A bad file raises ValueError."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from curator import jsonc


class HookEntry(NamedTuple):
    """`item` is what goes into the event's list."""

    event: str
    command: str
    item: dict[str, object]


def with_hooks(text: str, agent: str, entries: list[HookEntry]) -> str:
    """With these hooks of byheart's for that agent, and no others."""
    missing = {(entry.event, entry.command): entry for entry in entries}
    stale = [
        path
        for path, command in _commands(text)
        if not missing.pop((str(path[1]), command), None)
        if "byheart-hook" in command and f"--agent {agent}" in command
    ]
    for path in reversed(stale):
        text = _without(text, path)
    for entry in missing.values():
        member(member(parsed(text), "hooks", dict), entry.event, list)
        text = inserted(text, ("hooks", entry.event, -1), entry.item)
    return text


def with_server(text: str, key: str, entry: Mapping[str, object] | None) -> str:
    """With this MCP server of byheart's under `key`, or with none."""
    present = member(member(parsed(text), key, dict), "byheart", dict)
    if present and entry:  # What the user has added to it stays.
        variables = member(present, "env", dict) | member(dict(entry), "env", dict)
        entry = {**present, **entry, **({"env": variables} if variables else {})}
        if entry == present:
            return text
    if present:
        text = _without(text, (key, "byheart"))
    return inserted(text, (key, "byheart"), entry) if entry else text


def inserted(text: str, path: jsonc.KeyPath, value: object) -> str:
    return jsonc.insert(text if text.strip() else "{}\n", path, value)


def parsed(text: str) -> Any:
    return jsonc.loads(text) if text.strip() else {}


def member(parent: object, key: str, kind: type) -> Any:
    if not isinstance(parent, dict) or not isinstance(value := parent.get(key, kind()), kind):
        raise ValueError(f"{key!r} is not where or what it should be")
    return value


def _commands(text: str) -> Iterator[tuple[jsonc.KeyPath, str]]:
    """An item of an event's list is a hook, or a group of them."""
    for event, items in member(parsed(text), "hooks", dict).items():
        for i, item in enumerate(items if isinstance(items, list) else ()):
            yield ("hooks", event, i), member(item, "command", str)
            for j, hook in enumerate(member(item, "hooks", list)):
                yield ("hooks", event, i, "hooks", j), member(hook, "command", str)


def _without(text: str, path: jsonc.KeyPath) -> str:
    """Also without the containers that held nothing else."""
    while len(path) > 1:
        parent = parsed(text)
        for key in path[:-1]:
            parent = parent[key]
        if len(parent) > 1 and not (path[-1] == "hooks" and isinstance(path[-2], int)):
            break
        path = path[:-1]
    return jsonc.remove(text, path)
