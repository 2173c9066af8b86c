"""The log: JSON lines in a size-capped file. It holds ids and counts, never a memory's text."""

import logging
from contextlib import suppress
from functools import cached_property
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any

from curator.redact import redact

MAX_BYTES = 1 << 20
BACKUPS = 2


class _Handler(RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk is reported by the write that matters, not by its log line."""


class Log:
    """Writes nothing when it has no file. structlog takes 0.1 s to import, so it loads with the first line."""

    def __init__(self, path: Path | None) -> None:
        self._path = path

    def info(self, event: str, **fields: object) -> None:
        self._write(logging.INFO, event, fields)

    def warning(self, event: str, **fields: object) -> None:
        self._write(logging.WARNING, event, fields)

    def _write(self, level: int, event: str, fields: dict[str, object]) -> None:
        if self._path and self._path.parent.exists():
            with suppress(OSError):
                self._logger.log(level, event, **{k: redact(v) if isinstance(v, str) else v for k, v in fields.items()})

    @cached_property
    def _logger(self) -> Any:
        import structlog

        target = logging.Logger("byheart")
        target.addHandler(_Handler(str(self._path), maxBytes=MAX_BYTES, backupCount=BACKUPS, encoding="utf-8"))
        steps = structlog.processors
        return structlog.wrap_logger(
            target,
            wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
            processors=[steps.add_log_level, steps.TimeStamper(fmt="iso"), steps.JSONRenderer()],
        )
