"""Opening the memory where nobody can be asked anything."""

from collections.abc import Callable

from curator import config_file
from curator.curator import Curator
from curator.home import Home


def open_unattended(home: Home, notify: Callable[[str], None] = lambda _: None) -> Curator:
    return Curator(home, config_file.load(home.config), notify=notify)
