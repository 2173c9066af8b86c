"""Ways of working, for their moment. "Make a branch first" shares no word with "fix the login bug"."""

import math
from collections.abc import Collection, Mapping, Sequence

from curator.language.workflow import Moment, moments_of_habit
from curator.model import Memory
from curator.recall.standing import is_a_habit, times_met

# So far down the brief's order a prompt looks, which bounds what a long session is given.
_DEPTH = 30
# Beside a relevance, for which the bar is 0.31. Set on two of the four histories: see benchmarks/giving.py.
_FOR_ITS_MOMENT = 0.15
_FOR_REPEATS = 0.1


def habits_at(moment: Moment, ordered: Sequence[Memory]) -> list[Memory]:
    """Those that name the moment."""
    return [m for m in ordered if (is_a_habit(m) or m.rule) and not m.secondhand and moment in moments_of_habit(m.text)]


def habits_for_code(ordered: Sequence[Memory]) -> list[Memory]:
    """Those that hold for any change, as the code's conventions do."""
    return [m for m in ordered if is_a_habit(m) and not m.secondhand and not moments_of_habit(m.text)]


def habits_for_prompt(
    moments: Collection[Moment], ordered: Sequence[Memory], relevance: Mapping[str, float]
) -> list[tuple[Memory, Moment]]:
    """The likeliest to matter first."""
    found: dict[str, tuple[float, Memory, Moment]] = {}
    if Moment.START in moments:
        for memory in [m for m in ordered if is_a_habit(m) and not m.secondhand][:_DEPTH]:
            found[memory.id] = (0.0, memory, Moment.START)
    for moment in sorted(moments):
        for memory in habits_at(moment, ordered)[: _DEPTH // 3]:
            found[memory.id] = (_FOR_ITS_MOMENT, memory, moment)

    def likelihood(item: tuple[float, Memory, Moment]) -> float:
        bonus, memory, _ = item
        return bonus + relevance.get(memory.id, 0) + _FOR_REPEATS * math.log(times_met(memory))

    return [(memory, moment) for _, memory, moment in sorted(found.values(), key=likelihood, reverse=True)]
