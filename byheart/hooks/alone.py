"""Answering one hook with no server: `EVENT AGENT full|snapshot`. With `snapshot` nothing slow is loaded."""

import sys

from byheart.hooks.answer import answer
from byheart.hooks.payload import Hook
from byheart.opening import open_unattended
from curator.errors import ByheartError
from curator.home import Home


def main() -> None:
    event, agent, depth = sys.argv[1:]
    try:
        parts = open_unattended(Home.from_environment())
        store, indexes = (parts.store.as_last_saved(), None) if depth == "snapshot" else (parts.store, parts.indexes)
        sys.stdout.buffer.write(answer(store, indexes, parts.config, hook=Hook(event, agent, sys.stdin.buffer.read())))
    except ByheartError as error:
        sys.exit(error.cause)


if __name__ == "__main__":
    main()
