"""A repository's own settings for the orchestrator, which lie over the user's."""

import tomllib
from pathlib import PurePosixPath

import msgspec
from msgspec.structs import asdict, replace

from curator.config import OrchestratorConfig
from curator.repository import SHARED
from orchestrator.endings import Unfit

SETTINGS_FILE = f"{SHARED}/orchestrator.toml"


class _Settings(msgspec.Struct, forbid_unknown_fields=True):
    gate: str | None = None
    setup: str | None = None
    base: str | None = None
    prompt: str | None = None
    gate_network: bool | None = None
    max_file_mb: float | None = None
    allowed_tools: tuple[str, ...] = ()
    copy_files: tuple[str, ...] = ()


def with_settings(config: OrchestratorConfig, text: str) -> OrchestratorConfig:
    """Lists are added to the user's. Raises Unfit."""
    try:
        table = tomllib.loads(text)
        own = msgspec.convert(table["orchestrator"] if list(table) == ["orchestrator"] else table, _Settings)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        keys = ", ".join(_Settings.__struct_fields__)
        raise Unfit(f"{SETTINGS_FILE} on the base branch cannot be read: {error}. Its keys are {keys}.") from None
    given = {key: value for key, value in asdict(own).items() if value is not None}
    given |= {key: (*getattr(config, key), *given[key]) for key in ("allowed_tools", "copy_files")}
    for pattern in given["copy_files"]:
        if not (path := PurePosixPath(pattern)).parts or path.is_absolute() or ".." in path.parts:
            raise Unfit(f"copy_files names {pattern!r}. Give a path within the repository.")
    return replace(config, **given)
