"""What agent-run prints of a plan, and of a task that it has run."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from byheart.cli.output import fields
from curator.language.text import head_and_tail, plural

if TYPE_CHECKING:
    from orchestrator.local_task import Outcome
    from orchestrator.preview import Preview


def preview_lines(plan: "Preview") -> Iterator[str]:
    yield from fields(
        ("branch", f"{plan.branch}, from {plan.base}"),
        ("worktree", plan.worktree),
        ("set-up", plan.setup),
        ("gate", plan.gate),
        ("sandbox", plan.sandbox),
        ("note", "\n".join(plan.notices)),
        ("agent", shlex.join(plan.command)),
    )
    yield from ("", plan.prompt)


def task_lines(outcome: "Outcome") -> Iterator[str]:
    effort = f"{plural(outcome.attempts, 'attempt')}, ${outcome.cost_usd:.2f}"
    if outcome.branch:
        yield from (outcome.summary, "")
        yield from fields(
            ("branch", outcome.branch),
            ("gate", f"{outcome.gate} passed" + (", but the branch changes it" if outcome.gate_changed else "")),
            ("check", "\n".join(outcome.flags)),
            ("took", effort),
            ("see it", shlex.join(["git", "diff", f"{outcome.base}...{outcome.branch}"])),
        )
        return
    yield from filter(None, (head_and_tail(outcome.output.strip(), 3000), outcome.reason or "It was stopped."))
    yield f"No branch was made ({effort}). The log is {outcome.log}"
    if outcome.kept:
        yield "The same command goes on from the work so far. To see that work:"
        yield f"  {shlex.join(['git', 'fetch', *outcome.kept])} && git diff FETCH_HEAD~ FETCH_HEAD"
