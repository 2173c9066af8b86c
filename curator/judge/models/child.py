"""An agent's CLI, run as a child in a scratch folder."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from curator.errors import JudgeUnavailable
from curator.judge.models.model import Transient


class Output(Struct, frozen=True):
    stdout: str
    stderr: str

    @property
    def last_words(self) -> str:
        """Warnings come first, and the reason for giving up last."""
        return (self.stderr.strip() or self.stdout.strip())[-300:]


class Child:
    def __init__(self, judge: str, command: str, timeout: int) -> None:
        found = shutil.which(os.path.expanduser(command))
        if not found:
            raise JudgeUnavailable(
                f"The command {command!r} was not found.", f"Install it, or set judge.{judge}_command."
            )
        self._judge = judge
        self._command = os.path.abspath(found)
        self._timeout = timeout

    def run(self, arguments: Sequence[str], folder: Path, *, variables: Mapping[str, str | None], stdin: str) -> Output:
        """A variable that is None is taken away. Nothing that the child started outlives the call."""
        merged = {**os.environ, **variables, "BYHEART_OFF": "1", "BYHEART_KEY": None}
        with subprocess.Popen(
            [self._command, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=folder,
            env={name: value for name, value in merged.items() if value is not None},
            start_new_session=True,
        ) as process:
            try:
                stdout, stderr = process.communicate(stdin.encode(errors="replace"), self._timeout)
            except subprocess.TimeoutExpired:
                raise Transient(f"{self._judge} gave no answer in {self._timeout} s", maybe_billed=True) from None
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
        return Output(stdout.decode(errors="replace"), stderr.decode(errors="replace"))


@contextmanager
def scratch() -> Iterator[tuple[Path, Path]]:
    """A private home for the CLI, and an empty folder inside it to work in. Both are deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="byheart-", ignore_cleanup_errors=True) as name:
        home = Path(name).resolve()
        (home / "work").mkdir()
        yield home, home / "work"


def link_login(theirs: Path, ours: Path, names: Sequence[str]) -> None:
    """Links and not copies, so that a token which the CLI refreshes reaches the user's own file."""
    for name in names:
        if (theirs / name).exists():
            (ours / name).symlink_to((theirs / name).resolve())


def inert(prompt: str, sign: str) -> str:
    """For a CLI that reads a file wherever it sees this sign.

    The sign becomes its JSON escape, so a quote that copies it into the answer decodes back. The line that says so
    also keeps a leading slash from being read as a command.
    """
    escape = f"\\u{ord(sign):04x}"
    return f"({escape} below is a JSON escape for one character.)\n{prompt.replace(sign, escape)}"
