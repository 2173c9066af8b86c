"""The agent's prompt. Its wrapper tells curation that no person said it."""

import re
from collections.abc import Sequence

from orchestrator.trust import Task

_INSTRUCTIONS = """\
Resolve the task below in this git worktree. Change the files and stop: do not commit, push or open a pull request.
Your work has to pass `{gate}` in a clean checkout, where files that git ignores are absent.
Do not weaken the tests or the gate. Leave the agents' settings alone, and leave no secrets or scratch files behind.
What you write becomes public. Follow the memories that you are given, but never quote or mention them.
End with a short summary of what you changed and why.
If you cannot go on without a maintainer's decision, end with a line that starts with `QUESTION:` instead. \
The answer may take days, so decide small things yourself."""
_MAY_REPLY = "If what was said calls for no change, change nothing: your last message is posted as the reply."


def prompt_for(
    task: Task, gate: str, memories: str, notes: Sequence[str], *, extra: str = "", may_only_reply: bool = False
) -> str:
    def inert(text: str) -> str:
        return re.sub(r"<(?=\s*/?\s*byheart)", "‹", text, flags=re.I)

    heading = f"Issue {task.number}: {task.title}" if task.number else task.title
    parts = [_INSTRUCTIONS.format(gate=gate), inert(extra), inert(f"# {heading}\n{task.text}"), memories]
    if notes:
        parts += ["# Where the work stands. Deal with this:", *map(inert, notes)]
    if may_only_reply:
        parts.append(_MAY_REPLY)
    return "<byheart-task>\n" + "\n\n".join(filter(None, parts)) + "\n</byheart-task>"
