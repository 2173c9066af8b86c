"""Codex."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from curator.config import OrchestratorConfig
from orchestrator.workers.worker import Progress, Usage, failure_line


class CodexWorker:
    program = "codex"
    variables: tuple[str, ...] = ("OPENAI_", "CODEX_", "AZURE_OPENAI_")
    transcripts = "sessions"
    runs_unconfined = False

    def folder(self, env: Mapping[str, str], home: Path) -> Path:
        return Path(env.get("CODEX_HOME") or home / ".codex")

    def arguments(self, config: OrchestratorConfig, commands: Sequence[str], budget_usd: float) -> list[str]:
        return ["exec", "--json", "--sandbox", "danger-full-access" if config.bypass_permissions else "workspace-write"]

    def read(self, event: Any, progress: Progress) -> Iterator[str]:
        match event:
            case {"thread_id": str(session)}:
                progress.session = session
            case {"item": {"type": "agent_message", "text": str(text)}}:
                progress.reply = text
                yield text
            case {"type": "item.started", "item": {"type": "command_execution", "command": str(command)}}:
                yield f"$ {command}"
            case {"type": "item.completed", "item": {"type": "command_execution", "status": "failed"} as item}:
                yield failure_line(item.get("aggregated_output"))
            case {"type": "item.completed", "item": {"type": "file_change", "changes": list(changes)}}:
                yield from (f"{change.get('kind')} {change.get('path')}" for change in changes)
            case {"type": "item.started", "item": {"type": "mcp_tool_call", "tool": str(tool)}}:
                yield tool
            case {"usage": {"input_tokens": int(read), "output_tokens": int(written)} as usage}:
                cached = usage.get("cached_input_tokens") or 0
                progress.usage["all"], progress.finished = Usage(progress.model, read - cached, cached, written), True
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                progress.error = message
            case {"type": "error", "message": str(message)}:
                yield message
