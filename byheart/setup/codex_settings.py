"""Putting byheart's entries into Codex's config.toml, and taking them out. A bad file raises ValueError."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from byheart.setup.json_settings import HookEntry, is_ours, member, parsed
from curator.agents import CODEX

# Codex gives an MCP server only HOME, PATH and the like, and what its entry names. Besides byheart's own, these lead to
# the model's files, the transcripts and the keychain.
_PASSED_ON = """BYHEART_HOME BYHEART_OTR BYHEART_KEY BYHEART_JUDGE BYHEART_NO_SERVER HF_HOME HF_HUB_CACHE HF_HUB_OFFLINE
    XDG_CACHE_HOME CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME DBUS_SESSION_BUS_ADDRESS""".split()


def hooks_belong_in_config(folder: Path) -> bool:
    """Codex warns at each start if both config.toml and hooks.json have hooks, so ours go where the user's are."""
    try:
        in_config = list(_commands(tomllib.loads(_text(folder / "config.toml"))))
        in_json = list(_commands(parsed(_text(folder / "hooks.json"))))
    except (OSError, ValueError, RecursionError):
        return False  # The file's own edit reports it.
    return bool(in_config) and all(is_ours(command, CODEX) for command in in_json)


def with_entries(text: str, *, notify: list[str] | None, server: str | None, hooks: list[HookEntry]) -> str:
    """With these entries of byheart's, and no others."""
    document = tomlkit.parse(text)
    _set_notify(document, notify)
    _set_server(document, server)
    missing = _drop_stale_hooks(document, hooks)
    after = tomlkit.dumps(document)
    for entry in missing:
        after = _with_hook(after, entry)
    if tomllib.loads(after) == tomllib.loads(text):  # tomlkit moves the tables of one list together.
        return text
    # tomlkit misplaces or loses a change in some layouts, and that must not reach Codex.
    ours = [command for command in _commands(tomllib.loads(after)) if is_ours(command, CODEX)]
    if sorted(ours) != sorted(entry.command for entry in hooks):
        raise ValueError("its hooks are laid out in a way that byheart cannot edit")
    after = after.strip() + "\n"
    return re.sub(r"\r?\n", "\r\n", after) if text.endswith("\r\n") else after


def _set_notify(document: Any, notify: list[str] | None) -> None:
    """It needs no trust, so capture works before the user has approved the hooks. A user's own is left alone."""
    ours = "byheart-hook" in str(document.get("notify", ""))
    if notify and (ours or "notify" not in document) and document.get("notify") != notify:
        document["notify"] = notify
    elif ours and not notify:
        del document["notify"]


def _set_server(document: Any, command: str | None) -> None:
    """What the user has added to the entry stays."""
    present = member(member(document, "mcp_servers", dict), "byheart", dict)
    if not command:
        if present:
            del document["mcp_servers"]["byheart"]
        return
    named = list(member(present, "env_vars", list))
    entry = {"command": command, "args": ["mcp"], "env_vars": named + [v for v in _PASSED_ON if v not in named]}
    if not present:
        document.setdefault("mcp_servers", tomlkit.table(True))["byheart"] = entry
        return
    for key, value in entry.items():
        if present.get(key) != value:
            present[key] = value


def _drop_stale_hooks(document: tomlkit.TOMLDocument, entries: list[HookEntry]) -> list[HookEntry]:
    """Gives the entries that are missing. One that is right stays put: Codex knows a trusted hook by its position."""
    missing = {(entry.event, entry.command): entry for entry in entries}
    # Where the hooks stand in several places, document["hooks"] is a copy.
    tables: list[Any] = [table for key, table in document.body if key and key.key == "hooks"]
    for table in tables:
        for event, groups in list(_events(table)):
            for i, group in reversed(list(enumerate(groups))):
                hooks = member(group, "hooks", list)
                for j, hook in reversed(list(enumerate(hooks))):
                    command = member(hook, "command", str)
                    if missing.pop((event, command), None) or not is_ours(command, CODEX):
                        continue
                    if len(hooks) > 1:
                        del hooks[j]
                    elif len(groups) > 1:
                        del groups[i]
                    else:
                        del table[event]
    return list(missing.values())


def _with_hook(text: str, entry: HookEntry) -> str:
    """At the end of the file, unless the event's list is written inline, which TOML lets nothing extend."""
    appended = f"{text.rstrip()}\n\n{tomlkit.dumps({'hooks': {entry.event: [entry.item]}})}"
    with suppress(tomllib.TOMLDecodeError):
        tomllib.loads(appended)
        return appended
    document: Any = tomlkit.parse(text)
    if member(document["hooks"], entry.event, list):
        document["hooks"][entry.event].append(entry.item)
    else:
        document["hooks"][entry.event] = [entry.item]
    return tomlkit.dumps(document)


def _events(hooks: object) -> Iterator[tuple[str, Any]]:
    """`hooks.state`, where Codex notes what is trusted, is no event."""
    for event, groups in hooks.items() if isinstance(hooks, dict) else ():
        if isinstance(groups, list):
            yield event, groups


def _commands(settings: object) -> Iterator[str]:
    for _, groups in _events(member(settings, "hooks", dict)):
        for group in groups:
            yield from (member(hook, "command", str) for hook in member(group, "hooks", list))


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig") if path.exists() else ""
