"""The command line. A command's module is imported only when that command runs."""

import gc
import os
import sys
from importlib import import_module
from typing import Any

import click

from byheart import __version__
from byheart.cli.command import SHARED_OPTIONS
from curator.errors import as_byheart_error

# Section, then for each command its module and its line in the help.
COMMANDS: dict[str, dict[str, tuple[str, str]]] = {
    "Learn": {
        "curate": ("learn", "Read agents' transcripts and keep what is worth knowing."),
        "save": ("learn", "Remember something now."),
        "extract": ("learn", "Show the memories in a text on standard input."),
        "ingest": ("archive", "Add documents to the archive."),
        "import": ("keep", "Bring in another tool's memories."),
    },
    "Recall": {
        "search": ("recall", "Search by words and by meaning."),
        "context": ("recall", "Show exactly what an agent would be given."),
        "list": ("inspect", "List memories."),
        "get": ("inspect", "Show one memory in full."),
        "why": ("inspect", "Show the quote behind a memory, and its history."),
        "timeline": ("recall", "Show what happened around a memory or a date."),
    },
    "Correct": {
        "edit": ("correct", "Change a memory."),
        "forget": ("forget", "Forget memories, or erase them for good."),
        "pin": ("correct", "Keep a memory safe from automatic changes."),
        "unpin": ("correct", "Release a pinned memory."),
        "log": ("runs", "List the runs that changed something."),
        "undo": ("runs", "Revert a run."),
        "review": ("review", "Settle candidates, conflicts and stale memories."),
        "supersede": ("correct", "Replace one memory with another."),
        "relate": ("correct", "Link two memories."),
    },
    "Organise": {
        "project": ("project", "Register and inspect projects."),
        "group": ("organise", "Join projects that share memories."),
        "rule": ("organise", "Set standing instructions."),
        "fact": ("organise", "Record facts that change over time."),
        "session": ("sessions", "Track sessions, and see where the last one stopped."),
        "handoff": ("sessions", "Read and write the note for the next session."),
    },
    "Tend": {
        "status": ("tend", "Show what is stored, given and failing."),
        "doctor": ("connect", "Check the whole chain, and name each fix."),
        "consolidate": ("review", "Run evolve if it is due."),
        "evolve": ("review", "Merge, supersede and forget memories."),
        "index": ("archive", "Make the missing vectors now."),
        "eval": ("archive", "Check the store's hygiene, or its recall."),
        "usage": ("tend", "Show model calls and their cost."),
        "config": ("config", "Show or change settings."),
    },
    "Keep": {
        "export": ("keep", "Write JSON, Markdown or a block in AGENTS.md."),
        "share": ("keep", "Share a memory with your team through git."),
        "backup": ("keep", "Write the store to one file."),
        "restore": ("keep", "Put a backup in the store's place."),
        "encrypt": ("keep", "Encrypt the store."),
        "decrypt": ("keep", "Make the store plain again."),
    },
    "Connect": {
        "setup": ("setup", "Put byheart into your coding agents."),
        "web": ("screens", "Open the web app, and start the HTTP API."),
        "tui": ("screens", "Browse and correct memories in the terminal."),
        "mcp": ("connect", "Serve the Model Context Protocol."),
        "statusline": ("connect", "Print one line for your agent's status bar."),
        "server": ("connect", "Start, stop or check the resident server."),
        "completion": ("config", "Print the script for shell completion."),
    },
    "Dispatch": {
        "agent-run": ("dispatch", "Take one GitHub issue to a tested pull request."),
        "agent-loop": ("dispatch", "Work through a GitHub board."),
        "agent-status": ("queue", "Show runs, attempts, cost and logs."),
        "agent-pause": ("queue", "Start no more runs for now."),
        "agent-resume": ("queue", "End a pause."),
        "agent-clean": ("queue", "Remove idle worktrees, caches and old logs."),
    },
}
_MODULES = {name: entry for section in COMMANDS.values() for name, entry in section.items()}
# What --help lists, in the order in which a new user meets them.
EVERYDAY = "setup curate status search list save edit forget review why log web agent-loop".split()


class _Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"byheart.cli.{_MODULES[cmd_name][0]}")
        command: click.Command = getattr(module, f"{cmd_name.replace('-', '_')}_command")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        shows_all = ctx.meta.get("help_all")
        for section, names in (COMMANDS if shows_all else {"Commands": EVERYDAY}).items():
            with formatter.section(section):
                formatter.write_dl([(name.ljust(12), _MODULES[name][1]) for name in names])
        if not shows_all:
            formatter.write_paragraph()
            formatter.write_text(f"`byheart --help-all` lists all {len(_MODULES)} commands.")

    def invoke(self, ctx: click.Context) -> Any:
        """The one place where an error becomes a message."""
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as error:
            from curator.language.text import printable

            if ctx.meta.get("verbose"):
                import traceback

                traceback.print_exc()
            failure = as_byheart_error(error)
            click.echo(printable(f"Error: {failure.cause}\n{failure.hint}"), err=True)
            ctx.exit(failure.exit_status)


def _show_all_help(ctx: click.Context, parameter: click.Parameter, wanted: bool) -> None:
    if wanted and not ctx.resilient_parsing:
        ctx.meta["help_all"] = True
        click.echo(ctx.get_help())
        ctx.exit()


@click.group(
    cls=_Root,
    params=list(SHARED_OPTIONS),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="byheart")
@click.option(
    "--help-all", is_flag=True, is_eager=True, expose_value=False, callback=_show_all_help, help="List every command."
)
def cli() -> None:
    """Memory for coding agents that keeps itself. Start with `byheart curate --auto`."""


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, and nothing here gains from them.
    gc.set_threshold(20_000)  # Importing and loading the state make many objects and no garbage.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    cli(prog_name="byheart")
