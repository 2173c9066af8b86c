"""Gemini CLI."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from curator.config import OrchestratorConfig
from orchestrator.workers.worker import Progress, Usage, failure_line, tool_line


class GeminiWorker:
    program = "gemini"
    variables: tuple[str, ...] = ("GEMINI_", "GOOGLE_")
    transcripts = "tmp"
    runs_unconfined = False

    def __init__(self) -> None:
        self._unsaid = ""

    def folder(self, env: Mapping[str, str], home: Path) -> Path:
        return Path(env.get("GEMINI_CLI_HOME") or home) / ".gemini"

    def arguments(self, config: OrchestratorConfig, commands: Sequence[str], budget_usd: float) -> list[str]:
        mode = "yolo" if config.bypass_permissions else "auto_edit"
        return ["--skip-trust", "-o", "stream-json", "--approval-mode", mode, "-p", ""]

    def read(self, event: Any, progress: Progress) -> Iterator[str]:
        match event:
            case {"type": "message", "role": "assistant", "content": str(text)}:
                progress.reply += text
                # It comes a few words at a time, and the log takes whole lines.
                *lines, self._unsaid = (self._unsaid + text).split("\n")
                yield from lines
                return
        if self._unsaid:
            yield self._unsaid
            self._unsaid = ""
        match event:
            case {"type": "init", "session_id": str(session)}:
                progress.session, progress.model = session, str(event.get("model") or progress.model)
            case {"type": "tool_use"}:
                progress.reply = ""
                yield tool_line(str(event.get("tool_name")), event.get("parameters") or {})
            case {"type": "tool_result", "error": {"message": str(message)}}:
                yield failure_line(message)
            case {"type": "error", "message": str(message)}:
                yield message
            case {"type": "result"}:
                progress.finished, stats = True, event.get("stats") or {}
                for model, counts in (stats.get("models") or {progress.model: stats}).items():
                    cached = counts.get("cached", 0)
                    progress.usage[model] = Usage(
                        model, counts.get("input_tokens", 0) - cached, cached, counts.get("output_tokens", 0)
                    )
                if error := event.get("error"):
                    progress.error = str(error.get("message"))
                    yield progress.error
