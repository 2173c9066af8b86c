"""Reading and editing config.toml."""

import difflib
import os
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from curator.config import JUDGE_NAMES, Config
from curator.errors import BadUsage, ByheartError
from curator.files import read_text, write_atomically

LIMIT = 1 << 20


def load(path: Path, environment: Mapping[str, str] = os.environ) -> Config:
    """The file's settings over the defaults, and `BYHEART_JUDGE` over both."""
    config = _parse(_read(path), str(path))
    if name := environment.get("BYHEART_JUDGE"):
        return with_judge(config, name)
    return config


def with_judge(config: Config, name: str) -> Config:
    try:
        chosen = _convert({"judge": {"name": name.strip()}}).judge.name
    except msgspec.ValidationError:
        raise BadUsage(f"There is no judge named {name!r}.", f"Choose one of {', '.join(JUDGE_NAMES)}.") from None
    return msgspec.structs.replace(config, judge=msgspec.structs.replace(config.judge, name=chosen))


def settings(config: Config) -> dict[str, object]:
    """Every setting under its dotted key."""
    from curator.judge.models.choose import model_id
    from curator.judge.models.prices import shown_prices

    written = {key: msgspec.to_builtins(value) for key, value in _walk(config, "")}
    return written | {"judge.model": model_id(config.judge), "judge.prices": shown_prices(config.judge)}


def check_key(key: str) -> str:
    known = settings(Config())
    if (key := _spelling(key)) not in known:
        close = difflib.get_close_matches(key, known, 1)
        hint = f"Did you mean {close[0]}?" if close else "`byheart config` lists them."
        raise BadUsage(f"There is no setting {key!r}.", hint)
    return key


def assign(path: Path, key: str, written: str | None) -> None:
    """Set one key, or with None put its default back. Comments stay, and a bad value changes nothing."""
    import tomlkit

    section, name = (key := check_key(key)).split(".")
    try:
        document: Any = tomlkit.parse(_read(path))
    except tomlkit.exceptions.TOMLKitError as error:
        raise ByheartError(f"{path} is not valid TOML: {error}.", "Correct that line.") from None
    table = document.setdefault(next((s for s in document if _spelling(s) == section), section), {})
    name = next((n for n in table if _spelling(n) == name), name)
    if written is None:
        table.pop(name, None)
    else:
        table[name] = _value(written, settings(Config())[key])
    text = tomlkit.dumps(document)
    try:
        _parse(text, key)
    except ByheartError as error:
        raise BadUsage(error.cause, "Nothing was changed. `byheart config` shows each setting's form.") from None
    write_atomically(path, text.encode())


def _value(written: str, default: object) -> object:
    if isinstance(default, str):
        return written
    try:
        return tomllib.loads(f"value = {written}")["value"]
    except tomllib.TOMLDecodeError:
        return [written] if isinstance(default, tuple | list) else written


def _read(path: Path) -> str:
    # A setting copied from a web page often brings a no-break space.
    return read_text(path, LIMIT).replace("\xa0", " ") if path.exists() else ""


def _parse(text: str, source: str) -> Config:
    try:
        return _convert(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ByheartError(f"{source} is not valid TOML: {error}.", "Correct that line.") from None
    except msgspec.ValidationError as error:
        cause = f"{source}: {str(error).replace('$.', '')}."
        raise ByheartError(cause, "Correct or remove that setting; docs/configuration.md lists them.") from None


def _convert(raw: dict[str, Any]) -> Config:
    sections = _respelled(raw)
    if isinstance(sections.get("judge"), str):
        sections["judge"] = {"name": sections["judge"]}
    for section, table in sections.items():
        if isinstance(table, dict):
            sections[section] = table = _respelled(table)
            for choice in table.keys() & {"name", "provider", "agent"}:
                table[choice] = str(table[choice]).strip().lower()
    return msgspec.convert(sections, Config, strict=False)


def _respelled(table: dict[str, Any]) -> dict[str, Any]:
    respelled = {_spelling(key): value for key, value in table.items()}
    if len(respelled) < len(table):
        raise msgspec.ValidationError(f"two of {', '.join(table)} are one key in different spellings")
    return respelled


def _spelling(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def _walk(section: msgspec.Struct, prefix: str) -> Iterator[tuple[str, object]]:
    for name, value in msgspec.structs.asdict(section).items():
        if isinstance(value, msgspec.Struct):
            yield from _walk(value, f"{name}.")
        else:
            yield prefix + name, value
