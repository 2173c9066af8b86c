"""The agent's prompt. Its wrapper tells curation that no person said it."""

import re
from collections.abc import Sequence

from orchestrator.trust import Task

_INSTRUCTIONS = """\
Resolve the issue below in this git worktree. Nobody is there to answer questions.
Change the files and stop: do not commit, push or open a pull request. Leave the agents' settings alone.
Your work has to pass `{gate}`. End with a short summary of what you changed and why."""


def prompt_for(task: Task, gate: str, memories: str, notes: Sequence[str]) -> str:
    def inert(text: str) -> str:
        return re.sub(r"<(?=\s*/?\s*byheart)", "‹", text, flags=re.I)

    parts = [_INSTRUCTIONS.format(gate=gate), inert(f"# Issue {task.number}: {task.title}\n{task.text}"), memories]
    if notes:
        parts += ["# Earlier work is in the worktree. Deal with this:", *map(inert, notes)]
    return "<byheart-task>\n" + "\n\n".join(filter(None, parts)) + "\n</byheart-task>"
