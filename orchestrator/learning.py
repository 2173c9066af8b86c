"""Memory for the agent, and its run and its reviews as turns to learn from."""

import re
from collections.abc import Sequence
from datetime import datetime

from curator.config import Config
from curator.index.indexes import Indexes
from curator.language import commands
from curator.language.text import digest, one_line, shorten
from curator.model import Speaker
from curator.model.requests import ContextRequest, Scope
from curator.model.turns import EDIT, SHELL, Turn
from curator.model.views import Context
from curator.recall.context import context
from curator.store.store import Store
from orchestrator.model import Comment
from orchestrator.trust import Task
from pipelines.readers.speech import LONGEST_ERROR, spoken, typed

# Whom a comment is addressed to is no part of what it says.
_ADDRESSED = re.compile(r"\A(?:@[\w/-]+[,:]?\s+)+")
_A_SLIP = re.compile(r"^(?:\w*Assertion|Syntax|Indentation|Name|Reference|Type|Attribute|Key|Index)\w*Error\b|^assert ")
_A_TEST = re.compile(r"(?:^|[/_.-])(?:tests?|specs?)[/_.]")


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


def gate_turns(
    gate: str,
    failure: str,
    edited: Sequence[str],
    reply: str,
    folder: str,
    at: datetime,
    *,
    task: str = "",
    tried: Sequence[str] = (),
) -> list[Turn]:
    """A gate that failed after a change to the files `tried`, and passed once `edited` were, as a transcript's turns.

    There are none for a slip in the agent's own new code, which is gone for good.
    """
    if not commands.error_line(failure):  # Then its last words are the best there is.
        failure = "\n".join(failure.strip().splitlines()[-4:])
    forgotten = [path for path in edited if path not in tried and not _A_TEST.search(path)]
    if _A_SLIP.search(commands.error_line(failure)) and not forgotten:
        return []
    where = f" in {shorten(', '.join(tried[:3]), 60)}" if tried else ""
    lead = f"It came up with “{shorten(one_line(task), 70)}”{where}." if task else ""
    steps = [(Speaker.ASSISTANT, spoken(lead), "", "", False)]
    steps += [(Speaker.TOOL, spoken(failure, LONGEST_ERROR), SHELL, gate, True)]
    steps += [(Speaker.TOOL, "", EDIT, path, False) for path in (forgotten or edited)[:8]]
    steps += [(Speaker.TOOL, "", SHELL, gate, False), (Speaker.ASSISTANT, spoken(reply), "", "", False)]
    return [
        Turn(digest(at, i), who, text, at, folder, "", tool, target, failed)
        for i, (who, text, tool, target, failed) in enumerate(steps)
    ]


def remark_turns(remark: Comment, folder: str) -> list[Turn]:
    """A maintainer's remark, as an answer to the edit that it was made on."""
    said = Turn(remark.id, Speaker.PERSON, _ADDRESSED.sub("", typed(remark.body)), remark.at, folder)
    if not remark.path:
        return [said]
    return [Turn(f"{remark.id}:file", Speaker.TOOL, "", remark.at, folder, "", EDIT, remark.path), said]
