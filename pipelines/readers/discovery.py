"""Where the agents keep their transcripts. It is light, so that a run with nothing new is quick."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

CLAUDE = "claude-code"


@dataclass(frozen=True, slots=True)
class Transcript:
    path: str
    agent: str
    size: int
    modified: int

    @classmethod
    def at(cls, path: str, agent: str) -> "Transcript":
        status = os.stat(path)
        return cls(path, agent, status.st_size, status.st_mtime_ns)


def folders() -> dict[str, Path]:
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()
    return {CLAUDE: Path(os.path.realpath(claude / "projects"))}


def discover() -> list[Transcript]:
    return [transcript for agent, folder in folders().items() for transcript in under(str(folder), agent)]


def under(folder: str, agent: str) -> Iterator[Transcript]:
    for parent, _, names in os.walk(folder):
        for name in names:
            if name.endswith(".jsonl"):
                try:
                    yield Transcript.at(os.path.join(parent, name), agent)
                except FileNotFoundError:
                    continue  # The agent has just deleted it.


def named(paths: Iterable[Path]) -> Iterator[Transcript]:
    """The files, and the transcripts in the folders. A file that is missing fails when it is read."""
    for path in map(os.path.realpath, paths):
        if os.path.isdir(path):
            yield from under(path, CLAUDE)
        else:
            yield Transcript.at(path, CLAUDE) if os.path.exists(path) else Transcript(path, CLAUDE, -2, 2**62)
