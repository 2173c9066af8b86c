"""What an agent's own instruction files, such as CLAUDE.md and AGENTS.md, tell it already."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from curator.agents import CLAUDE, CODEX, COPILOT, CURSOR, GEMINI, OPENCODE, agent_home
from curator.errors import ByheartError
from curator.files import read_text
from curator.language.restating import Document
from curator.model import Memory
from curator.model.requests import Scope
from curator.repository import find_repository

_CLAUDES = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
# Of an agent's groups, the first that has a file counts. With no agent, it is `byheart context` that asks.
_IN_A_FOLDER: dict[str, list[tuple[str, ...]]] = {
    "": [(*_CLAUDES, "AGENTS.md")],
    CLAUDE: [_CLAUDES, ("AGENTS.md",)],
    CODEX: [("AGENTS.override.md",), ("AGENTS.md",)],
    GEMINI: [("GEMINI.md",)],
    OPENCODE: [("AGENTS.md",), ("CLAUDE.md",)],
    COPILOT: [("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")],
    CURSOR: [("AGENTS.md",)],
}
_IN_ITS_HOME = {
    CLAUDE: "CLAUDE.md",
    CODEX: "AGENTS.md",
    GEMINI: "GEMINI.md",
    OPENCODE: "AGENTS.md",
    COPILOT: "copilot-instructions.md",
}
_FOLLOW_IMPORTS = ("", CLAUDE, GEMINI, COPILOT)
_IMPORT = re.compile(r"(?<!\S)@([\w~./-]+\.md)\b")
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.S)
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
# Codex reads no further.
_CODEX_CHARACTERS = 32 << 10
_LARGEST = 256 << 10
_MOST_FILES = 30


class Instructions:
    def __init__(self, scope: Scope) -> None:
        self._documents: dict[Path, Document] = {}
        waiting = (
            [] if scope.project or scope.all_projects or scope.is_a_subagent else _files(scope.folder, scope.reader)
        )
        most = _CODEX_CHARACTERS if scope.reader == CODEX else _LARGEST
        while waiting and len(self._documents) < _MOST_FILES:
            path = waiting.pop(0)
            with suppress(ByheartError, OSError, ValueError):  # At worst the agent is told a thing twice.
                if path not in self._documents and path.is_file():
                    self._documents[path], imports = _read(path, path.stat().st_mtime_ns, most)
                    waiting += imports if scope.reader in _FOLLOW_IMPORTS else ()

    def file_saying(self, memory: Memory) -> str:
        """Its name, or nothing."""
        return next((path.name for path, document in self._documents.items() if document.says(memory.text)), "")


def _files(folder: str, reader: str) -> list[Path]:
    """The user's own, and those from the folder up to the checkout's top, or for Claude Code all the way."""
    found = [agent_home(reader) / _IN_ITS_HOME[reader]] if reader in _IN_ITS_HOME else []
    here = Path(os.path.realpath(folder.replace("\0", "")))
    top = repository.checkout if (repository := find_repository(here)) else here
    if reader == CLAUDE:
        top = Path(here.anchor)
    way = [around for around in (here, *here.parents) if around.is_relative_to(top)]
    for names in _IN_A_FOLDER.get(reader, ()):
        if files := [around / name for around in way for name in names if os.path.isfile(around / name)]:
            return found + files
    return found


@lru_cache(maxsize=64)
def _read(path: Path, _modified: int, most: int) -> tuple[Document, list[Path]]:
    text = _HIDDEN.sub("", read_text(path, _LARGEST)[:most])
    imports = (os.path.expanduser(name) for name in _IMPORT.findall(_CODE.sub("", text)))
    return Document(text), [Path(os.path.normpath(path.parent / name)) for name in imports]
