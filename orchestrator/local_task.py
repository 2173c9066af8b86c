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
        record = Outcome(**asdict(runs.load(store.home, workspace.name, number, store.clock())))
        record.title = redact(task.title)

        def report(state: str, reason: str = "") -> None:
            record.state, record.reason, record.updated_at = state, redact(reason), store.clock()
            runs.save(
                store.home, runs.RunRecord(**{key: getattr(record, key) for key in runs.RunRecord.__struct_fields__})
            )
            if state in ("agent", "gate"):
                workspace.notify(f"{state} (attempt {record.attempts})")

        work, tree = Work(workspace, record, report, workspace.stopping), workspace.worktree(number)
        workspace.notify("Checking the base. `byheart agent-status --follow` shows the log.")
        report("starting")
        try:
            result = work.do(Round(task), retries)
            _deliver(workspace, tree.branch, result, record)
            ending = (_DONE, f"It is on the branch {tree.branch}.")
        except Unfit as unfit:
            ending, record.output = ("parked", unfit.reason), unfit.log
        except Asked as asked:
            ending, record.output = ("parked", "The agent has a question. Add the answer to the task."), asked.question
        except Stopped:
            ending = ("stopped", "")
        except (UsageLimit, ByheartError, OSError) as error:
            report("waiting" if isinstance(error, UsageLimit) else "failed", "")
            raise
        finally:
            work.clear()
        if ending[0] != "stopped":
            record.round_attempts, record.round_cost_usd, record.awaits_gate, record.sessions = 0, 0, False, []
        if not record.branch and tree.has_kept_work():
            record.kept = (str(workspace.bare.folder), tree.kept_ref)
        report(*ending)
        return record


def _deliver(workspace: TaskWorkspace, branch: str, result: Result, record: Outcome) -> None:
    ref = f"refs/heads/{branch}"
    lease = f"--force-with-lease={ref}:{result.built_on}"
    workspace.bare.git("push", "-q", lease, "--", workspace.bare.url, f"{result.head}:{ref}")
    record.branch, record.base, record.gate = branch, workspace.base_branch, result.gate
    record.flags, record.gate_changed = tuple(result.flags), result.gate_changed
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
            lock.with_suffix(".task").write_text(digest(task.title, task.text))
        yield number


def _number_for(workspace: TaskWorkspace, task: Task) -> int:
    """That of an unfinished run of the same task, or else a new one."""
    home, now = workspace.store.home, workspace.store.clock()
    workspace.topic = "-".join(re.findall(r"[a-z0-9]+", redact(task.title).lower())[:5])[:40].rstrip("-")

    def is_free(number: int) -> bool:
        note = runs.lock_of(home, workspace.name, number).with_suffix(".task")
        is_the_same = note.exists() and note.read_text() == digest(task.title, task.text)
        is_unfinished = is_the_same and runs.load(home, workspace.name, number, now).state != _DONE
        return (is_unfinished or not note.exists()) and not workspace.has_branch(number)

    return next(filter(is_free, count(1)))
