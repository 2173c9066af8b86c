"""Answering one hook with no server: `EVENT AGENT full|snapshot`. With `snapshot` nothing slow is loaded."""

import sys

from byheart.hooks.answer import answer
from byheart.opening import open_unattended
from curator.errors import ByheartError
from curator.home import Home


def main() -> None:
    event, agent, depth = sys.argv[1:]
    try:
        curator = open_unattended(Home.from_environment())
        if depth == "snapshot":
            curator.store.freeze()
        sys.stdout.buffer.write(answer(curator, event, agent, sys.stdin.buffer.read()))
    except ByheartError as error:
        sys.exit(error.cause)


if __name__ == "__main__":
    main()
