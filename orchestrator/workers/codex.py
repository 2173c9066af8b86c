"""Codex."""

from typing import Any

from curator.config import OrchestratorConfig
from orchestrator.workers.worker import Progress


class CodexWorker:
    program = "codex"

    def arguments(self, config: OrchestratorConfig, gate: str, budget_usd: float) -> list[str]:
        return ["exec", "--json", "--sandbox", "danger-full-access" if config.bypass_permissions else "workspace-write"]

    def read(self, event: Any, progress: Progress) -> None:
        match event:
            case {"thread_id": str(session)}:
                progress.session = session
            case {"item": {"type": "agent_message", "text": str(text)}}:
                progress.reply = text
            case {"usage": {"input_tokens": int(read), "output_tokens": int(written)} as usage}:
                progress.tokens["all"] = (read - usage.get("cached_input_tokens", 0) * 9 // 10, written)
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                progress.error = message
