"""Adding and correcting memories, rules and facts."""

from msgspec.structs import astuple, replace

from byheart.opening import Parts
from byheart.web import replies, shapes
from byheart.web.routing import Routes
from curator.errors import BadUsage
from curator.lifecycle import correcting, facts, saving
from curator.lifecycle.correcting import Move
from curator.lifecycle.revising import revise
from curator.model import Action, Category, Source
from curator.model.views import MemoryView
from pipelines import sharing

route = Routes()


@route("POST", "/memory/add")
def add(parts: Parts, given: shapes.Adding) -> MemoryView:
    """Save a memory, or a rule. A text that is there already makes no second one, and a rule loses nothing."""
    if (given.command or given.enforcement not in (None, "remind")) and not given.rule:
        raise BadUsage("Only a rule can watch for a command.", "Set `rule` too.")
    note = saving.Note(
        correcting.check_text(given.text),
        Category.PREFERENCE if given.rule else given.category,
        given.importance,
        given.tags,
        given.name,
        given.detail,
        Source("http"),
        rule=given.rule,
        command=given.command.strip(),
        blocks=given.enforcement == "block",
        asks=given.enforcement == "ask",
        spares_a_rule=True,
    )
    return MemoryView.of(saving.save(parts.store, note, given.owner))


@route("PATCH", "/memory/{id}")
def edit(parts: Parts, given: shapes.Editing) -> MemoryView:
    """Change the fields that are given, all or none."""
    nothing = shapes.Editing(id=given.id)
    if given.pinned is not None and replace(given, pinned=None) == nothing:
        return MemoryView.of(correcting.pin(parts.store, [given.id], pinned=given.pinned)[0])
    # Beside other fields, and from a program that shows nothing, "" leaves the text alone, as it always has.
    is_left_blank = given.text == "" and given.was is None and replace(given, text=None) != nothing
    text = "" if given.text is None or is_left_blank else correcting.check_text(given.text)
    correcting.check_shown(parts.store.read(), {} if given.was is None else {given.id: given.was})
    note = saving.Note(text, given.category, given.importance, given.tags or (), given.name, given.detail)
    revisions = [] if given.move_to is None else [correcting.moved(Move(given.move_to or None))]
    revisions.append(correcting.reworded(note, retag=given.tags is not None))
    if given.fact or given.since:
        triple = astuple(given.fact) if given.fact else None
        revisions.append(facts.corrected(triple, given.since))
    if (given.rule, given.command, given.enforcement) != (None, None, None):
        revisions.append(correcting.ruled(given.rule, given.command, given.enforcement))
    if given.pinned is not None:
        revisions.append(correcting.with_pin(given.pinned))
    return MemoryView.of(revise(parts.store, [given.id], Action.EDITED, correcting.in_turn(revisions))[0])


@route("DELETE", "/memory/{id}")
def forget(parts: Parts, given: shapes.ById) -> MemoryView:
    """Forget it. This can be undone."""
    return MemoryView.of(correcting.forget(parts.store, [given.id])[0])


@route("POST", "/memory/change")
def change_many(parts: Parts, given: shapes.Changing) -> replies.Memories:
    """One action on the memories named, all or none. `move_to` is a project, or "" for global."""
    correcting.check_shown(parts.store.read(), given.was)
    match given.action:
        case "forget":
            changed = correcting.forget(parts.store, given.ids)
        case "restore":
            changed = correcting.restore(parts.store, given.ids)
        case "move":
            changed = correcting.move(parts.store, given.ids, Move(given.move_to or None))
        case _:
            changed = correcting.pin(parts.store, given.ids, pinned=given.action == "pin")
    return replies.Memories([MemoryView.of(memory) for memory in changed])


@route("POST", "/memory/{id}/share")
def share(parts: Parts, given: shapes.ById) -> replies.Shared:
    """Write it into its repository's .byheart/memory/."""
    return replies.Shared(str(sharing.share(parts.store, given.id)))


@route("POST", "/memory/facts")
def add_fact(parts: Parts, given: shapes.Stating) -> MemoryView:
    """Add a fact, which closes the one before it as of `since`."""
    return MemoryView.of(facts.add_fact(parts.store, given.owner, astuple(given.fact), given.since))


@route("POST", "/memory/{id}/end")
def end_fact(parts: Parts, given: shapes.ById) -> MemoryView:
    """Close a fact that is no longer true."""
    return MemoryView.of(facts.end(parts.store, given.id))
