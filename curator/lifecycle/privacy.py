"""Off the record: sessions and folders from which nothing is kept."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path

from curator.config import PrivacyConfig
from curator.errors import ByheartError
from curator.home import Home
from curator.language.asking import is_a_request
from curator.language.pasting import own_words
from curator.model import Change, Run, Setting
from curator.model.setting import OFF_RECORD
from curator.store.state import State
from curator.store.store import Store

_HEX = re.compile("(?:[0-9a-f]{2})+")


def asks_for_privacy(config: PrivacyConfig, prompt: str) -> bool:
    phrases = [phrase for phrase in config.phrases if phrase and _folded(phrase) in _folded(prompt)]
    own = _folded(own_words(prompt.lstrip("[< "))) if phrases else ""  # A line in brackets passes for a paste.
    return any(is_a_request(_folded(phrase), own) for phrase in phrases)


def _folded(text: str) -> str:
    return re.sub(r"(?<=\w)-(?=\w)", " ", text.casefold().replace("’", "'"))


def is_excluded(config: PrivacyConfig, folder: str) -> bool:
    if not (folder and config.exclude):
        return False
    places = {str(place) for path in (folder, os.path.realpath(folder)) for place in (Path(path), *Path(path).parents)}
    patterns = (os.path.expanduser(pattern).removesuffix("/**").rstrip("/") for pattern in config.exclude)
    return any(
        fnmatch(place, form)
        for pattern in patterns
        if pattern
        for form in (pattern, os.path.realpath(pattern))
        for place in places
    )


def note_off_record(home: Home, session: str) -> None:
    """A hook cannot wait for a commit, so it leaves a file. That also outlasts the restoring of an older backup."""
    home.prepare()
    _mark(home, session).parent.mkdir(mode=0o700, exist_ok=True)
    _mark(home, session).touch()


def commit_off_record(store: Store, run: Run, sessions: Iterable[str] = ()) -> None:
    """These sessions and those that the hooks have noted, so that a backup and another machine know of them."""
    noted = (bytes.fromhex(path.name) for path in _mark(store.home, "").glob("*") if _HEX.fullmatch(path.name))
    names = sorted(
        {OFF_RECORD + session for session in (*sessions, *(name.decode(errors="replace") for name in noted))}
    )

    def unknown(state: State) -> list[Change]:
        return [Change(Setting(name, "")) for name in names if name not in state[Setting]]

    if unknown(store.read()):
        store.commit(run, unknown)


def is_off_record(state: State, home: Home, session: str | None) -> bool:
    return bool(session and (OFF_RECORD + session in state[Setting] or _mark(home, session).exists()))


def refuse_off_record(config: PrivacyConfig, folder: str) -> None:
    """For the doors through which an agent writes."""
    if os.environ.get("BYHEART_OTR", "").lower() not in ("", "0", "false", "no") or is_excluded(config, folder):
        raise ByheartError("This is off the record, so nothing was kept.", "Unset BYHEART_OTR, or see privacy.exclude.")


def _mark(home: Home, session: str) -> Path:
    return home.root / "off-record" / session.encode(errors="replace").hex()[:200]
