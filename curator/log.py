"""The log: JSON lines in a size-capped file. It holds ids and counts, never a memory's text."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from curator.home import Home

MAX_BYTES = 1 << 20
BACKUPS = 2


class Log:
    """What it needs takes 0.1 s to import, so that loads with the first line."""

    def __init__(self, home: Home) -> None:
        self._path = home.logs / "byheart.log"

    def info(self, event: str, **fields: object) -> None:
        self._write("info", event, fields)

    def warning(self, event: str, **fields: object) -> None:
        self._write("warning", event, fields)

    def fault(self, event: str) -> None:
        """With the traceback of the exception that is being handled."""
        import traceback

        self._write("error", event, {"traceback": traceback.format_exc()})

    def _write(self, level: str, event: str, fields: dict[str, object]) -> None:
        from curator.language.redaction import redact

        if self._path.parent.exists():
            with suppress(OSError):
                getattr(self._logger, level)(
                    event, **{k: redact(v) if isinstance(v, str) else v for k, v in fields.items()}
                )

    @cached_property
    def _logger(self) -> Any:
        import logging.handlers

        import structlog

        logging.raiseExceptions = False  # A full disk is reported by the write that matters, not by its log line.
        target = logging.Logger("byheart")
        target.addHandler(logging.handlers.RotatingFileHandler(str(self._path), "a", MAX_BYTES, BACKUPS, "utf-8"))
        steps = structlog.processors
        return structlog.wrap_logger(
            target,
            wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
            processors=[steps.add_log_level, steps.TimeStamper(fmt="iso"), steps.JSONRenderer()],
        )
