"""Grouping remarks by project, across sessions, into as much as a judge takes at once."""

from collections.abc import Callable, Iterable, Iterator

from curator.judge.remarks import Remark

# What failed is tried again in parts this much smaller, so that little is set aside with the one remark at fault.
_SHRINK = 5


def batches(remarks: Iterable[Remark], capacity: int, attempts: Callable[[Remark], int]) -> Iterator[list[Remark]]:
    """Each is oldest first.

    Where they are cut depends on the project's own remarks alone, so a kill does not move it.
    """
    filling: dict[tuple[str | None, int], tuple[list[Remark], int]] = {}
    for remark in remarks:
        key = (remark.project, attempts(remark))
        batch, size = filling.get(key) or ([], 0)
        if batch and size + remark.size > capacity // _SHRINK ** key[1]:
            yield in_order(batch)
            batch, size = [], 0
        batch.append(remark)
        filling[key] = (batch, size + remark.size)
    for batch, _ in filling.values():
        yield in_order(batch)


def in_order(remarks: Iterable[Remark]) -> list[Remark]:
    return sorted(remarks, key=lambda remark: remark.turn.at)
