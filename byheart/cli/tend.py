"""status and usage."""

from collections.abc import Iterator

import click
from msgspec.structs import asdict

from byheart.cli import options
from byheart.cli.command import Command
from byheart.cli.output import dim, fields, line, show, styled
from byheart.setup.broken_hooks import BrokenHooks, broken_hooks
from curator.clock import ago, now
from curator.language.text import one_line, plural, shorten
from curator.lifecycle import review
from curator.recall.effect import Effect, effect
from curator.recall.scope import Visibility
from curator.store.store import Store
from curator.store.usage import Spend, Usage, usage
from pipelines.status import Overview, overview, profile

_REPEATS_SHOWN = 5
_REJUDGE = "It kept {}. `byheart curate --auto --rejudge` shows what today's judge would keep."


@click.command("status", cls=Command)
@click.option("--profile", "of_user", is_flag=True, help="Sum up your preferences instead.")
def status_command(of_user: bool) -> None:
    """Show what is stored, what agents were given, what you still had to repeat, and what is pending or failing."""
    if of_user:
        found = profile(options.open_store())
        rows = [line(dim(f"{m.project or 'everywhere'}:"), one_line(m.text), gap=" ") for m in found]
        show({"preferences": found}, lambda _: rows or ["No preferences are known yet."])
    else:
        parts = options.open_parts()
        status, broken = overview(parts.store, parts.config), broken_hooks()
        given = effect(parts.store)
        show(
            asdict(status) | {"broken_hooks": broken, "given": given},
            lambda _: [*_status_lines(status, given), *_repeat_lines(parts.store, given), *_broken_lines(broken)],
        )
        options.hint_at_a_move(parts.store, options.here(None, False))


def _status_lines(status: Overview, given: Effect) -> Iterator[str]:
    def counts(of: dict[str, int]) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in of.items() if count)

    waiting = (
        f"{plural(status.pending, 'transcript')}, {status.pending_bytes / 1e6:,.1f} MB. Run `byheart curate --auto`."
    )
    set_aside = [f"{failure.path} at byte {failure.offset:,}: {failure.cause}" for failure in status.set_aside]
    retry = ["Try one again with `byheart curate --reset-watermark --file PATH`."] if set_aside else []
    yield from fields(
        ("home", status.home),
        ("memories", counts(status.memories) or "none yet"),
        ("categories", counts(status.categories)),
        (
            "health",
            counts({name.replace("_", " "): n for name, n in asdict(status.health).items()}) or "good",
        ),
        ("given", _given(given)),
        (
            "said again",
            (f"{len(given.repeated) or 'none'} of those, as far as the judge noticed") if given.memories else None,
        ),
        ("encrypted", "yes" if status.encrypted else None),
        ("projects", status.projects),
        ("judge", status.judge),
        (
            "today",
            _against_cap(status.today, status.daily_usd, status.daily_calls) if status.judge_is_paid else None,
        ),
        ("last success", ago(status.last_success, now()) if status.last_success else "never"),
        ("captured", ", ".join(f"{agent} {ago(at, now())}" for agent, at in status.captured.items())),
        ("pending", waiting if status.pending else "nothing"),
        ("cap", status.capped and styled(status.capped, fg="yellow")),
        ("last error", status.last_error and styled(status.last_error, fg="red")),
        ("older judge", _REJUDGE.format(plural(older, "memory")) if (older := status.worth_rejudging) else None),
        ("set aside", "\n".join(set_aside + retry)),
    )


def _given(given: Effect) -> str:
    if not given.sessions:
        return f"nothing in {given.days} days. `byheart doctor` checks that an agent is connected."
    return (
        f"{plural(given.memories, 'memory')} to {plural(given.sessions, 'session')} in {given.days} days, "
        f"at about {given.tokens // given.sessions:,} tokens a session"
    )


def _repeat_lines(store: Store, given: Effect) -> Iterator[str]:
    if not given.repeated:
        return
    waiting = review.queue(store.home, store.read(), Visibility(None, everything=True))
    offered = {item.id for item in waiting if item.kind == "rule"}
    shown = given.repeated[:_REPEATS_SHOWN]
    yield ""
    yield styled("You had to say these again after your agent was given them:", bold=True)
    for repeat in shown:
        notes = plural(repeat.sessions, "session") + (", a rule already" if repeat.memory.rule else "")
        yield line(f"  {repeat.memory.id[:8]}", shorten(one_line(repeat.memory.text), 120), dim(notes))
    if ids := [repeat.memory.id[:8] for repeat in shown if repeat.memory.id in offered]:
        yield f"A rule comes first in every brief: `byheart review accept --kind rule {' '.join(ids)}`"


def _broken_lines(broken: list[BrokenHooks]) -> Iterator[str]:
    for missing in dict.fromkeys(hooks.missing for hooks in broken):
        agents = ", ".join(hooks.agent for hooks in broken if hooks.missing == missing)
        yield styled(f"The hooks of {agents} cannot start: {missing} has gone. Run `byheart setup --apply`.", fg="red")


@click.command("usage", cls=Command)
@click.option("--days", type=click.IntRange(1, 36500), default=30, show_default=True)
def usage_command(days: int) -> None:
    """Show model calls, tokens and cost, by day and model."""
    parts = options.open_parts()
    show(usage(parts.store.read(), parts.config.judge, parts.store.clock(), days), _usage_lines)


def _usage_lines(used: Usage) -> Iterator[str]:
    if used.days:
        yield dim(f"{'day':<12}{'model':<24}{'calls':>6}{'tokens in':>12}{'out':>9}{'cost':>10}")
    for row in used.days:
        yield (
            f"{row.day!s:<12}{row.model:<24}{row.calls:>6}{row.input_tokens:>12,}{row.output_tokens:>9,}{f'${row.cost_usd:.4f}':>10}"
        )
    yield (
        f"Today (UTC): {_against_cap(used.today, used.daily_usd, used.daily_calls)}. In all: "
        f"${used.total.cost_usd:.4f}."
    )


def _against_cap(today: Spend, usd: float, calls: int) -> str:
    return f"${today.cost_usd:.4f} of ${usd:.2f}, {today.calls} of {calls} calls"
