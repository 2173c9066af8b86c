"""The quality gate and its set-up: configured, or detected from the base branch and never from what an agent wrote."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from curator.config import OrchestratorConfig
from curator.language import commands

Read = Callable[[str], str]
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_DEFINED_IN = {"make": _MAKEFILES, "just": ("justfile",), "rake": ("Rakefile",)}
_DEFINED_IN |= dict.fromkeys(("npm", "pnpm", "yarn"), ("package.json",))
_REQUIREMENTS = re.compile(r"(?:(?:dev|test)[-_])?requirements(?:[-_/](?:dev|tests?|testing))?\.txt")
_INSTALLING_TARGET = re.compile(r"venv|\benv\b|install|deps|setup|bootstrap|node_modules", re.I)
_SCRIPT = re.compile(r"(?:\b(?:sh|bash)\s+|(?<![\w.])\./)([\w./-]+)|([\w./-]+\.sh)\b")


@dataclass(frozen=True)
class Toolchain:
    """`relock` brings the `lock` file up to date with a changed `manifest`. An agent may run the `installers`."""

    test: str
    setup: str
    installers: tuple[str, ...] = ()
    manifest: str = ""
    lock: str = ""
    relock: str = ""


@dataclass(frozen=True)
class Gate:
    """`files` define what the command does."""

    command: str
    setup: str
    files: tuple[str, ...]
    toolchains: tuple[Toolchain, ...] = ()


def find_gate(config: OrchestratorConfig, files: Collection[str], read: Read) -> Gate | None:
    found = [chain for detect in (_rust, _go, _uv, _node, _python) if (chain := detect(files, read))]
    makefile = next((read(name) for name in _MAKEFILES if name in files), "")
    target = re.search(r"^(test|check) *:(?!=)([^#;\n]*)", makefile, re.M)
    command = config.gate or (f"make {target[1]}" if target else next((c.test for c in found if c.test), ""))
    if not command:
        return None
    # Beside the first, only those that the gate calls on: a package.json may be there for the docs alone.
    called = command + (makefile if "make" in command.split() else "")
    first = next((chain for chain in found if chain.test), found[0] if found else None)
    used = [c for c in found if c is first or any(re.search(rf"\b{i.split()[0]}\b", called) for i in c.installers)]
    installing = _installing_targets(makefile, target[2]) if target and f"make {target[1]}" in command else []
    # The gate has no network, so what its target would install first is installed by the set-up.
    steps = [chain.setup for chain in used if not (installing and "venv" in chain.setup)]
    setup = config.setup or " && ".join([*steps, *(f"make {name}" for name in installing)])
    return Gate(command, setup, _defining(command, files, read), tuple(used))


def _defining(command: str, files: Collection[str], read: Read) -> tuple[str, ...]:
    found: list[str] = []
    for words in commands.steps(command):
        job = commands.program(words) or [""]
        scripts = words[1:2] if words[0] in ("sh", "bash", "node", "python", "python3") else words[:1]
        found += [
            *_DEFINED_IN.get(job[0], ()),
            *(path for word in scripts if (path := word.removeprefix("./")) in files),
        ]
    called = (
        "".join(groups).removeprefix("./") for name in found if name in files for groups in _SCRIPT.findall(read(name))
    )
    return tuple(dict.fromkeys([*found, *(path for path in called if path in files)]))


def _installing_targets(makefile: str, prerequisites: str) -> list[str]:
    values = dict(re.findall(r"^(\w+) *[:?]?= *(\S+)", makefile, re.M))
    for _ in range(3):
        prerequisites = re.sub(r"\$[({](\w+)[)}]", lambda found: values.get(found[1], found[0]), prerequisites)
    return [
        name for name in prerequisites.split() if _INSTALLING_TARGET.search(name) and re.fullmatch(r"[\w./-]+", name)
    ]


def _rust(files: Collection[str], read: Read) -> Toolchain | None:
    if "Cargo.toml" not in files:
        return None
    relock = "cargo fetch" if "Cargo.lock" in files else ""
    return Toolchain("cargo test", "cargo fetch", ("cargo add", "cargo remove"), "Cargo.toml", "Cargo.lock", relock)


def _go(files: Collection[str], read: Read) -> Toolchain | None:
    if "go.mod" not in files:
        return None
    return Toolchain("go test ./...", "go mod download", ("go get", "go mod tidy"), "go.mod", "go.sum", "go mod tidy")


def _uv(files: Collection[str], read: Read) -> Toolchain | None:
    if "uv.lock" not in files:
        return None
    installers = ("uv add", "uv remove", "uv lock", "uv sync")
    return Toolchain("uv run pytest", "uv sync", installers, "pyproject.toml", "uv.lock", "uv lock")


def _node(files: Collection[str], read: Read) -> Toolchain | None:
    if "package.json" not in files:
        return None
    if "pnpm-lock.yaml" in files:
        tool, lock = "pnpm", "pnpm-lock.yaml"
        setup, relock = "pnpm install --frozen-lockfile", "pnpm install --lockfile-only --no-frozen-lockfile"
    elif "yarn.lock" in files:
        tool, lock, setup, relock = "yarn", "yarn.lock", "yarn install", "YARN_ENABLE_IMMUTABLE_INSTALLS=0 yarn install"
    elif "package-lock.json" in files:
        tool, lock, setup, relock = "npm", "package-lock.json", "npm ci", "npm install --package-lock-only"
    else:
        tool, lock, setup, relock = "npm", "", "npm install --no-package-lock", ""
    test = f"{tool} test" if re.search(r'"test"\s*:\s*"(?!echo )', read("package.json")) else ""
    installers = (f"{tool} install", f"{tool} add", f"{tool} remove")
    return Toolchain(test, setup, installers, "package.json", lock, relock)


def _python(files: Collection[str], read: Read) -> Toolchain | None:
    """A venv of its own: with the user's editable install, the tests would import the main checkout."""
    lists = sorted(filter(_REQUIREMENTS.fullmatch, files))
    if "uv.lock" in files or not (lists or "setup.py" in files or "pyproject.toml" in files):
        return None
    project = read("pyproject.toml") if "pyproject.toml" in files else ""
    wanted = [f"-r {name}" for name in lists]
    if "setup.py" in files or re.search(r"^\[(project|build-system|tool\.poetry)\]", project, re.M):
        wanted.append("-e '.[dev,test,tests,testing]'")
    groups = project.partition("[dependency-groups]")[2].partition("\n[")[0]
    grouped = [
        f"--group {name}"
        for name in re.findall(r"^(tests?|testing) *=", groups, re.M) or re.findall(r"^(dev) *=", groups, re.M)
    ]
    newer_pip = [".venv/bin/pip install -q 'pip>=25.1'"] if grouped else []
    install = " ".join([".venv/bin/pip install -q pytest", *wanted, *grouped])
    setup = " && ".join(["python3 -m venv .venv", *newer_pip, install])
    return Toolchain(".venv/bin/python -m pytest", setup, ("pip install", "pytest", "python -m pytest"))
