"""The agents that do the work. Each takes its prompt on standard input and streams JSON events."""

from curator.config import Config
from orchestrator.workers.claude import ClaudeWorker
from orchestrator.workers.codex import CodexWorker
from orchestrator.workers.gemini import GeminiWorker
from orchestrator.workers.worker import Worker


def worker_for(config: Config) -> Worker:
    workers: dict[str, Worker] = {"claude-code": ClaudeWorker(), "codex": CodexWorker(), "gemini": GeminiWorker()}
    return workers[config.orchestrator.agent]
