"""Memory for the agent, and its run and its reviews as turns to learn from."""

from collections.abc import Sequence
from datetime import datetime

from curator.config import Config
from curator.index.indexes import Indexes
from curator.language.text import digest
from curator.model import Speaker
from curator.model.requests import ContextRequest, Scope
from curator.model.turns import EDIT, SHELL, Turn
from curator.model.views import Context
from curator.recall.context import context
from curator.store.store import Store
from orchestrator.model import Comment
from orchestrator.trust import Task
from pipelines.readers.speech import LONGEST_ERROR, spoken, typed


def memories_for(store: Store, indexes: Indexes, config: Config, *, folder: str, task: Task) -> Context:
    """The rules and the essentials, then what bears on the issue."""
    budget = config.context.budget + config.context.prompt_budget
    scope = Scope(folder, reader=config.orchestrator.agent)
    return context(
        store,
        indexes,
        config,
        request=ContextRequest(scope, f"{task.title}\n{task.text}", budget, layered=True),
    )


def gate_turns(gate: str, failure: str, edited: Sequence[str], reply: str, folder: str, at: datetime) -> list[Turn]:
    """A gate that failed and then passed, as the turns that it would have been in a transcript."""
    steps = [(Speaker.TOOL, spoken(failure, LONGEST_ERROR), SHELL, gate, True)]
    steps += [(Speaker.TOOL, "", EDIT, path, False) for path in edited[:8]]
    steps += [(Speaker.TOOL, "", SHELL, gate, False), (Speaker.ASSISTANT, spoken(reply), "", "", False)]
    return [
        Turn(digest(at, i), who, text, at, folder, "", tool, target, failed)
        for i, (who, text, tool, target, failed) in enumerate(steps)
    ]


def remark_turns(remark: Comment, folder: str) -> list[Turn]:
    """A maintainer's remark, as an answer to the edit that it was made on."""
    said = Turn(remark.id, Speaker.PERSON, typed(remark.body), remark.at, folder)
    if not remark.path:
        return [said]
    return [Turn(f"{remark.id}:file", Speaker.TOOL, "", remark.at, folder, "", EDIT, remark.path), said]
