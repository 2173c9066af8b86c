"""What a route is, and paging."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints

from byheart.opening import Parts
from byheart.web.replies import Page
from byheart.web.shapes import Paged

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    handle: Callable[[Parts, Any], object]
    writes: bool

    @property
    def types(self) -> tuple[Any, Any]:
        """What it takes, and what it gives."""
        hints = get_type_hints(self.handle)
        return hints["given"], hints["return"]

    @property
    def has_body(self) -> bool:
        return self.method in ("POST", "PATCH")


class Routes(list[Route]):
    def __call__(self, method: str, path: str, *, only_reads: bool = False) -> Callable[[F], F]:
        def register(handle: F) -> F:
            self.append(Route(method, path, handle, writes=method != "GET" and not only_reads))
            return handle

        return register


def page(items: Sequence[Any], given: Paged, view: Callable[[Any], T] = lambda item: item) -> Page[T]:
    shown = items[given.offset : given.offset + given.limit]
    return Page([view(item) for item in shown], len(items), given.limit, given.offset)
