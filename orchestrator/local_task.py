"""A task on the repository at hand, with no GitHub. All that the user's checkout gets is a new branch."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from msgspec.structs import asdict

from curator.config import Config
from curator.errors import BadUsage, ByheartError
from curator.index.indexes import Indexes
from curator.language.redaction import redact
from curator.language.text import digest, one_line, shorten, slugify, well_formed
from curator.repository import branch_at, find_repository
from curator.store.locks import Busy, locked
from curator.store.store import Store
from orchestrator import lessons, runs
from orchestrator.endings import Asked, Unfit, UsageLimit
from orchestrator.git import GitFailed, git, without_token
from orchestrator.github import Stopped
from orchestrator.local_workspace import LocalWorkspace
from orchestrator.preview import Preview, preview_of
from orchestrator.trust import Task
from orchestrator.work import Result, Round, Work
from orchestrator.worktree import Worktree

_DONE = "review"
_ASKED = "The agent has a question. Run it again with the answer added to the end of the task."


class Outcome(runs.RunRecord):
    """`branch` is empty unless the work passed. Otherwise `output` has the failure, and `kept` may name the work."""

    branch: str = ""
    base: str = ""
    gate: str = ""
    gate_changed: bool = False
    flags: tuple[str, ...] = ()
    output: str = ""
    kept: tuple[str, ...] = ()


class TaskWorkspace(LocalWorkspace):
    """For the repository around the current folder. A dry run passes a scratch `folder`."""

    def __init__(
        self, store: Store, indexes: Indexes, settings: Config, *, notify: Callable[[str], None], folder: Path | None
    ) -> None:
        if not (repository := find_repository(Path.cwd())):
            raise ByheartError("This folder is in no git repository.", "Run it in one, or give --repo and --issue.")
        self.checkout, env = repository.checkout, without_token("")
        try:
            git(self.checkout, env, "rev-parse", "--verify", "HEAD")
        except GitFailed:
            raise ByheartError("This repository has no commit yet.", "Commit your files first.") from None
        self.name = f"local/{slugify(self.checkout.name) or 'repository'}-{digest(self.checkout, length=6)}"
        self.stopping = threading.Event()
        self.topic = ""
        if folder is None:
            store.home.prepare()
        remotes = git(self.checkout, env, "remote").split()
        url = git(self.checkout, env, "remote", "get-url", "origin") if "origin" in remotes else str(repository.root)
        super().__init__(
            store,
            indexes,
            settings,
            notify=notify,
            folder=folder or runs.folder_of(store.home, self.name),
            title=self.checkout.name,
            origin=re.sub(r"^(https?://)[^/]*@", r"\1", url),
            remote=str(self.checkout),
            checkout=self.checkout,
        )
        self.base_branch = branch_at(str(self.checkout)) or "HEAD"
        if git(self.checkout, env, "--no-optional-locks", "status", "--porcelain"):
            self.tell("The work starts from your last commit. What you have not committed is not in it.")

    def worktree(self, number: int) -> Worktree:
        return Worktree(self.clone, self.bare, number, self.env, f"byheart/task-{number}-{self.topic}".rstrip("-"))

    def has_branch(self, number: int) -> bool:
        return bool(git(self.checkout, self.env, "for-each-ref", f"refs/heads/{self.worktree(number).branch}"))


def task_of(text: str) -> Task:
    if not (text := well_formed(text).strip()):
        raise BadUsage("The task is empty.", 'Say what should be done: --task "Add a --verbose flag".')
    title = shorten(one_line(text.partition("\n")[0]), 100)
    return Task(0, title, "" if title == text else text)


def preview_task(workspace: TaskWorkspace, task: Task) -> Preview:
    tree = workspace.worktree(_number_for(workspace, task))
    return preview_of(workspace, task, tree, runs.folder_of(workspace.store.home, workspace.name))


def run_task(workspace: TaskWorkspace, task: Task, retries: int) -> Outcome:
    """The same task, given again before it has passed, goes on from the work so far. Raises UsageLimit."""
    store = workspace.store
    with _claimed(workspace, task) as number:
        record = runs.load(store.home, workspace.name, number, store.clock())
        record.title = redact(task.title)
        notes = (
            [f"You stopped to ask, and any answer ends the task:\n{record.summary}"] if record.reason == _ASKED else []
        )

        def report(state: str, reason: str = "") -> None:
            runs.report(store.home, record, store.clock(), state=state, reason=reason)
            if state in ("agent", "gate"):
                workspace.notify(f"{state} (attempt {record.attempts})")

        work, tree = Work(workspace, record, report, workspace.stopping), workspace.worktree(number)
        workspace.notify("Checking the base. `byheart agent-status --follow` shows the log.")
        report("starting")
        result, output = None, ""
        try:
            result = work.do(Round(task, notes), retries)
            _deliver(workspace, tree.branch, result, record)
            ending = (_DONE, f"It is on the branch {tree.branch}.")
        except Unfit as unfit:
            ending, output = ("parked", unfit.reason), unfit.log
        except Asked as asked:
            ending, output = ("parked", _ASKED), asked.question
        except Stopped:
            ending = ("stopped", "")
        except (UsageLimit, ByheartError, OSError) as error:
            report("waiting" if isinstance(error, UsageLimit) else "failed", "")
            raise
        finally:
            work.clear()
        if ending[0] != "stopped":
            record.end_round()
        report(*ending)
        outcome = Outcome(**asdict(record), output=output)
        if result and record.state == _DONE:
            outcome.branch, outcome.base, outcome.gate = tree.branch, workspace.base_branch, result.gate
            outcome.flags, outcome.gate_changed = tuple(result.flags), result.gate_changed
        elif tree.has_kept_work():
            outcome.kept = (str(workspace.bare.folder), tree.kept_ref)
        return outcome


def _deliver(workspace: TaskWorkspace, branch: str, result: Result, record: runs.RunRecord) -> None:
    ref = f"refs/heads/{branch}"
    lease = f"--force-with-lease={ref}:{result.built_on}"
    workspace.bare.git("push", "-q", lease, "--", workspace.bare.url, f"{result.head}:{ref}")
    lessons.note_run(workspace.store, url=branch, sessions=record.sessions, turns=result.lessons)


@contextmanager
def _claimed(workspace: TaskWorkspace, task: Task) -> Iterator[int]:
    with ExitStack() as stack:
        with locked(workspace.folder / "tasks.lock", -1):
            number = _number_for(workspace, task)
            lock = runs.lock_of(workspace.store.home, workspace.name, number)
            try:
                stack.enter_context(locked(lock, 1))
            except Busy:
                raise ByheartError("This task is being worked on already.", "See `byheart agent-status`.") from None
            lock.with_suffix(".task").write_text(f"{digest(_words(task))} {len(_words(task))}")
        yield number


def _number_for(workspace: TaskWorkspace, task: Task) -> int:
    """That of an unfinished run of the same task, perhaps with an answer added, or else a new one."""
    home, now = workspace.store.home, workspace.store.clock()
    workspace.topic = "-".join(re.findall(r"[a-z0-9]+", redact(task.title).lower())[:5])[:40].rstrip("-")

    words = _words(task)

    def note_of(number: int) -> Path:
        return runs.lock_of(home, workspace.name, number).with_suffix(".task")

    def goes_on(number: int) -> bool:
        earlier, _, length = note_of(number).read_text().partition(" ")
        record, end = runs.load(home, workspace.name, number, now), int(length or 0)
        is_answered = record.reason == _ASKED and earlier == digest(words[:end]) and not words[end : end + 1].isalnum()
        return record.state != _DONE and (earlier == digest(words) or is_answered)

    return next(n for n in count(1) if (not note_of(n).exists() or goes_on(n)) and not workspace.has_branch(n))


def _words(task: Task) -> str:
    return one_line(task.text or task.title).rstrip(".!")
