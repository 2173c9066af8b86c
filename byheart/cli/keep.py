"""import, export, share, backup, restore, encrypt and decrypt."""

import difflib
import secrets
from pathlib import Path

import click

from byheart.cli import options
from byheart.cli.command import Command
from byheart.cli.imported import import_lines
from byheart.cli.output import aside, notice, show, show_json, styled, wants_json
from byheart.opening import keep_in_keychain, known_key
from byheart.server import client
from curator.clock import now
from curator.errors import BadUsage, ByheartError
from curator.language.text import plural, printable, well_formed
from curator.recall.scope import Visibility
from curator.repository import find_repository
from pipelines import backup, export, sharing
from pipelines.encryption import convert
from pipelines.imports.importing import import_into
from pipelines.imports.sources import FORMATS, open_path


@click.command("import", cls=Command)
@click.argument("path", type=Path)
@click.option("--format", "form", type=click.Choice(FORMATS, case_sensitive=False), default="auto", show_default=True)
@click.option("--project", metavar="NAME", help="For records that name no project. Default: the current folder's.")
@options.global_option
@options.dry_run_option
def import_command(path: Path, form: str, project: str | None, everywhere: bool, dry_run: bool) -> None:
    """Bring in another tool's memories, or byheart's own export. A changed file replaces what it said before."""
    parts, scope = options.open_parts(), options.here_or_global(project, everywhere)
    store, indexes = (parts.store.scratch(), None) if dry_run else (parts.store, parts.indexes)
    opened = open_path(path, form)
    report = import_into(store, indexes, parts.config, opened=opened, scope=scope)
    if opened.folders and not (opened.documents or report.replaced):
        raise ByheartError(f"{path} holds nothing that byheart can import.", "Name the export file itself.")
    show(report, lambda _: import_lines(report, dry_run=dry_run))
    for warning in report.warnings:
        notice(warning)


@click.command("export", cls=Command)
@click.option(
    "--format", "form", type=click.Choice(["json", "markdown", "agents-md"]), default="json", show_default=True
)
@options.project_option
@options.all_projects_option
@click.option(
    "--file",
    type=Path,
    help="For agents-md. Default: the repository's AGENTS.md, or its CLAUDE.md if it has only that.",
)
@click.option(
    "--budget", type=click.IntRange(100), default=1500, show_default=True, metavar="TOKENS", help="For agents-md."
)
@options.dry_run_option
@options.yes_option
def export_command(
    form: str, project: str | None, all_projects: bool, file: Path | None, budget: int, dry_run: bool, yes: bool
) -> None:
    """Print JSON or Markdown, or rewrite byheart's block in AGENTS.md. In a terminal that is shown first."""
    parts = options.open_parts()
    visible = Visibility.of(state := parts.store.read(), options.here(project, all_projects))
    if form == "json":
        show_json(export.as_json(parts.store, visible.project))
    elif form == "markdown":
        show(export.as_markdown(visible.memories(state), now()), lambda text: [text])
    elif all_projects:
        raise BadUsage("agents-md is written for one project.", "Leave out --all-projects.")
    else:
        root = repository.checkout if (repository := find_repository(Path.cwd())) else Path.cwd()
        path = file or next(
            (path for name in ("AGENTS.md", "CLAUDE.md") if (path := root / name).exists()), root / "AGENTS.md"
        )
        _write_agents_file(export.as_agents_file(parts.store, visible, path, budget), dry_run=dry_run, yes=yes)


def _write_agents_file(file: export.AgentsFile, *, dry_run: bool, yes: bool) -> None:
    before, after = (well_formed(text).splitlines() for text in (file.before, file.after))
    diff = list(difflib.unified_diff(before, after, lineterm="", n=1))[2:]
    coloured = [styled(text, fg={"+": "green", "-": "red"}.get(text[:1])) for text in diff]
    what, result = (
        f"{plural(file.memories, 'memory')} to {file.path}",
        {"path": str(file.path), "memories": file.memories},
    )
    asks = options.is_interactive() and not (yes or wants_json())
    if dry_run or (asks and not diff):
        ending = f"Dry run: this would write {what}." if diff else f"{file.path} is up to date."
        show(result | {"diff": "\n".join(diff)}, lambda _: [*coloured, ending])
        return
    if asks:
        aside(coloured)
        click.confirm(f"Write {printable(what)}?", abort=True, err=True)
    file.write()
    show(result, lambda _: [f"Wrote {what}."])


