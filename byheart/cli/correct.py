"""edit, supersede, relate, pin and unpin."""

from typing import Any

import click

from byheart.cli import caller, options
from byheart.cli.command import Command
from byheart.cli.memory_lines import card
from byheart.cli.output import show
from curator.errors import BadUsage
from curator.lifecycle import across, correcting, relations
from curator.lifecycle.correcting import Move
from curator.lifecycle.saving import Note
from curator.model import Relation
from curator.model.views import MemoryView
from curator.store import projects
from curator.store.finding import find


@click.command("edit", cls=Command)
@click.argument("ref")
@click.argument("new_text", metavar="[TEXT]", required=False)
@click.option("--text")
@click.option("--name")
@click.option("--detail")
@options.category_option
@click.option("--importance", type=float)
@click.option("--tags", metavar="A,B")
@options.scope_option
@click.option("--project", metavar="NAME", help="Move it to this project.")
@click.option("--global", "everywhere", is_flag=True, help="Make it hold in every project.")
def edit_command(
    ref: str,
    new_text: str | None,
    text: str | None,
    tags: str | None,
    scope: str | None,
    project: str | None,
    everywhere: bool,
    **fields: Any,
) -> None:
    """Change a memory. With nothing given, its text opens in your editor."""
    parts, text = options.open_in_step(), new_text if text is None else text
    owner = options.here_or_global(project, everywhere)
    given = (tags, scope, project, *fields.values())
    if not everywhere and all(value is None for value in (text, *given)):
        if not options.is_interactive():
            raise BadUsage("There is nothing to change.", "Give the new text, or an option such as --importance.")
        memory = find(parts.store.read(), ref)
        if (text := click.edit(memory.whole_text)) is not None:
            fields["detail"] = correcting.rewording(memory, text).detail
    elif text is not None and (text or not (everywhere or any(value is not None for value in given))):
        correcting.check_text(text)
    note = Note(
        text or "",
        tags=options.comma_list(tags),
        in_group=None if scope is None else scope == "group",
        by_an_agent=caller.is_an_agent(),
        **fields,
    )
    move = Move(owner.project if owner else None) if everywhere or project is not None else None
    show(MemoryView.of(correcting.edit(parts.store, ref, note, retag=tags is not None, move=move)), card)


@click.command("supersede", cls=Command)
@click.option("--old", required=True, metavar="REF")
@click.option("--new", required=True, metavar="REF")
def supersede_command(old: str, new: str) -> None:
    """Replace one memory with another. The old one stays in the history."""
    show(MemoryView.of(relations.supersede(options.open_in_step().store, old, new)), card)


@click.command("relate", cls=Command)
@click.option("--source", metavar="REF")
@click.option("--target", metavar="REF")
@click.option("--relation", type=click.Choice(relations.RELATIONS), default="related", show_default=True)
@click.option("--reason", default="")
@click.option(
    "--weight",
    type=float,
    default=1.0,
    show_default=True,
    help="From 0 to 1. From 0.5, the one brings the other along.",
)
@click.option("--auto", is_flag=True, help="Suggest links from this project to others. Nothing is changed.")
@options.project_option
def relate_command(
    source: str | None, target: str | None, relation: str, reason: str, weight: float, auto: bool, project: str | None
) -> None:
    """Link two memories, also across projects."""
    parts = options.open_parts()
    if auto:
        found = across.suggest_links(
            parts.store, parts.indexes, projects.choose(parts.store.read(), project, options.here().folder).name
        )
        rows = [
            f"byheart relate --source {s.source.id[:8]} --target {s.target.id[:8]} --weight {s.weight}  # "
            f"{s.target.project}: {s.target.name}"
            for s in found
        ]
        show(found, lambda _: rows or ["Nothing in other projects is close enough."])
    elif source and target:
        link = relations.relate(parts.store, source, target, relation=Relation(relation), reason=reason, weight=weight)
        show(link, lambda _: [f"{link.source[:8]} {link.relation} {link.target[:8]}"])
    else:
        raise BadUsage("relate needs two memories.", "Give --source and --target, or --auto.")


@click.command("pin", cls=Command)
@click.argument("ref")
def pin_command(ref: str) -> None:
    """Keep a memory first in the brief, and safe from every automatic change."""
    show(MemoryView.of(correcting.pin(options.open_store(), [ref], pinned=True)[0]), card)


@click.command("unpin", cls=Command)
@click.argument("ref")
def unpin_command(ref: str) -> None:
    """Treat a pinned memory as any other again."""
    show(MemoryView.of(correcting.pin(options.open_store(), [ref], pinned=False)[0]), card)
