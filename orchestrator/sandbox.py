"""Where code that an agent wrote is run: in bubblewrap, in the user's wrapper command, or else in the open."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from curator.config import OrchestratorConfig
from curator.errors import ByheartError
from orchestrator import toolchains
from orchestrator.named_paths import paths_named, variables_named

SECRET_VARIABLE = re.compile(r"(?:^|_)(?:\w*KEY|\w*TOKEN|SECRETS?|PASS(?:WORD|WD)?|CREDENTIALS?|AUTH|PAT)(?:_|$)", re.I)
# People's files, and the sockets of other processes.
_PRIVATE = ("/home", "/root", "/mnt", "/media", "/run", "/var/run", "/var/tmp", "/tmp")
_DEVICES = ("dev", "proc", "sys")
_APART = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_SYSTEM = ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
_UNCHANGEABLE = "Read-only file|EROFS|resource busy"
_DENIED = re.compile(rf"(?i)no such file|not found|can(?:no|')t (?:open|find|access)|ENOENT|not exist|{_UNCHANGEABLE}")
_IDENTITY = "[user]\nname = byheart\nemail = byheart@localhost\n"


@dataclass(frozen=True)
class Access:
    """What one command may reach. It works in `folder`, and its home and /tmp are kept in `scratch`.

    `writable` gives, for a path inside, what is found there. Of the secrets in the environment it keeps those
    whose names start with one of `variables`.
    """

    folder: Path
    scratch: Path
    network: bool
    programs: Sequence[Path] = ()
    readable: Sequence[Path] = ()
    writable: Mapping[Path, Path] = field(default_factory=dict)
    variables: tuple[str, ...] = ()


class Sandbox:
    def __init__(
        self, config: OrchestratorConfig, env: Mapping[str, str], *, objects: Path, caches: Path, hidden: Sequence[Path]
    ) -> None:
        """Checkouts borrow from the git `objects`. `missing` says why there is no sandbox, unless none is wanted."""
        self._config = config
        self._env = env
        self._objects = objects
        self._caches = caches
        self.home = Path(env.get("HOME") or Path.home())
        places = {
            path.resolve() for path in (*map(Path, _PRIVATE), Path(env.get("TMPDIR", "/tmp")), self.home, *hidden)
        }
        self._hidden = sorted(place for place in places if place.is_dir() and place != place.parent)
        # The person's own commands, never a repository's.
        self._named = paths_named([config.gate, config.setup], env)
        self._variables = {*config.sandbox_variables, *variables_named([config.gate, config.setup])}
        self._bubblewrap = shutil.which("bwrap") or ""
        wanted = config.sandbox != "none"
        if wanted and config.sandbox_command and not shutil.which(os.path.expanduser(config.sandbox_command[0])):
            raise ByheartError(
                f"The sandbox's command {config.sandbox_command[0]!r} was not found.",
                "Install it, or change orchestrator.sandbox_command.",
            )
        self.missing = _fault_of(self._bubblewrap) if wanted and not config.sandbox_command else ""
        if self.missing and config.sandbox == "bubblewrap":
            raise ByheartError(f"There is no sandbox: {self.missing}.", "Install it, or change orchestrator.sandbox.")
        self.is_on = wanted and not self.missing

    def around(self, command: Sequence[str], access: Access) -> tuple[list[str], dict[str, str]]:
        """The command to start in its place, and its environment."""
        if not self.is_on:
            return list(command), dict(self._env)
        env = {
            name: value
            for name, value in self._env.items()
            if name in self._variables or name.startswith(access.variables) or not SECRET_VARIABLE.search(name)
        }
        if self._config.sandbox_command:
            return [*self._wrapper(access), *command], env
        env = {name: value for name, value in env.items() if not toolchains.WRITTEN_TO.fullmatch(name)}
        network = ["--share-net"] if access.network else []
        inside = [*_APART, *network, *_SYSTEM, *self._mounts(access), "--chdir", str(access.folder)]
        return [self._bubblewrap, *inside, "--", *command], env

    def bring_out(self, scratch: Path) -> None:
        """After a command: what it made anew at a path that the person's gate or set-up names for writing."""
        for path, made in self._to_be_made(scratch).items():
            with suppress(OSError):
                if made.exists() and made.resolve() == made:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(made, path)

    def only_inside(self, scratch: Path) -> list[str]:
        """What commands left in the sandbox's home that the real one lacks, caches apart."""
        ours = {".gitconfig", *(Path(name).parts[0] for name in toolchains.CACHES)}
        made = (path.name for path in sorted(scratch.glob("home/*")) if path.name not in ours)
        return [f"~/{name}" for name in made if not os.path.lexists(self.home / name)]

    def denied_in(self, output: str, folder: Path) -> list[str]:
        """The paths that a command's output complains of, and that it has outside the sandbox. `folder` is ours."""
        found = []
        for line in filter(_DENIED.search, output.splitlines() if self.is_on else ()):
            for path in map(Path, re.findall(r"(?<![\w./])/[\w.@+/-]*\w", line)):
                is_ours = path.is_relative_to(folder)
                if line.startswith(f"{path}: ") and line.count(": ") > 1:  # The program that complains.
                    continue
                if not is_ours and (re.search(_UNCHANGEABLE, line, re.I) or self._is_out_of_sight(path)):
                    found.append(str(path))
        return list(dict.fromkeys(found))

    def _is_out_of_sight(self, path: Path) -> bool:
        shown = {*self._shown(), *self._named.written}
        return self._is_hidden(path) and os.path.exists(path) and shown.isdisjoint((path, *path.parents))

    def _shown(self, more: Iterable[Path] = ()) -> list[Path]:
        """What is there to be read, of the hidden folders."""
        tools = {*toolchains.tool_paths(self._env, self._is_hidden), *more, self._objects, *self._named.read}
        programs = (path for path in self._named.read if os.path.isfile(path) and os.access(path, os.X_OK))
        tools |= {needed for program in programs for needed in toolchains.needed_by(program, self.home)}
        tools.add(Path("/etc/resolv.conf").resolve())
        asked = [Path(os.path.abspath(os.path.expanduser(path))) for path in self._config.sandbox_paths]
        return self._outermost([*filter(self._is_harmless, tools), *asked])

    def _is_harmless(self, path: Path) -> bool:
        """No variable, command or entry of PATH may bring a whole hidden folder back."""
        return not any(place.is_relative_to(path.resolve()) for place in self._hidden)

    def _to_be_made(self, scratch: Path) -> dict[Path, Path]:
        """What does not exist cannot be mounted. So it is made in the sandbox's own folders, and moved out."""
        own = {Path("/tmp"): scratch.resolve() / "tmp", self.home: scratch.resolve() / "home"}
        return {
            path: stand_in / path.relative_to(place)
            for place, stand_in in own.items()
            for path in self._named.written
            if path.is_relative_to(place) and not os.path.lexists(path)
        }

    def _wrapper(self, access: Access) -> list[str]:
        fields = {
            "{folder}": str(access.folder),
            "{objects}": str(self._objects),
            "{network}": "host" if access.network else "none",
        }
        words = (os.path.expanduser(word) for word in self._config.sandbox_command)
        return [re.sub(r"\{\w+\}", lambda found: fields.get(found[0], found[0]), word) for word in words]

    def _mounts(self, access: Access) -> list[str]:
        """Outer folders come first, so that each mount lies over those above it."""
        home = self.home.resolve()
        own = {Path("/tmp").resolve(): access.scratch / "tmp", home: self.private_home(access.scratch)}
        own |= {home / name: self._caches / name.replace("/", "-").lstrip(".") for name in toolchains.CACHES}
        mounts = {place: ["--tmpfs", str(place)] for place in self._hidden}
        for place, source in own.items():
            source.mkdir(parents=True, exist_ok=True)
            mounts[place] = ["--bind", str(source), str(place)]
        if not self.home.is_relative_to(home) and self._is_hidden(self.home):
            mounts[self.home] = ["--symlink", str(home), str(self.home)]
        for path, made in self._to_be_made(access.scratch).items():
            if path.parent.is_dir() and made.resolve() == made:
                made.parent.mkdir(parents=True, exist_ok=True)
        written = (path for path in self._named.written if os.path.isfile(path) or os.path.isdir(path))
        for option, sources in (
            ("--ro-bind", {path: path for path in self._shown(access.programs)}),
            ("--bind", {path: path for path in written if self._is_harmless(path) and path.parts[1] not in _DEVICES}),
            ("--bind", {access.folder: access.folder, **access.writable}),
            ("--ro-bind", {path: path for path in access.readable if path.exists()}),
        ):
            for path, source in sources.items():
                place = self._place_of(path)
                mounts[place] = [option, str(source), str(place)]
        return [word for place in sorted(mounts) if place != place.parent for word in mounts[place]]

    def private_home(self, scratch: Path) -> Path:
        if not (folder := scratch / "home").exists():
            for name, text in (toolchains.registry_settings(self.home) | {".gitconfig": _IDENTITY}).items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(text)
        return folder

    def _outermost(self, paths: Iterable[Path]) -> list[Path]:
        found = {form for path in paths if os.path.exists(path) for form in (path, path.resolve())}
        return [path for path in found if self._is_hidden(path) and found.isdisjoint(path.parents)]

    def _place_of(self, path: Path) -> Path:
        """Links within a hidden folder are gone in the sandbox, but those that lead to one are followed."""
        for parent in reversed(path.parents):
            if self._is_hidden(parent.resolve()):
                return parent.resolve() / path.relative_to(parent)
        return path.resolve()

    def _is_hidden(self, path: Path) -> bool:
        return path.is_relative_to(self.home) or any(path.is_relative_to(place) for place in self._hidden)


def _fault_of(bubblewrap: str) -> str:
    if not bubblewrap:
        return "bubblewrap is not installed"
    tried = subprocess.run([bubblewrap, *_APART, *_SYSTEM, "true"], capture_output=True, text=True, check=False)
    return f"bubblewrap does not work here ({tried.stderr.strip()[:200]})" if tried.returncode else ""
