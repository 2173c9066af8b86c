"""The existing memories that a judge is shown."""

import heapq
from collections.abc import Sequence
from functools import lru_cache

from curator.curator import Curator
from curator.judge.judge import Signal
from curator.language.claims import named_in
from curator.language.vocabulary import rivals_of
from curator.model import Memory
from curator.recall.nearby import Cosines
from curator.recall.scope import Sight
from curator.turns import Excerpt

_FOR_EACH_TOPIC = 4
_MOST = 24
_FILL = 2000


def nearest(curator: Curator, excerpt: Excerpt, signals: Sequence[Signal]) -> list[Memory]:
    """By meaning and by shared words, and those that the excerpt itself gave earlier.

    It does not use the text index, which would have to be rewritten after every commit of a long run.
    """
    state = curator.store.read()
    visible = state.visible_in(excerpt.project)
    since = excerpt.turns[0].at

    def admits(memory: Memory) -> bool:
        # A retired memory matters only to words that were said before it was retired.
        return (memory.live or (memory.retired_at or since) >= since) and not (memory.derived or memory.erased)

    candidates = [memory for memory in visible if admits(memory)]
    if len(candidates) <= _FOR_EACH_TOPIC:
        return candidates
    turns = {turn.id for turn in excerpt.turns[max(0, signals[0].turns[0] - 8) :]}
    rankings = [[m for m in candidates if m.receipts and m.receipts[-1].turn in turns][-_FOR_EACH_TOPIC:]]
    for topic in [topic for signal in signals for topic in signal.topics][:40]:
        cosines = Cosines(curator, state, Sight(excerpt.project), curator.vectors.embed([topic]), _FILL)
        rankings.append([memory for memory, _ in cosines.best(admits, _FOR_EACH_TOPIC)])
        words = _words(topic) | {rival for word in _words(topic) for rival in rivals_of(word)}
        overlaps = ((len(words & _words(m.text)), -i) for i, m in enumerate(candidates))
        rankings.append([candidates[-i] for shared, i in heapq.nlargest(_FOR_EACH_TOPIC, overlaps) if shared])
    in_turn = (ranking[rank] for rank in range(_FOR_EACH_TOPIC) for ranking in rankings if rank < len(ranking))
    return list({memory.id: memory for memory in in_turn}.values())[:_MOST]


_words = lru_cache(maxsize=1 << 15)(named_in)
