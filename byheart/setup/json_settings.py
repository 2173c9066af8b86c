"""Putting byheart's entries into an agent's JSON settings, and taking them out. A bad file raises ValueError."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from curator import jsonc


class HookEntry(NamedTuple):
    """`item` is what goes into the event's list. A hook that is there already is cut to `longest_timeout`."""

    event: str
    command: str
    item: dict[str, object]
    longest_timeout: int | None = None


def is_ours(command: str, agent: str) -> bool:
    return "byheart-hook" in command and f"--agent {agent}" in command


def with_hooks(text: str, agent: str, entries: list[HookEntry]) -> str:
    """With these hooks of byheart's for that agent, and no others."""
    missing = {(entry.event, entry.command): entry for entry in entries}
    stale = []
    for path, command in list(_commands(text)):
        if present := missing.pop((str(path[1]), command), None):
            text = _with_timeout_within(text, path, present.longest_timeout)
        elif is_ours(command, agent):
            stale.append(path)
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


def _with_timeout_within(text: str, hook: jsonc.KeyPath, longest: int | None) -> str:
    if longest is None:
        return text
    timeout = _at(text, hook).get("timeout")
    if not isinstance(timeout, int) or timeout <= longest:
        return text
    return jsonc.insert(jsonc.remove(text, (*hook, "timeout")), (*hook, "timeout"), longest)


def _at(text: str, path: jsonc.KeyPath) -> Any:
    value = parsed(text)
    for key in path:
        value = value[key]
    return value


def _without(text: str, path: jsonc.KeyPath) -> str:
    """Also without the containers that held nothing else."""
    while len(path) > 1:
        if len(_at(text, path[:-1])) > 1 and not (path[-1] == "hooks" and isinstance(path[-2], int)):
            break
        path = path[:-1]
    return jsonc.remove(text, path)
