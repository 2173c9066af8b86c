"""The review, the log, and undo."""

from msgspec.structs import asdict

from byheart.opening import Parts
from byheart.web import replies, shapes
from byheart.web.replies import Page
from byheart.web.routing import Routes, page
from curator.language.typed import Typed
from curator.lifecycle import changelog, correcting, history, review, undo
from curator.model import Memory
from curator.model.views import MemoryView
from curator.recall.scope import Visibility

route = Routes()


@route("GET", "/memory/review")
def review_queue(parts: Parts, given: shapes.Reviewing) -> replies.Queue:
    """What waits for a person's word, with each time that it was said."""
    state = parts.store.read()
    visible = Visibility.of(state, given.where)
    queue, typed = review.queue(parts.home, state, visible), Typed(given.q)
    items = [
        item
        for item in queue
        if given.kind in (None, item.kind) and any(typed.matches(m.text) for m in (item.memory, *item.others))
    ]

    def with_quotes(item: review.Item) -> replies.Waiting:
        return replies.Waiting(**asdict(item), said={key: history.quotes_of(state[Memory][key]) for key in item.ids})

    return replies.Queue(**asdict(page(items, given, with_quotes)), behind=review.guesses_behind(state, visible, queue))


@route("POST", "/memory/{id}/review")
def settle(parts: Parts, given: shapes.Settling) -> MemoryView:
    """Accept or reject what waits. `others` are the other memories of the item, and no further one is touched."""
    answer = review.Answer(given.id, given.accept, given.kind, given.others)
    return MemoryView.of(review.settle(parts.store, [answer])[0])


@route("POST", "/memory/review")
def settle_many(parts: Parts, given: shapes.Answering) -> replies.Memories:
    """Several answers, all or none. `was` is as for a change."""
    correcting.check_shown(parts.store.read(), given.was)
    return replies.Memories([MemoryView.of(memory) for memory in review.settle(parts.store, given.answers)])


@route("GET", "/memory/log")
def list_log(parts: Parts, given: shapes.Paged) -> Page[changelog.LoggedRun]:
    """The runs that changed something, newest first."""
    state = parts.store.read()
    commits = changelog.runs_in(state, Visibility.of(state, given.where))
    return page(commits, given, lambda commit: changelog.described(parts.store, commit))


@route("GET", "/memory/log/{id}")
def preview_undo(parts: Parts, given: shapes.ById) -> undo.Undone:
    """What undoing a run would do."""
    return undo.preview(undo.choose(parts.store, given.id), parts.store.read(), parts.store.clock())


@route("POST", "/memory/undo")
def undo_run(parts: Parts, given: shapes.Undoing) -> undo.Undone:
    """Revert `run`. Without one it takes the store's latest, whoever made it. `undone_by` is the undo's own run."""
    return undo.undo(parts.store, parts.indexes, undo.choose(parts.store, given.run))
