"""Claude Code."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from curator.config import OrchestratorConfig
from orchestrator.workers.worker import Progress, Usage, failure_line, tool_line


class ClaudeWorker:
    program = "claude"
    variables: tuple[str, ...] = ("ANTHROPIC_", "CLAUDE_")
    transcripts = "projects"
    runs_unconfined = True

    def folder(self, env: Mapping[str, str], home: Path) -> Path:
        return Path(env.get("CLAUDE_CONFIG_DIR") or home / ".claude")

    def arguments(self, config: OrchestratorConfig, commands: Sequence[str], budget_usd: float) -> list[str]:
        # It matches each part of a compound command by itself.
        parts = (part.strip() for command in commands for part in re.split(r"&&|\|\||;", command))
        allowed = dict.fromkeys(("git diff", "git log", "git status", *filter(None, parts)))
        tools = [*(f"Bash({command}:*)" for command in allowed), *config.allowed_tools]
        mode = "bypassPermissions" if config.bypass_permissions else "acceptEdits"
        streamed = ["-p", "--output-format", "stream-json", "--verbose", "--max-budget-usd", f"{budget_usd:.4f}"]
        return [*streamed, "--permission-mode", mode, "--allowedTools", *tools]

    def read(self, event: Any, progress: Progress) -> Iterator[str]:
        match event:
            case {"type": "system", "session_id": str(session), "model": str(model)}:
                progress.session, progress.model = session, model
            case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": int(seconds)}}:
                progress.resets_at = datetime.fromtimestamp(seconds, UTC)
            case {"type": "result"}:
                said, progress.reply = progress.reply, str(event.get("result") or "")
                progress.cost_usd, progress.finished = event.get("total_cost_usd"), True
                errors = "\n".join(map(str, event.get("errors") or ()))
                progress.error = (
                    (progress.reply or errors or str(event.get("subtype"))) if event.get("is_error") else ""
                )
                if (last := progress.error or progress.reply) != said:
                    yield last
            case {"type": str(speaker), "message": dict(message)}:
                yield from _read_message(speaker, message, progress)


def _read_message(speaker: str, message: dict[str, Any], progress: Progress) -> Iterator[str]:
    if usage := message.get("usage"):
        progress.usage[str(message.get("id"))] = Usage(
            progress.model,
            (usage.get("input_tokens") or 0) + (usage.get("cache_creation_input_tokens") or 0),
            usage.get("cache_read_input_tokens") or 0,
            usage.get("output_tokens") or 0,
        )
    for block in message.get("content") or ():
        match block:
            case {"type": "text", "text": str(text)} if speaker == "assistant":
                progress.reply = text
                yield text
            case {"type": "tool_use", "name": str(name), "input": dict(given)}:
                yield tool_line(name, given)
            case {"type": "tool_result", "is_error": True}:
                yield failure_line(block.get("content"))
