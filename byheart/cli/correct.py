"""supersede and relate."""

import click

from byheart.cli import options
from byheart.cli.command import Command
from byheart.cli.memory_lines import card
from byheart.cli.output import show
from curator.lifecycle import relations
from curator.views import MemoryView


@click.command("supersede", cls=Command)
@click.option("--old", required=True, metavar="REF")
@click.option("--new", required=True, metavar="REF")
def supersede_command(old: str, new: str) -> None:
    """Replace one memory with another. The old one stays in the history."""
    show(MemoryView.of(relations.supersede(options.open_curator(), old, new)), card)


@click.command("relate", cls=Command)
@click.option("--source", required=True, metavar="REF")
@click.option("--target", required=True, metavar="REF")
@click.option("--relation", type=click.Choice(relations.RELATIONS), default="related", show_default=True)
@click.option("--reason", default="")
def relate_command(source: str, target: str, relation: str, reason: str) -> None:
    """Link two memories."""
    link = relations.relate(options.open_curator(), source, target, relation, reason)
    show(link, lambda _: [f"{link.source[:8]} {link.relation} {link.target[:8]}"])
