"""Gemini CLI."""

from typing import Any

from curator.config import OrchestratorConfig
from orchestrator.workers.worker import Progress


class GeminiWorker:
    program = "gemini"

    def arguments(self, config: OrchestratorConfig, gate: str, budget_usd: float) -> list[str]:
        mode = "yolo" if config.bypass_permissions else "auto_edit"
        return ["--skip-trust", "-o", "stream-json", "--approval-mode", mode, "-p", ""]

    def read(self, event: Any, progress: Progress) -> None:
        match event:
            case {"type": "init", "session_id": str(session)}:
                progress.session = session
            case {"type": "tool_use"}:
                progress.reply = ""
            case {"type": "message", "role": "assistant", "content": str(text)}:
                progress.reply += text
            case {"type": "result", "error": {"message": str(message)}}:
                progress.error = message
            case {"type": "result", "stats": {"input_tokens": int(read), "output_tokens": int(written)}}:
                progress.tokens["all"] = (read, written)
