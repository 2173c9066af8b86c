"""Showing and making the changes to the agents' settings."""

import difflib
import json
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from byheart.setup.agents import SettingsFile, settings_files
from curator.files import write_atomically
from curator.language.redaction import redact


class Edit(Struct, frozen=True):
    """An empty `diff` with no `problem` means that the file is as it should be."""

    agent: str
    path: str
    diff: str = ""
    problem: str | None = None
    backup: str | None = None


def edit_settings(agents: Sequence[str], *, wanted: bool, apply: bool, now: datetime) -> list[Edit]:
    return [_edit(file, wanted, apply, now) for agent in agents for file in settings_files(agent)]


def _edit(file: SettingsFile, wanted: bool, apply: bool, now: datetime) -> Edit:
    path, backup = file.path, None
    try:
        data = path.read_bytes() if path.exists() else b""
        encoding = json.detect_encoding(data)
        before = data.decode(encoding)
        after = file.rewrite(before, wanted)
        if apply and after != before:
            backup = _back_up(path, data, now) if data else None
            if after:
                write_atomically(path, after.encode(encoding))
            else:
                path.unlink()
    except (ValueError, OSError, RecursionError) as error:
        return Edit(
            file.agent, str(path), problem=f"It was left alone: {redact(str(error))}. Mend it, then run setup again."
        )
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="", n=1)
    return Edit(file.agent, str(path), redact("\n".join(list(lines)[2:])), backup=backup)


def _back_up(path: Path, data: bytes, now: datetime) -> str:
    """The first backup stays, as the file was before byheart, and this one replaces the others.

    One that the user has renamed stays.
    """
    backup = path.with_name(f"{path.name}.before-byheart-{now:%Y%m%dT%H%M%S%f}")
    write_atomically(backup, data)
    ours = re.compile(re.escape(path.name) + r"\.before-byheart-\d{8}T\d+")
    for between in sorted(other for other in path.parent.iterdir() if ours.fullmatch(other.name))[1:]:
        if between != backup:
            between.unlink(missing_ok=True)
    return str(backup)
