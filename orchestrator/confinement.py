"""What an agent in the sandbox gets of the user's home: its sign-in and its settings, and no earlier session."""

import os
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from orchestrator import toolchains
from orchestrator.sandbox import SECRET_VARIABLE, Access, Sandbox
from orchestrator.workers.worker import Worker

# What in an agent's folder would run, or be obeyed, in the user's next session.
_INSTRUCTING = re.compile(
    r"settings.*\.json|config\.toml|.*\.(md|sh|py|js)|\.env"
    r"|hooks(\.json)?|commands|agents|skills|plugins|extensions|rules|policies|prompts|local|bin|packages"
)
_TRANSCRIPT = re.compile(r".*\.jsonl?|\.project_root")
# The switch by which an agent is sent through a cloud, and where that cloud's sign-in is.
_CLOUDS = {"USE_BEDROCK": (".aws", "AWS_"), "USE_VERTEX": (".config/gcloud", "GOOGLE_")}


def signs_in_by_a_helper(folder: Path) -> bool:
    return bool(re.search("apiKeyHelper|awsAuthRefresh|awsCredentialExport", _settings_in(folder)))


class Confinement:
    def __init__(self, worker: Worker, sandbox: Sandbox, env: Mapping[str, str], scratch: Path) -> None:
        self._worker = worker
        self._sandbox = sandbox
        self._env = env
        self._scratch = scratch
        self._folder = worker.folder(env, sandbox.home)
        self._stand_ins = scratch / "agent"

    def access(self, worktree: Path, program: Path, arguments: Sequence[str]) -> Access:
        """The folder itself stays writable, since a sign-in that is renewed there must not be lost."""
        home, folder, settings = self._sandbox.home, self._folder, _settings_in(self._folder)
        folder.mkdir(parents=True, exist_ok=True)
        readable = [path for path in folder.iterdir() if _INSTRUCTING.fullmatch(path.name)]
        variables = [*self._worker.variables, *(n for n in self._env if SECRET_VARIABLE.search(n) and n in settings)]
        for switch, (name, prefix) in _CLOUDS.items():
            if switch in settings + " ".join(self._env):
                readable.append(home / name)
                variables.append(prefix)
        # A copy, since it names programs that the user's next session would start.
        state = home / f".{self._worker.program}.json"
        if state.exists() and not os.path.lexists(copy := self._sandbox.private_home(self._scratch) / state.name):
            shutil.copy(state, copy)
        hook = Path(sys.executable).with_name("byheart-hook")
        named = [Path(path) for word in arguments if (path := word.rpartition("=")[2]).startswith("/")]
        return Access(
            worktree,
            self._scratch,
            network=True,
            programs=[program, *toolchains.needed_by(program, home), *toolchains.needed_by(hook, home), *named],
            readable=readable,
            writable={folder: folder, **self._emptied(readable)},
            variables=tuple(variables),
        )

    def bring_out_transcripts(self) -> None:
        """To where curation, and the agent's own `resume`, look for them."""
        source = self._stand_ins / self._worker.transcripts
        for parent, _, files in os.walk(source):
            for path in (Path(parent, name) for name in files if _TRANSCRIPT.fullmatch(name)):
                target = self._folder / self._worker.transcripts / path.relative_to(source)
                with suppress(OSError):  # A lesson that is lost must not hold up the work.
                    if path.is_file() and not path.is_symlink() and not os.path.lexists(target):
                        target.parent.mkdir(parents=True, exist_ok=True)
                        shutil.copy(path, target)

    def _emptied(self, kept: Sequence[Path]) -> dict[Path, Path]:
        """Stand-ins for the folders within its own, which hold what earlier sessions said and did."""
        names = {path.name for path in self._folder.iterdir() if path.is_dir() and path not in kept}
        names = {name for name in names if not name.endswith(".lock")} | {self._worker.transcripts, "backups"}
        for name in names:
            (self._stand_ins / name).mkdir(parents=True, exist_ok=True)
        if (self._folder / "history.jsonl").exists():
            (self._stand_ins / "history.jsonl").touch()
            names.add("history.jsonl")
        return {self._folder / name: self._stand_ins / name for name in names}


def _settings_in(folder: Path) -> str:
    paths = (folder / name for name in ("settings.json", "config.toml"))
    return "\n".join(path.read_text(errors="replace") for path in paths if path.is_file())
