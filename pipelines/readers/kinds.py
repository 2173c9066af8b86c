"""The kinds of record that each agent is known to write, so that a changed format is noticed and not passed over."""

from enum import Enum, auto

from msgspec import Raw, Struct, field

from curator.agents import CLAUDE, CODEX, COPILOT, CURSOR, GEMINI, OPENCODE
from pipelines.readers.reader import LineDecoder, Unreadable


class Record(Enum):
    """What a line that gave no turn is."""

    # Also a prompt, since it may be only a slash command.
    BOOKKEEPING = auto()
    # It is only written once there is a conversation.
    REPLY = auto()
    # Of no known kind, but shaped like bookkeeping. Claude Code adds such kinds with most releases.
    NOVEL = auto()
    UNKNOWN = auto()


class Outline(Struct, gc=False):
    """A line's kind, and which of the usual bodies it has."""

    type: str = ""
    role: str = ""
    message: Raw = Raw()
    content: Raw = Raw()
    data: Raw = Raw()
    uuid: Raw = Raw()
    sessionId: Raw = Raw()
    update: Raw = field(name="$set", default=Raw())
    rewind: Raw = field(name="$rewindTo", default=Raw())


_decode = LineDecoder(Outline)
_REPLIES = {
    CLAUDE: "assistant",
    CODEX: "turn_context",
    GEMINI: "gemini",
    OPENCODE: "tool",
    COPILOT: "assistant.message",
    CURSOR: "turn_ended",
}
# Copilot CLI has over a hundred kinds, so they are known by the part before the dot, except where we read them.
_KINDS = {
    CLAUDE: """user system attachment summary progress queue-operation file-history-snapshot file-history-delta
        attribution-snapshot permission-mode mode last-prompt custom-title ai-title tag agent-name agent-color
        agent-setting pr-link worktree-state content-replacement cost-state bridge-session frame-link atis-latch
        api-request api-request-route api-request-shape api-request-blob call-started tools-used started result""",
    CODEX: """session_meta event_msg response_item compacted world_state token_usage_record retained_context
        realtime_item security_risk_score inter_agent_communication inter_agent_communication_metadata""",
    GEMINI: "user info error warning",
    OPENCODE: "session text",
    COPILOT: """user.message tool.execution_start tool.execution_complete tool.user_requested abort agent assistant
        auto_mode_switch capabilities command commands elicitation exit_plan_mode external_tool hook human_response mcp
        mcp_app model pending_messages permission prompt_cache_break sampling sandbox session session_limits_exhausted
        skill subagent system tool_search ui user_input workflow""",
    CURSOR: "",
}
_KNOWN = {agent: frozenset(kinds.split()) for agent, kinds in _KINDS.items()}


def outline(line: bytes) -> Outline:
    """Empty for what is not a record."""
    try:
        return _decode(line)
    except Unreadable:
        return Outline()


def record_of(agent: str, line: bytes) -> Record:
    found = outline(line)
    if found.type == "user" and not (found.message or found.content):
        return Record.UNKNOWN
    if found.type == _REPLIES[agent]:
        return Record.REPLY
    is_known = found.type in _KNOWN[agent] or found.type.partition(".")[0] in _KNOWN[agent]
    if agent == GEMINI and not found.type:
        is_known = bool(found.sessionId or found.update or found.rewind)
    elif agent == CURSOR:
        is_known = found.role in ("user", "assistant", "system", "tool") and bool(found.message)
    if is_known:
        return Record.BOOKKEEPING
    # Its conversation is a chain of records with a uuid each.
    is_aside = agent == CLAUDE and found.sessionId and not (found.uuid or found.message or found.content)
    return Record.NOVEL if is_aside else Record.UNKNOWN
