"""How often each memory was asked for by name. Kept apart from the journal: losing the last few is harmless."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from curator.files import write_atomically
from curator.home import Home

_FOLD_AT_BYTES = 1 << 20


class Use(NamedTuple):
    times: int
    last: datetime


def record_uses(home: Home, ids: Iterable[str], now: datetime) -> None:
    path = home.root / "uses"
    with suppress(OSError):
        with path.open("a") as file:
            file.writelines(f"{key} 1 {now.timestamp():.0f}\n" for key in ids)
        if path.stat().st_size > _FOLD_AT_BYTES:
            lines = (f"{key} {use.times} {use.last.timestamp():.0f}\n" for key, use in uses(home).items())
            write_atomically(path, "".join(lines).encode(), durable=False)


def uses(home: Home) -> dict[str, Use]:
    found: dict[str, Use] = {}
    with suppress(OSError):
        for line in (home.root / "uses").read_text(errors="replace").splitlines():
            with suppress(ValueError, OverflowError):
                key, times, last = line.split()
                found[key] = Use(
                    int(times) + (found[key].times if key in found else 0), datetime.fromtimestamp(int(last), UTC)
                )
    return found
