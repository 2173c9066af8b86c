"""Off the record: sessions and folders from which nothing is kept."""

import os
from fnmatch import fnmatch
from pathlib import Path

from curator.config import Config
from curator.errors import ByheartError
from curator.home import Home
from curator.language.pasting import own_words


def asks_for_privacy(config: Config, prompt: str) -> bool:
    def holds_a_phrase(text: str) -> bool:
        text = text.casefold().replace("-", " ")
        return any(phrase and phrase.casefold().replace("-", " ") in text for phrase in config.privacy.phrases)

    return holds_a_phrase(prompt) and holds_a_phrase(own_words(prompt))


def is_excluded(config: Config, folder: str) -> bool:
    if not (folder and config.privacy.exclude):
        return False
    places = {str(place) for path in (folder, os.path.realpath(folder)) for place in (Path(path), *Path(path).parents)}
    patterns = (os.path.expanduser(pattern).removesuffix("/**").rstrip("/") for pattern in config.privacy.exclude)
    return any(
        fnmatch(place, form)
        for pattern in patterns
        if pattern
        for form in (pattern, os.path.realpath(pattern))
        for place in places
    )


def mark_off_record(home: Home, session: str) -> None:
    home.prepare()
    _mark(home, session).parent.mkdir(mode=0o700, exist_ok=True)
    _mark(home, session).touch()


def is_off_record(home: Home, session: str | None) -> bool:
    return bool(session and _mark(home, session).exists())


def refuse_off_record(config: Config, folder: str) -> None:
    """For the doors through which an agent writes."""
    if os.environ.get("BYHEART_OTR", "").lower() not in ("", "0", "false", "no") or is_excluded(config, folder):
        raise ByheartError("This is off the record, so nothing was kept.", "Unset BYHEART_OTR, or see privacy.exclude.")


def _mark(home: Home, session: str) -> Path:
    return home.root / "off-record" / session.encode(errors="replace").hex()[:200]
