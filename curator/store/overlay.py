"""A mapping that never changes, from which a changed one is made at the cost of the change."""

from collections.abc import Callable, ItemsView, Iterator, KeysView, Mapping, ValuesView
from functools import cached_property
from typing import Self, TypeVar

K = TypeVar("K")
V = TypeVar("V")

# Each update copies the recent values, and one in so many copies all.
_MOST_RECENT = 1024


class Overlay(Mapping[K, V]):
    """Recent values over a base, which is shared between versions and loaded on first use. It keeps a dict's order."""

    def __init__(self, base: Callable[[], dict[K, V]] = dict, recent: dict[K, V | None] | None = None) -> None:
        self._base = base
        self._recent = recent or {}

    def updated(self, changes: Mapping[K, V | None]) -> Self:
        """None removes a key."""
        recent = {**self._recent, **changes}
        if len(recent) <= _MOST_RECENT:
            return type(self)(self._base, recent)
        whole = _merged(self._base(), recent)
        return type(self)(lambda: whole)

    def __getitem__(self, key: K) -> V:
        value = self._recent[key] if key in self._recent else self._base()[key]
        if value is None:
            raise KeyError(key)
        return value

    def __iter__(self) -> Iterator[K]:
        return iter(self._whole)

    def __len__(self) -> int:
        base = self._base()
        return len(base) + sum((value is not None) - (key in base) for key, value in self._recent.items())

    def keys(self) -> KeysView[K]:
        return self._whole.keys()

    def values(self) -> ValuesView[V]:
        return self._whole.values()

    def items(self) -> ItemsView[K, V]:
        return self._whole.items()

    @cached_property
    def _whole(self) -> dict[K, V]:
        return _merged(self._base(), self._recent) if self._recent else self._base()


def _merged(base: dict[K, V], recent: dict[K, V | None]) -> dict[K, V]:
    whole = base.copy()
    for key, value in recent.items():
        if value is None:
            whole.pop(key, None)
        else:
            whole[key] = value
    return whole
