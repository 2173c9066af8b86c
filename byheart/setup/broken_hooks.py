"""Whose hooks can start. They cannot once the environment that byheart was set up from has gone."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from byheart.setup.agents import EVENTS, plugin_enabled, settings_files
from curator.agents import CLAUDE

# JSON, TOML and the OpenCode plugin all quote this way.
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_LONGEST_SHEBANG = 4096


class BrokenHooks(Struct, frozen=True):
    """`missing` is the hook's program, or the Python that runs it."""

    agent: str
    missing: str


def broken_hooks() -> list[BrokenHooks]:
    found = []
    for agent in EVENTS:
        programs = {program for file in settings_files(agent) for program in _programs(file.path)}
        found += [BrokenHooks(agent, missing) for missing in sorted(filter(None, map(_missing, programs)))]
    return found


def connected_agents() -> list[str]:
    """Those that have hooks which can start."""
    return [
        agent
        for agent in EVENTS
        if (agent == CLAUDE and plugin_enabled())
        or any(not _missing(program) for file in settings_files(agent) for program in _programs(file.path))
    ]


def _programs(settings: Path) -> Iterator[str]:
    try:
        data = settings.read_bytes()
    except OSError:
        return
    for line in data.decode(json.detect_encoding(data), "replace").splitlines():
        if "byheart-hook" not in line or line.lstrip().startswith(("#", "//")):
            continue
        for quoted in _STRING.findall(line):
            with suppress(ValueError):
                text = json.loads(quoted)
                program = shlex.split(text)[0] if " --agent " in text else text
                if program.startswith("/") and program.endswith("/byheart-hook"):
                    yield program


def _missing(program: str) -> str | None:
    if not os.path.exists(program):
        return program
    with suppress(OSError), open(program, "rb") as file:
        if shebang := re.match(rb"#!(/\S+)\n", file.readline(_LONGEST_SHEBANG)):
            python = os.fsdecode(shebang[1])
            return None if os.path.exists(python) else python
    return None