@click.command("share", cls=Command)
@click.argument("refs", nargs=-1)
@click.option("--handoff", is_flag=True, help="Share the project's handoff.")
def share_command(refs: tuple[str, ...], handoff: bool) -> None:
    """Write memories, without their quotes, into the repository's .byheart/ folder for you to commit."""
    if not (refs or handoff):
        raise BadUsage("There is nothing to share.", "Give a REF, or --handoff.")
    parts, scope = options.open_parts(), options.here()
    paths = [sharing.share(parts.store, ref, scope.folder) for ref in refs]
    if handoff:
        paths.append(
            sharing.share_handoff(parts.store, Visibility.of(parts.store.read(), scope).project or "", scope.folder)
        )
    show({"paths": list(map(str, paths))}, lambda _: [f"Wrote {path}" for path in paths])


@click.command("backup", cls=Command)
@click.argument("path", type=Path, required=False)
def backup_command(path: Path | None) -> None:
    """Write the store to one file, by default in the current folder. Others may go on working."""
    parts = options.open_parts()
    path = path or Path.cwd()
    done = backup.back_up(
        parts.store, (path / f"byheart-{parts.store.clock():%Y%m%d-%H%M%S}.zip" if path.is_dir() else path).absolute()
    )
    show(done, lambda _: [f"Wrote {done.path}, encrypted." if done.encrypted else f"Wrote {done.path}."])


@click.command("restore", cls=Command)
@click.argument("path", type=Path)
@options.yes_option
def restore_command(path: Path, yes: bool) -> None:
    """Check a backup, then put it in the store's place. The store that it replaces is kept."""
    parts = options.open_parts()
    if parts.config.store.uri and not yes:
        options.confirm(f"This replaces the store in {parts.config.store.uri} for everyone who uses it.")
    done = backup.restore(parts.store, path)
    show(
        done,
        lambda _: [
            f"Restored {plural(done.entries, 'journal entry')}.",
            *([f"The store before it is in {done.replaced}."] if done.replaced else []),
        ],
    )


@click.command("encrypt", cls=Command)
@click.option("--passphrase", is_flag=True, help="Ask for one, even if there is a keychain.")
@options.yes_option
def encrypt_command(passphrase: bool, yes: bool) -> None:
    """Encrypt the store. The key is BYHEART_KEY, else one kept in the system keychain, else a passphrase."""
    parts = options.open_parts(may_seal=False)
    folder, is_shared = parts.store.folder, bool(parts.config.store.uri)
    parts.store.read()
    key = folder.ask_key() if folder.sealing() else None if passphrase else known_key(parts.home)
    # A key that stays in this machine's keychain would lock the others out.
    if not (key or passphrase or is_shared) and keep_in_keychain(parts.home, made := secrets.token_hex(32)):
        key = made
        notice("A new key is in the system keychain, under the service byheart. Without it the store cannot be read.")
    if not (key := key or options.ask_passphrase(twice=True)):
        raise ByheartError("There is no key to encrypt with.", "Set BYHEART_KEY, or run this in a terminal.")
    client.stop(parts.home)
    changed = convert(parts.store, key)
    show({"encrypted": True, "changed": changed}, lambda _: ["The store is encrypted."])


@click.command("decrypt", cls=Command)
@options.yes_option
def decrypt_command(yes: bool) -> None:
    """Make the store plain again."""
    parts = options.open_parts(may_seal=False)
    changed = convert(parts.store, None)
    client.stop(parts.home)
    show({"encrypted": False, "changed": changed}, lambda _: ["The store is not encrypted."])
