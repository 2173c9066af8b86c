"""Codex's rollout files. Most store each message twice, and then the event says best what the person typed."""

from datetime import datetime
from typing import Any, NamedTuple

from msgspec import Raw, Struct
from msgspec.structs import replace

from curator.language.text import digest
from curator.model import Speaker
from curator.model.turns import EDIT, QUESTION, SHELL, Turn
from curator.repository import normal_remote
from pipelines.readers import codex_calls
from pipelines.readers.actions import answered
from pipelines.readers.codex_calls import Outcome, Step
from pipelines.readers.reader import LineDecoder
from pipelines.readers.speech import LONGEST_COMMAND, LONGEST_ERROR, moment, spoken, typed


class _Line(Struct, gc=False):
    type: str = ""
    timestamp: str | float | None = None
    payload: Raw = Raw()


class _Text(Struct, gc=False):
    text: str | None = None


class _Item(Struct, gc=False):
    type: str = ""
    id: str | None = None
    content: Raw = Raw()
    command: str | list[str] | None = None
    aggregated_output: Raw = Raw()
    exit_code: int | None = None
    status: str | None = None
    changes: dict[str, Raw] | list[Any] | None = None


class _Git(Struct, gc=False):
    branch: str | None = None
    repository_url: str | None = None


class _Payload(Struct, gc=False):
    type: str = ""
    id: str | None = None
    cwd: str | None = None
    git: _Git | None = None
    source: Any = None
    role: str | None = None
    content: Raw = Raw()
    num_turns: int = 0
    action: Any = None
    message: Any = None
    item: _Item | None = None
    name: str | None = None
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    output: Any = None


_decode_line = LineDecoder(_Line)
_decode_payload = LineDecoder(_Payload)
_decode_texts: LineDecoder[list[_Text] | str | None] = LineDecoder(list[_Text] | str | None)  # type: ignore[arg-type]
_REQUEST = "## My request for Codex:"


class _Call(NamedTuple):
    key: str | None
    steps: list[Step]
    offset: int
    # How many tools had been reported as events by then.
    reported: int


