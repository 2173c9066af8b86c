"""Where the agents keep their transcripts. It is light, so that a run with nothing new is quick."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pipelines.readers import remote

CLAUDE, CODEX, GEMINI = "claude-code", "codex", "gemini"
_PATTERNS = {CLAUDE: r".*\.jsonl", CODEX: r"rollout-.*\.jsonl(\.zst)?", GEMINI: r"session-.*\.jsonl?"}


@dataclass(frozen=True, slots=True)
class Transcript:
    """`agent` is empty where only the content can tell."""

    path: str
    agent: str
    size: int
    modified: int

    @classmethod
    def at(cls, path: str, agent: str) -> "Transcript":
        status = os.stat(path)
        return cls(path, agent, status.st_size, status.st_mtime_ns)


def agent_home(agent: str) -> Path:
    if agent == GEMINI:
        return Path(os.environ.get("GEMINI_CLI_HOME") or "~").expanduser() / ".gemini"
    variable, default = ("CLAUDE_CONFIG_DIR", "~/.claude") if agent == CLAUDE else ("CODEX_HOME", "~/.codex")
    return Path(os.environ.get(variable) or default).expanduser()


def folders() -> list[tuple[str, str]]:
    """Each agent, with a folder in which it keeps transcripts."""
    places = ((CLAUDE, "projects"), (CODEX, "sessions"), (CODEX, "archived_sessions"), (GEMINI, "tmp"))
    return [(agent, os.path.realpath(agent_home(agent) / name)) for agent, name in places]


def discover() -> list[Transcript]:
    return [transcript for agent, folder in folders() for transcript in _under(folder, agent)]


def named(paths: Iterable[Path | str]) -> Iterator[Transcript]:
    """The files, and the transcripts in the folders. A file that is missing fails when it is read."""
    for given in map(str, paths):
        if given.startswith(remote.PREFIX):
            yield from (
                Transcript(uri, "", size, at)
                for uri, size, at in remote.listing(given)
                if is_transcript(uri.rpartition("/")[2])
            )
        elif os.path.isdir(path := os.path.realpath(given)):
            yield from _under(path, "")
        else:
            yield Transcript.at(path, "") if os.path.exists(path) else Transcript(path, "", -2, 2**62)


def is_transcript(name: str, agent: str = "") -> bool:
    return bool(re.fullmatch(_PATTERNS.get(agent) or "|".join(_PATTERNS.values()), name))


def _under(folder: str, agent: str) -> Iterator[Transcript]:
    for parent, _, names in os.walk(folder):
        for name in names:
            if is_transcript(name, agent):
                try:
                    yield Transcript.at(os.path.join(parent, name), agent)
                except FileNotFoundError:
                    continue  # The agent has just deleted it.
