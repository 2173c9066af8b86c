"""Claude Code."""

from typing import Any

from curator.config import OrchestratorConfig
from orchestrator.workers.worker import Progress


class ClaudeWorker:
    program = "claude"

    def arguments(self, config: OrchestratorConfig, gate: str, budget_usd: float) -> list[str]:
        tools = ["Bash(git diff:*)", "Bash(git log:*)", "Bash(git status:*)", f"Bash({gate}:*)", *config.allowed_tools]
        mode = "bypassPermissions" if config.bypass_permissions else "acceptEdits"
        streamed = ["-p", "--output-format", "stream-json", "--verbose", "--max-budget-usd", f"{budget_usd:.4f}"]
        return [*streamed, "--permission-mode", mode, "--allowedTools", *tools]

    def read(self, event: Any, progress: Progress) -> None:
        match event:
            case {"type": "system", "session_id": str(session), "model": str(model)}:
                progress.session, progress.model = session, model
            case {"type": "assistant", "message": {"id": str(key), "usage": dict(usage)}}:
                fresh = (usage.get("input_tokens") or 0) + (usage.get("cache_creation_input_tokens") or 0)
                progress.tokens[key] = (
                    fresh + (usage.get("cache_read_input_tokens") or 0) // 10,
                    usage.get("output_tokens") or 0,
                )
            case {"type": "result"}:
                progress.reply, progress.cost_usd = str(event.get("result") or ""), event.get("total_cost_usd")
                progress.error = (progress.reply or str(event.get("subtype"))) if event.get("is_error") else ""
