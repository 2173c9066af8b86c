"""Memory for the agent, and lessons from its run and from reviews."""

from collections.abc import Sequence
from datetime import datetime

from curator.curator import Curator
from curator.model import Source, Speaker
from curator.recall.context import context
from curator.requests import ContextRequest, Scope
from curator.text import digest
from curator.turns import EDIT, SHELL, Turn
from curator.views import Context
from orchestrator.model import Comment
from orchestrator.trust import Task
from pipelines.curate.curate import curate, curate_turns
from pipelines.curate.report import Options
from pipelines.readers.discovery import discover
from pipelines.readers.speech import LONGEST_ERROR, spoken, typed


def memories_for(curator: Curator, folder: str, task: Task) -> Context:
    """The rules and the essentials, then what bears on the issue."""
    budget = curator.config.context.budget + curator.config.context.prompt_budget
    return context(curator, ContextRequest(Scope(folder), f"{task.title}\n{task.text}", budget, layered=True))


def gate_turns(gate: str, failure: str, edited: Sequence[str], reply: str, folder: str, at: datetime) -> list[Turn]:
    """A gate that failed and then passed, as the turns that it would have been in a transcript."""
    steps = [(Speaker.TOOL, spoken(failure, LONGEST_ERROR), SHELL, gate, True)]
    steps += [(Speaker.TOOL, "", EDIT, path, False) for path in edited[:8]]
    steps += [(Speaker.TOOL, "", SHELL, gate, False), (Speaker.ASSISTANT, spoken(reply), "", "", False)]
    return [
        Turn(digest(at, i), who, text, at, folder, "", tool, target, failed)
        for i, (who, text, tool, target, failed) in enumerate(steps)
    ]


def learn_from_run(curator: Curator, sessions: Sequence[str], turns: Sequence[Turn], url: str) -> None:
    # Gemini CLI names a file after the first eight characters of its session.
    own = [t for t in discover() if any(s in t.path or f"-{s[:8]}.json" in t.path for s in sessions if s)]
    curate(curator, own, Options(origin=url))
    if turns:
        curate_turns(curator, turns, Source("orchestrator", url), Options(origin=url))


def learn_from_remark(curator: Curator, remark: Comment, folder: str, url: str) -> bool:
    """Says whether it was judged."""
    turns = [Turn(f"{remark.id}:file", Speaker.TOOL, "", remark.at, folder, "", EDIT, remark.path)] * bool(remark.path)
    turns.append(Turn(remark.id, Speaker.PERSON, typed(remark.body), remark.at, folder))
    return not curate_turns(curator, turns, Source("github", url), Options(origin=remark.url or url)).errors
