"""What runs and reviews have to teach. It is noted on disk at once, and learned in the background."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from curator.config import Config
from curator.errors import ByheartError, as_byheart_error
from curator.files import write_atomically
from curator.home import Home
from curator.index.indexes import Indexes
from curator.judge.remarks import ORCHESTRATOR
from curator.language.text import digest, plural
from curator.log import Log
from curator.model import Source
from curator.model.turns import Turn
from curator.store.codec import Codec, Corrupt
from curator.store.locks import Busy
from curator.store.store import Store
from orchestrator import trust
from orchestrator.learning import remark_turns
from orchestrator.model import PullRequest
from orchestrator.workspace import Workspace
from pipelines.curate.curate import curate, curate_turns
from pipelines.curate.report import Options
from pipelines.readers.discovery import discover

_LOOK_SECONDS = 0.5
# A wait that is not worth a word.
_QUIET_SECONDS = 5
_FIRST_RETRY, _LONGEST_RETRY = 30, 3600


class Lesson(Struct, frozen=True):
    """`sessions` name an agent's transcripts. `origin` is what the receipts will point to."""

    source: Source
    origin: str
    turns: tuple[Turn, ...] = ()
    sessions: tuple[str, ...] = ()


def note(
    workspace: Workspace,
    *,
    url: str,
    sessions: Sequence[str] = (),
    turns: Sequence[Turn] = (),
    pull: PullRequest | None = None,
) -> None:
    """A run, and what maintainers have said on its pull request. It neither waits nor fails, and a repeat is free."""
    note_run(workspace.store, url=url, sessions=sessions, turns=turns)
    if pull:
        with suppress(ByheartError, OSError):  # The loop's next tick reads the pull request again.
            note_reviews(workspace, pull)


def note_run(store: Store, *, url: str, sessions: Sequence[str], turns: Sequence[Turn]) -> None:
    if sessions or turns:
        try:
            _keep(store, Lesson(Source(ORCHESTRATOR, url), url, tuple(turns), tuple(sessions)))
        except (ByheartError, OSError):  # A full disk must not hold up the pull request.
            Log(store.home).fault("a run's lesson could not be kept")


def note_reviews(workspace: Workspace, pull: PullRequest) -> None:
    for remark in trust.remarks(pull, workspace.github.can_write):
        turns = tuple(remark_turns(remark, str(workspace.clone)))
        _keep(workspace.store, Lesson(Source("github", pull.url), remark.url or pull.url, turns))


def _keep(store: Store, lesson: Lesson) -> None:
    name = digest(lesson.origin, *lesson.sessions, *((turn.id, turn.text) for turn in lesson.turns))
    path = _folder(store.home) / "waiting" / name
    if not path.exists() and not _receipt(path).exists():
        write_atomically(path, store.folder.codec(store.folder.sealing()).pack(lesson))


def _folder(home: Home) -> Path:
    return home.root / "orchestrator" / ".lessons"  # No owner's name begins with a dot.


def _receipt(path: Path) -> Path:
    return path.parent.with_name("learned") / path.name


def _waiting(home: Home) -> list[Path]:
    """Oldest first."""
    found = {}
    for path in _folder(home).glob("waiting/[!.]*"):
        with suppress(FileNotFoundError):  # Another process has just learned it.
            found[path] = path.stat().st_mtime_ns
    return sorted(found, key=found.__getitem__)


class Learner:
    """Works through the waiting lessons. One that cannot be learned now stays, for this process or a later one."""

    def __init__(self, store: Store, indexes: Indexes, config: Config, notify: Callable[[str], None]) -> None:
        self._store = store
        self._indexes = indexes
        self._config = config
        self._notify = notify
        self._retries: dict[Path, tuple[float, float]] = {}
        self._wake = threading.Event()
        self._closed = False
        self._passes = 0
        self._pass_began = time.monotonic()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def catch_up(self, seconds: float, stop: threading.Event, notice: str) -> None:
        """Wait until all that is noted has been tried, but not once the learner has been at it for that long."""
        wanted = self._passes + 2  # The pass under way may have begun before the last lesson was noted.
        began = time.monotonic()
        while self._passes < wanted and time.monotonic() - self._pass_began < seconds and not stop.is_set():
            if notice and time.monotonic() - began > _QUIET_SECONDS:
                self._notify(notice)
                notice = ""
            self._wake.set()
            stop.wait(0.01)

    def close(self) -> None:
        """A lesson that takes longer is cut off with the process, and waits for the next one."""
        self._closed = True
        self._wake.set()
        self._thread.join(_QUIET_SECONDS)

    def _work(self) -> None:
        while not self._closed:
            self._pass_began = time.monotonic()
            with suppress(Busy):  # Another curate run has the store. The next pass looks again.
                for path in _waiting(self._store.home):
                    if not self._closed and self._retries.get(path, (0, 0))[0] <= time.monotonic():
                        self._try(path)
            self._pass_began = time.monotonic()
            self._passes += 1
            self._wake.wait(_LOOK_SECONDS)
            self._wake.clear()

    def _try(self, path: Path) -> None:
        try:
            if lesson := self._read(path):
                self._learn(lesson)
                write_atomically(_receipt(path), b"", durable=False)
            path.unlink(missing_ok=True)
        except Busy:
            raise
        except Exception as error:  # Whatever is wrong with one lesson, the others are still learned.
            Log(self._store.home).fault("a lesson could not be learned")
            if not self._retries:
                self._notify(f"Learning is put off, and nothing is lost: {as_byheart_error(error).cause}")
            wait = min(_LONGEST_RETRY, 2 * self._retries[path][1]) if path in self._retries else _FIRST_RETRY
            self._retries[path] = (time.monotonic() + wait, wait)
        else:
            self._retries.pop(path, None)

    def _read(self, path: Path) -> Lesson | None:
        folder = self._store.folder
        for codec in (folder.codec(folder.sealing()), Codec()):  # The store may have been encrypted since.
            with suppress(Corrupt, FileNotFoundError):
                return codec.unpack(path.read_bytes(), Lesson)
        return None

    def _learn(self, lesson: Lesson) -> None:
        parts, options = (self._store, self._indexes, self._config), Options(origin=lesson.origin, patience=0)
        reports = []
        if lesson.turns:
            reports.append(curate_turns(*parts, turns=lesson.turns, source=lesson.source, options=options))
        if sessions := [session for session in lesson.sessions if session]:
            # Gemini CLI names a file after the first eight characters of its session.
            own = [t for t in discover() if any(s in t.path or f"-{s[:8]}.json" in t.path for s in sessions)]
            reports.append(curate(*parts, transcripts=own, options=options))
        for report in reports:
            for memory in report.memories:
                self._notify(f"Learned [{memory.id[:8]}] from {lesson.origin}")
        if errors := [error for report in reports for error in report.errors]:
            raise ByheartError(errors[0], "It is tried again.")


@contextmanager
def learning(
    store: Store, indexes: Indexes, config: Config, notify: Callable[[str], None], stopping: threading.Event
) -> Iterator[Learner]:
    """Lessons are learned while the block runs. Its end waits for the judge, but never for another curate run."""
    learner = Learner(store, indexes, config, notify)
    try:
        yield learner
        learner.catch_up(config.judge.timeout_seconds, stopping, "Still learning. Ctrl-C leaves it to the next run.")
    finally:
        learner.close()
    if left := _waiting(store.home):
        notify(f"{plural(len(left), 'lesson')} will be learned by the next run.")
