"""The settings, their defaults and their limits."""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct, field

JudgeName = Literal["local", "claude", "codex", "gemini", "anthropic", "openai"]
JUDGE_NAMES: tuple[JudgeName, ...] = get_args(JudgeName)
Amount = Annotated[float, Meta(ge=0, le=1e9)]
Count = Annotated[int, Meta(ge=0, le=10**9)]
Positive = Annotated[int, Meta(ge=1, le=10**9)]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class JudgeConfig(Section, frozen=True):
    name: JudgeName = "local"
    # Empty is the judge's own default.
    model: str = ""
    # Unused, and accepted so that an older config still loads.
    gate_model: str = "claude-haiku-5-5"
    url: str = ""
    batch_characters: Positive = 200_000
    daily_usd: Amount = 1.0
    daily_calls: Count = 200
    # Anthropic's SDK reckons with 450 s for an answer of 16,000 tokens.
    timeout_seconds: Positive = 600
    claude_command: str = "claude"
    codex_command: str = "codex"
    gemini_command: str = "gemini"
    # Dollars for a million tokens in and out, by a part of the model's id or by the judge's name.
    prices: dict[str, tuple[Amount, Amount]] = field(default_factory=dict)


class EmbeddingsConfig(Section, frozen=True):
    provider: Literal["local", "openai", "google", "ollama", "none"] = "local"
    model: str = ""
    url: str = ""


class ContextConfig(Section, frozen=True):
    budget: Count = 800
    prompt_budget: Count = 500
    prompt_memories: Count = 5
    passages: Count = 2
    # Whether the person is told in their agent what was learned.
    announce: bool = True


class ArchiveConfig(Section, frozen=True):
    enabled: bool = True
    retention_days: Annotated[int, Meta(ge=0, le=36500)] = 0


class ImportsConfig(Section, frozen=True):
    # Whether the agents' own memory files are read with their transcripts.
    agent_notes: bool = True


class ConsolidationConfig(Section, frozen=True):
    hours: Count = 24
    new_memories: Count = 5
    duplicate_cosine: Annotated[float, Meta(ge=0.5, le=1)] = 0.92
    retire_share: Annotated[float, Meta(ge=0, le=1)] = 0.2


class StoreConfig(Section, frozen=True):
    encrypt: bool = False
    uri: Annotated[str, Meta(pattern="^(s3://.+)?$")] = ""
    endpoint: str = ""
    region: str = ""
    user: str = ""


class PrivacyConfig(Section, frozen=True):
    exclude: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ("off the record",)


class ServerConfig(Section, frozen=True):
    idle_seconds: Positive = 1800


class OrchestratorConfig(Section, frozen=True):
    board: str = ""
    status_field: str = "Status"
    ready_column: str = "Ready-For-Dev"
    in_progress_column: str = "In Progress"
    review_column: str = "Ready-For-Review"
    approved_column: str = "Cherry-Picked"
    done_column: str = "Done"
    parked_column: str = "Parked"
    remote: str = ""
    gate: str = ""
    setup: str = ""
    base: str = ""
    copy_files: tuple[str, ...] = ()
    prompt: str = ""
    max_file_mb: Amount = 1.0
    gate_network: bool = False
    sandbox: Literal["auto", "bubblewrap", "none"] = "auto"
    sandbox_agent: Literal["auto", "always", "never"] = "auto"
    sandbox_command: tuple[str, ...] = ()
    sandbox_paths: tuple[str, ...] = ()
    sandbox_variables: tuple[str, ...] = ()
    agent: Literal["claude-code", "codex", "gemini"] = "claude-code"
    agent_command: str = ""
    agent_arguments: tuple[str, ...] = ()
    model: str = ""
    allowed_tools: tuple[str, ...] = ()
    bypass_permissions: bool = False
    trust_queued_issues: bool = False
    progress_comment: bool = True
    concurrency: Positive = 1
    timeout_minutes: Amount = 45.0
    stall_minutes: Amount = 10.0
    max_cost_usd: Amount = 5.0
    max_rounds: Count = 3
    # For all of this machine's runs together. Zero is no limit.
    daily_usd: Amount = 0.0
    claim_minutes: Annotated[float, Meta(ge=0.01, le=1e6)] = 10.0
    merge_method: Literal["squash", "merge", "rebase"] = "squash"


class Config(Section, frozen=True):
    judge: JudgeConfig = JudgeConfig()
    embeddings: EmbeddingsConfig = EmbeddingsConfig()
    context: ContextConfig = ContextConfig()
    privacy: PrivacyConfig = PrivacyConfig()
    server: ServerConfig = ServerConfig()
    orchestrator: OrchestratorConfig = OrchestratorConfig()
    archive: ArchiveConfig = ArchiveConfig()
    store: StoreConfig = StoreConfig()
    consolidation: ConsolidationConfig = ConsolidationConfig()
    imports: ImportsConfig = ImportsConfig()
