"""status and usage."""

from collections.abc import Iterator

import click

from byheart.cli import options
from byheart.cli.command import Command
from byheart.cli.output import dim, fields, show, styled
from curator.clock import ago, now
from curator.text import plural
from curator.usage import Spend, Usage, usage
from pipelines.status import Overview, overview


@click.command("status", cls=Command)
def status_command() -> None:
    """Show what is stored, when curation last worked, and what is pending or failing."""
    show(overview(options.open_curator()), _status_lines)


def _status_lines(status: Overview) -> Iterator[str]:
    def counts(of: dict[str, int]) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in of.items() if count)

    waiting = (
        f"{plural(status.pending, 'transcript')}, {status.pending_bytes / 1e6:,.1f} MB. Run `byheart curate --auto`."
    )
    set_aside = [f"{setback.path} at byte {setback.offset:,}: {setback.cause}" for setback in status.set_aside]
    retry = ["Try one again with `byheart curate --reset-watermark --file PATH`."] * bool(set_aside)
    yield from fields(
        ("home", status.home),
        ("memories", counts(status.memories) or "none yet"),
        ("categories", counts(status.categories)),
        ("projects", status.projects),
        ("judge", status.judge),
        (
            "today",
            _against_cap(status.today, status.daily_usd, status.daily_calls) if status.judge != "local" else None,
        ),
        ("last success", ago(status.last_success, now()) if status.last_success else "never"),
        ("captured", ", ".join(f"{agent} {ago(at, now())}" for agent, at in status.captured.items())),
        ("pending", waiting if status.pending else "nothing"),
        ("cap", status.capped and styled(status.capped, fg="yellow")),
        ("last error", status.last_error and styled(status.last_error, fg="red")),
        ("set aside", "\n".join(set_aside + retry)),
    )


@click.command("usage", cls=Command)
@click.option("--days", type=click.IntRange(1, 36500), default=30, show_default=True)
def usage_command(days: int) -> None:
    """Show model calls, tokens and cost, by day and model."""
    curator = options.open_curator()
    show(usage(curator.store.read(), curator.config.judge, curator.clock(), days), _usage_lines)


def _usage_lines(used: Usage) -> Iterator[str]:
    if used.days:
        yield dim(f"{'day':<12}{'model':<24}{'calls':>6}{'tokens in':>12}{'out':>9}{'cost':>10}")
    for row in used.days:
        yield f"{row.day!s:<12}{row.model:<24}{row.calls:>6}{row.input_tokens:>12,}{row.output_tokens:>9,}{f'${row.cost_usd:.4f}':>10}"
    yield f"Today (UTC): {_against_cap(used.today, used.daily_usd, used.daily_calls)}. In all: ${used.total.cost_usd:.4f}."


def _against_cap(today: Spend, usd: float, calls: int) -> str:
    return f"${today.cost_usd:.4f} of ${usd:.2f}, {today.calls} of {calls} calls"
