"""What a language model is shown of the gathered words, as JSON lines, so that no text can pose as another speaker."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, zip_longest

import msgspec

from curator.judge.encoder import Encoder, chance
from curator.judge.judge import Gathered
from curator.judge.remarks import Kind, Remark
from curator.language import commands
from curator.language.lookalikes import Lookalikes
from curator.language.sentences import sentences
from curator.language.text import head_and_tail, one_line, shorten
from curator.model import Memory, Speaker, Status
from curator.model.turns import EDIT, SHELL

_MESSAGE = 1200
_LEAD = 160
# "The second one" means nothing without the options.
_LEAD_OF_A_CHOICE = 600
_SHORT_ANSWER = 100
# Characters for memories and for earlier sentences: a floor, so that a lone session is well placed, and a share
# of the new.
_MEMORY_ROOM = (6000, 0.2)
_EARLIER_ROOM = (3000, 0.12)
_LOOKED_UP = 300
_ALIKE = 0.45


def request(gathered: Gathered, encoder: Encoder, capacity: int) -> str:
    new = "\n".join(_sessions(gathered.remarks))

    def room(floor: int, share: float) -> float:
        return min(floor, capacity / 3) + share * len(new)

    memories = _within(map(_memory, _by_relevance(gathered)), room(*_MEMORY_ROOM))
    earlier = _within(_said_before(gathered, encoder), room(*_EARLIER_ROOM))
    parts = {"MEMORIES": memories or "(none)", "SAID BEFORE": earlier, "NEW": new}
    return "\n\n".join(f"{title}\n{lines}" for title, lines in parts.items() if lines)


def _sessions(remarks: Sequence[Remark]) -> Iterator[str]:
    starts = {remark.source: remark.turn.at for remark in reversed(remarks)}
    ordered = sorted(remarks, key=lambda remark: (starts[remark.source], remark.source.session or ""))
    for number, (source, group) in enumerate(groupby(ordered, lambda remark: remark.source), 1):
        yield _line(session=str(number), day=str(starts[source].date()))
        yield from dict.fromkeys(map(_remark, group))


def _remark(remark: Remark) -> str:
    turn = remark.turn
    if remark.kind is Kind.CAUSE:
        return _line(after=shorten(one_line(remark.lead), _LEAD), explained=turn.text)
    if remark.kind is Kind.FIX:
        steps = [shorten(commands.tidy(step.target), 140) for step in remark.steps if step.tool == SHELL]
        edited = [step.target.removeprefix(step.cwd + "/") for step in remark.steps if step.tool == EDIT]
        told = " ".join(step.text for step in remark.steps if step.speaker is Speaker.ASSISTANT)
        return _line(
            failed=shorten(commands.tidy(turn.target), 140),
            error=commands.error_line(turn.text)[:200],
            edited=", ".join(list(dict.fromkeys(edited))[-3:]),
            passed=" ; ".join(steps[-3:]),
            explained=shorten(told, 240),
        )
    offers = "?" in remark.lead[-300:] or "\n2." in remark.lead or "\n**" in remark.lead
    lead = remark.lead[-(_LEAD_OF_A_CHOICE if offers and len(turn.text) < _SHORT_ANSWER else _LEAD) :]
    stopped = turn.target if turn.tool in (EDIT, SHELL) else ""
    edit = next((step.target.removeprefix(step.cwd + "/") for step in remark.steps if step.tool == EDIT), "")
    return _line(
        after=one_line(lead),
        stopped=shorten(stopped, 120),
        edited=edit if "file" in turn.text else "",
        person=head_and_tail(turn.text, _MESSAGE),
    )


def _by_relevance(gathered: Gathered) -> list[Memory]:
    """Each remark's closest, then the active ones that were said most. A retired one is shown only if it is close."""
    memories = [memory for memory in gathered.memories if memory.status is not Status.CANDIDATE]
    index = Lookalikes(memory.text for memory in memories)
    rankings = [index.like(remark.turn.text[:_MESSAGE], 3) for remark in gathered.remarks]
    close = [memories[i] for rank in zip_longest(*rankings) for i in rank if i is not None]
    active = sorted((memory for memory in memories if memory.live), key=lambda memory: -memory.times_said)
    return list({memory.id: memory for memory in close + active}.values())


def _memory(memory: Memory) -> str:
    status = "taken back with these words" if memory.is_withdrawal else "" if memory.live else memory.status
    return _line(id=memory.id, status=status, said=str(memory.last_said.date()), text=shorten(memory.text, 300))


def _said_before(gathered: Gathered, encoder: Encoder) -> Iterator[str]:
    """The earlier sentences that are most like a new one which might last."""
    kept = {r.turn: r.quote for memory in gathered.memories if memory.status is Status.ACTIVE for r in memory.receipts}
    earlier = [
        (sentence, remark)
        for remark in gathered.earlier
        for sentence in sentences(remark.turn.text[:_MESSAGE])
        if sentence not in kept.get(remark.turn.id, "")
    ]
    if not earlier:
        return
    said = (remark for remark in gathered.remarks if remark.kind is Kind.STATEMENT)
    new = {sentence: remark for remark in said for sentence in sentences(remark.turn.text[:_MESSAGE])}
    index, scores = Lookalikes(sentence for sentence, _ in earlier), dict[int, float]()
    for sentence in sorted(new, key=lambda sentence: -encoder.read(sentence).scores.lasts)[:_LOOKED_UP]:
        reading = encoder.read(sentence)
        for i in [i for i in index.like(sentence, 12) if earlier[i][1].source != new[sentence].source][:4]:
            other = encoder.read(earlier[i][0])
            if (closeness := reading.closeness(other)) >= _ALIKE:
                scores[i] = max(scores.get(i, 0), closeness + chance((reading.scores.lasts + other.scores.lasts) / 2))
    for sentence, remark in (earlier[i] for i in sorted(scores, key=lambda i: -scores[i])):
        yield _line(day=str(remark.turn.at.date()), person=sentence[:300])


def _within(lines: Iterable[str], room: float) -> str:
    kept = []
    for line in lines:
        if (room := room - len(line)) < 0:
            break
        kept.append(line)
    return "\n".join(kept)


def _line(**fields: str) -> str:
    return msgspec.json.encode({name: value for name, value in fields.items() if value}).decode()
