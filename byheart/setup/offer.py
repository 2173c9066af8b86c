"""The model judge that this machine has at hand, and what choosing it means."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass

from byheart import config_file
from byheart.opening import Parts
from curator.agents import CLAUDE, CODEX, GEMINI
from curator.config import JudgeConfig
from curator.errors import ByheartError
from curator.judge.models.choose import server_url
from pipelines.readers import discovery


@dataclass(frozen=True)
class Offer:
    """The estimate is for judging the transcripts on this machine from their start. It is 0 if it cannot be made."""

    judge: str
    recipient: str
    transcripts: int
    calls: int
    characters: int
    estimate_usd: float
    daily_usd: float


def recommended(config: JudgeConfig) -> str | None:
    """Of the agents whose command is found, the one that was used last."""
    commands = {
        CLAUDE: ("claude", config.claude_command),
        CODEX: ("codex", config.codex_command),
        GEMINI: ("gemini", config.gemini_command),
    }
    found = [agent for agent, (_, command) in commands.items() if shutil.which(os.path.expanduser(command))]
    used = {t.agent: t.modified for t in sorted(discovery.discover(), key=lambda transcript: transcript.modified)}
    return commands[max(found, key=lambda agent: used.get(agent, 0))][0] if found else None


def offer(parts: Parts, judge: str) -> Offer:
    from pipelines.curate.preview import Cost, cost_of_history

    config = config_file.with_judge(parts.config, judge)
    recipients = {
        "claude": "Anthropic, through Claude Code on your login",
        "codex": "Codex's provider, on your login",
        "gemini": "Google, through Gemini CLI on your login",
        "anthropic": "Anthropic's API, on your key",
        "openai": server_url(config.judge),
    }
    transcripts, cost = discovery.discover(), Cost(0, 0, 0)
    with suppress(ByheartError):  # A locked store must not keep the agents from being connected.
        cost = cost_of_history(parts.store, parts.indexes, config, transcripts=transcripts)
    usd = round(cost.usd, 2)
    return Offer(judge, recipients[judge], len(transcripts), cost.calls, cost.characters, usd, config.judge.daily_usd)
