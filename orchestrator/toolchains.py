"""What a sandbox has to show of a hidden folder for the user's compilers and package managers to work."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from curator.language.redaction import secrets_in

# Version managers whose programs are not beside their shims.
_INSTALLS = (
    ".rustup .pyenv .nvm .asdf .volta .rbenv .sdkman .ghcup .bun/bin .local/share/mise .local/share/uv/python"
    " .local/share/fnm .local/share/pipx .tool-versions .python-version .config/mise"
)
_REGISTRY_SETTINGS = (
    ".npmrc .yarnrc .yarnrc.yml .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .cargo/config.toml .cargo/config"
    " .config/go/env .gemrc .condarc"
)
CACHES = (".cache", ".npm", ".cargo/registry", ".cargo/git", "go/pkg", ".m2/repository", ".gradle/caches")
# Without these, tools write to the sandbox's own home.
WRITTEN_TO = re.compile(
    r"XDG_.*|.*_CACHE(_DIR|_FOLDER)?|CARGO_(HOME|TARGET_DIR)|GO(PATH|CACHE|MODCACHE)|.*TMPDIR", re.I
)
_OF_A_TOOL = re.compile(
    r"(PIP|UV|NPM_CONFIG|YARN|NODE|NVM|PYENV|RUSTUP|ASDF|MISE|VOLTA|CONDA|GEM|JAVA|ANDROID|DOTNET|PLAYWRIGHT)_.*"
    r"|GOROOT|PYTHONPATH|LD_LIBRARY_PATH|PKG_CONFIG_PATH|.*(_CA_|SSL_).*",
    re.I,
)
_SIGNS_OF_A_PREFIX = ("pyvenv.cfg", "conda-meta", "libexec", "lib", "versions")
_CREDENTIAL = re.compile(r"_auth|authToken|authIdent|password|token\s*=|://[^/\s]+@", re.I)


def tool_paths(env: Mapping[str, str], is_hidden: Callable[[Path], bool]) -> set[Path]:
    home = Path(env.get("HOME", "/"))
    found = {home / name for name in _INSTALLS.split()}
    for name, value in env.items():
        if _OF_A_TOOL.fullmatch(name) and not WRITTEN_TO.fullmatch(name):
            found |= {Path(part) for part in re.split(r"[:\s]", value.replace("file://", "")) if part.startswith("/")}
    for folder in (Path(entry) for entry in env.get("PATH", "").split(os.pathsep) if entry.startswith("/")):
        if is_hidden(folder) or is_hidden(folder.resolve()):
            found.add(_installation(folder, home))
            with suppress(OSError):
                found |= {path for link in folder.iterdir() if link.is_symlink() for path in needed_by(link, home)}
    return found


def needed_by(program: Path, home: Path) -> Iterator[Path]:
    """The program's installation, and that of the interpreter if it is a virtual environment."""
    real = Path(os.path.realpath(program))
    installation = _installation(real.parent, home)
    yield installation if installation != real.parent else real
    if os.path.exists(installation / "pyvenv.cfg"):
        yield _installation(Path(os.path.realpath(installation / "bin/python")).parent, home)


def registry_settings(home: Path) -> dict[str, str]:
    """The files that name the user's mirrors, without the lines that hold a credential."""
    found = {}
    for name in _REGISTRY_SETTINGS.split():
        with suppress(OSError, ValueError):
            lines = (home / name).read_text().splitlines(keepends=True)
            found[name] = "".join(line for line in lines if not (_CREDENTIAL.search(line) or secrets_in(line)))
    return found


def _installation(folder: Path, home: Path) -> Path:
    """A `bin` folder needs the libraries beside it. A project's own, or ~/.local/bin, brings nothing else along."""
    if "node_modules" in folder.parts:
        return Path(*folder.parts[: folder.parts.index("node_modules") + 1])
    parent = folder.parent
    is_a_project = os.path.exists(parent / ".git") and not parent.name.startswith(".")
    if folder.name not in ("bin", "sbin", "shims") or parent in (home, home / ".local") or is_a_project:
        return folder
    return parent if any(os.path.exists(parent / sign) for sign in _SIGNS_OF_A_PREFIX) else folder
