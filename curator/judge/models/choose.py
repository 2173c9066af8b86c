"""The model that the config names. Each is imported only when chosen: Anthropic's SDK takes over a second."""

import os

from curator.config import JudgeConfig
from curator.errors import BadUsage
from curator.judge.models.model import Model

_CLAUDE_MODEL = "claude-sonnet-5-6"
_OPENAI_MODEL = "gpt-6.1-terra"
_OPENAI_URL = "https://api.openai.com/v1"


def model_for(config: JudgeConfig) -> Model:
    """Raises JudgeUnavailable if its command or its key is missing."""
    match config.name:
        case "anthropic":
            from curator.judge.models.anthropic import AnthropicModel

            return AnthropicModel(config.timeout_seconds)
        case "claude":
            from curator.judge.models.claude import ClaudeModel

            return ClaudeModel(config.claude_command, config.timeout_seconds)
        case "codex":
            from curator.judge.models.codex import CodexModel

            return CodexModel(config.codex_command, config.timeout_seconds)
        case "gemini":
            from curator.judge.models.gemini import GeminiModel

            return GeminiModel(config.gemini_command, config.timeout_seconds)
        case "openai":
            from curator.judge.models.openai import OpenAIModel

            return OpenAIModel(server_url(config), config.timeout_seconds)
        case "local":
            raise BadUsage("The local judge asks no model.", "Choose another with --judge.")


def model_id(config: JudgeConfig) -> str:
    """What goes into a Question. Empty leaves the choice to the CLI or the server."""
    if config.model or config.name in ("codex", "gemini"):
        return config.model
    if config.name == "openai":
        return _OPENAI_MODEL if server_url(config) == _OPENAI_URL else ""
    return _CLAUDE_MODEL


def server_url(config: JudgeConfig) -> str:
    """Where the openai judge asks."""
    return (config.url or os.environ.get("OPENAI_BASE_URL") or _OPENAI_URL).rstrip("/")