class CodexReader:
    def __init__(self, session: str, since: datetime) -> None:
        self.session = session
        self._at = since
        self._cwd = self._branch = self._remote = ""
        self._described = self._delegated = self._has_events = False
        self._calls: dict[str | None, _Call] = {}
        self._reported = 0
        self._last: tuple[Speaker, str] | None = None
        # A rollback counts prompts, also those with no words, which have no id.
        self._prompts: list[str | None] = []
        self._stand_in: Turn | None = None

    def turns(self, line: bytes, offset: int) -> list[Turn]:
        parsed = _decode_line(line)
        if parsed.type not in ("session_meta", "turn_context", "event_msg", "response_item") or not parsed.payload:
            return []
        payload = _decode_payload(parsed.payload)
        self._at = moment(parsed.timestamp, self._at)
        if parsed.type == "event_msg":
            return self._event(payload, offset)
        if parsed.type == "response_item":
            return self._plain_message(payload, offset) if payload.type == "message" else self._call(payload, offset)
        self._cwd = payload.cwd or self._cwd
        if parsed.type == "session_meta" and not self._described:  # A fork goes on to copy its parent's.
            self._described, git = True, payload.git or _Git()
            self.session = payload.id or self.session
            self._branch, self._remote = git.branch or "", normal_remote(git.repository_url or "")
            self._delegated = "subagent" in str(payload.source).lower()
        return []

    def _event(self, payload: _Payload, offset: int) -> list[Turn]:
        if payload.type == "thread_rolled_back" and payload.num_turns > 0:
            withdrawn, self._prompts = self._prompts[-payload.num_turns :], self._prompts[: -payload.num_turns]
            return [self._rewind(key, offset) for key in reversed(withdrawn) if key]
        if payload.type in ("turn_aborted", "task_complete"):
            self._last = None
        if payload.type in ("user_message", "agent_message") and isinstance(payload.message, str):
            return self._told(payload.type == "user_message", payload.message, None, offset)
        if payload.type != "item_completed" or not (item := payload.item):
            return []
        if item.type in ("UserMessage", "AgentMessage"):
            return self._told(item.type == "UserMessage", _text(item.content), item.id, offset)
        if item.type == "CommandExecution":
            steps = [Step(SHELL, codex_calls.command_of(item.command))]
        elif item.type == "FileChange" and isinstance(item.changes, dict):
            steps = [Step(EDIT, path) for path in item.changes]
        else:
            return []
        self._reported += 1
        self._calls.pop(item.id, None)
        failed = item.status in ("failed", "declined") or bool(item.exit_code)
        return self._tools(
            _Call(item.id, steps, offset, 0), Outcome(failed, _text(item.aggregated_output) if failed else "")
        )

    def _plain_message(self, payload: _Payload, offset: int) -> list[Turn]:
        """As the model saw it. It stands in for the event, in a file that has shown none."""
        if self._has_events or payload.role not in ("user", "assistant"):
            return []
        turns = self._message(payload.role == "user", _text(payload.content), None, offset)
        if turns and not (self._stand_in and self._stand_in.speaker is turns[0].speaker):
            self._stand_in = turns[0]
        return turns

    def _told(self, from_person: bool, text: str, key: str | None, offset: int) -> list[Turn]:
        self._has_events, stand_in, self._stand_in = True, self._stand_in, None
        if not stand_in or from_person != (stand_in.speaker is Speaker.PERSON):
            return self._message(from_person, text, key, offset)
        if stand_in.id in self._prompts:
            del self._prompts[self._prompts.index(stand_in.id) :]
        return [self._rewind(stand_in.id, offset), *self._message(from_person, text, key, offset)]

    def _message(self, from_person: bool, text: str, key: str | None, offset: int) -> list[Turn]:
        speaker = Speaker.PERSON if from_person else Speaker.ASSISTANT
        text = typed(text.rpartition(_REQUEST)[2]) if from_person else spoken(text)
        if (from_person and self._delegated) or self._last == (speaker, text):
            return []
        if not text:
            if from_person and self._has_events:
                self._last = (speaker, text)
                self._prompts.append(None)
            return []
        self._last = (speaker, text)
        key = key if key and len(key) > 16 else digest(self._at, text)  # Early versions number items from 1.
        if from_person:
            self._prompts.append(key)
        return [self._turn(key, speaker, text, offset=offset)]

    def _call(self, payload: _Payload, offset: int) -> list[Turn]:
        if not payload.type.endswith("call_output"):
            given = payload.arguments or payload.input or payload.action
            steps = codex_calls.steps_of(payload.name or payload.type.removesuffix("_call"), given)
            if steps:
                self._calls[payload.call_id] = _Call(payload.call_id, steps, offset, self._reported)
            elif payload.name in ("write_stdin", "wait") and (
                call := self._calls.pop(codex_calls.waits_for(given), None)
            ):
                self._calls[payload.call_id] = call
            return []
        call = self._calls.pop(payload.call_id, None)
        if call is None or call.steps[0].tool == QUESTION:
            return self._answers(call, payload) if call else []
        if call.reported < self._reported:  # Events have told of it already.
            return []
        outcome = codex_calls.outcome_of(payload.output, call.steps[-1].target)
        if outcome.running:
            self._calls[outcome.running] = call
            return []
        return self._tools(call, outcome)

    def _answers(self, call: _Call, payload: _Payload) -> list[Turn]:
        if self._delegated:
            return []
        questions, turns = {step.key: step.target for step in call.steps}, []
        asked = self._turn("", Speaker.ASSISTANT, "", offset=call.offset)
        for key, written in codex_calls.answers_in(payload.output).items():
            turns += answered(
                asked, questions.get(key, ""), written, (digest(call.key, key, "asked"), digest(call.key, key))
            )
        return turns

    def _tools(self, call: _Call, outcome: Outcome) -> list[Turn]:
        """Of a script's several steps, the last is taken to be the one that failed, unless each has its status."""
        self._last = self._stand_in = None
        turns = []
        each = outcome.each if len(outcome.each) == len(call.steps) else None
        for i, step in enumerate(call.steps):
            is_blamed = each[i] if each else step is call.steps[-1] or step.tool == call.steps[-1].tool == EDIT
            failed = outcome.failed and is_blamed
            error = spoken(outcome.error, LONGEST_ERROR) if failed else ""
            turn = self._turn(digest(call.key or self._at, step.target), Speaker.TOOL, error, offset=call.offset)
            turns.append(replace(turn, tool=step.tool, target=spoken(step.target, LONGEST_COMMAND), failed=failed))
        return turns

    def _rewind(self, key: str, offset: int) -> Turn:
        self._last = None
        return replace(self._turn(key, Speaker.INJECTED, "", offset=offset), rewinds=True)

    def _turn(self, key: str, speaker: Speaker, text: str, *, offset: int) -> Turn:
        return Turn(key, speaker, text, self._at, self._cwd, self._branch, offset=offset, remote=self._remote)


def _text(content: Raw) -> str:
    parts = _decode_texts(content) if content else None
    return parts if isinstance(parts, str) else "\n".join(part.text or "" for part in parts or ())
