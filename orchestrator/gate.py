"""The quality gate: configured, or detected from the base branch and never from what an agent wrote."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from curator.config import OrchestratorConfig
from curator.language import commands

_DEFINED_IN = {
    "make": ("Makefile", "GNUmakefile", "makefile"),
    "just": ("justfile",),
    "tox": ("tox.ini",),
    "pytest": ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"),
} | dict.fromkeys(("npm", "pnpm", "yarn"), ("package.json",))
_NODE = {"pnpm-lock.yaml": "pnpm install --frozen-lockfile", "yarn.lock": "yarn install", "package-lock.json": "npm ci"}


@dataclass(frozen=True)
class Gate:
    """`files` define what the command does, so they are taken from the base branch while it runs."""

    command: str
    setup: str
    files: tuple[str, ...]


def find_gate(config: OrchestratorConfig, files: Collection[str], read: Callable[[str], str]) -> Gate | None:
    command, setup = _detect(files, read)
    command, setup = config.gate or command, config.setup or ("" if config.gate else setup)
    defining: list[str] = []
    for words in commands.steps(command):
        job = commands.program(words) or [""]
        scripts = words[1:2] if words[0] in ("sh", "bash", "node", "python", "python3") else words[:1]
        defining += [
            *_DEFINED_IN.get(job[0], ()),
            *(path for word in scripts if (path := word.removeprefix("./")) in files),
        ]
    return Gate(command, setup, tuple(defining)) if command else None


def _detect(files: Collection[str], read: Callable[[str], str]) -> tuple[str, str]:
    command = setup = ""
    if "Cargo.toml" in files:
        command = "cargo test"
    elif "go.mod" in files:
        command = "go test ./..."
    elif "uv.lock" in files:
        command, setup = "uv run pytest", "uv sync"
    elif "package.json" in files and re.search(r'"test"\s*:\s*"(?!echo )', read("package.json")):
        setup = next((install for lock, install in _NODE.items() if lock in files), "npm install --no-package-lock")
        command = f"{setup.split()[0]} test"
    elif sources := [name for name in ("pyproject.toml", "setup.py", "requirements.txt") if name in files]:
        # A venv of its own: with the user's editable install, the tests would import the main checkout.
        wanted = "-r requirements.txt" if sources == ["requirements.txt"] else "-e '.[dev,test]'"
        command, setup = (
            ".venv/bin/python -m pytest",
            f"python3 -m venv .venv && .venv/bin/pip install -q pytest {wanted}",
        )
    if "Makefile" in files and (target := re.search(r"^(test|check) *:", read("Makefile"), re.M)):
        command = f"make {target[1]}"
    return command, setup
