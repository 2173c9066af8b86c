"""A judge that asks a language model: a cheap one whether to look, then a capable one what to keep."""

from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import TypeVar

import msgspec

from curator.config import JudgeConfig
from curator.errors import JudgeFailed
from curator.files import read_text
from curator.judge.claims import likeness
from curator.judge.judge import Likeness, Nearest, Operation, Pair, Signal, Verb
from curator.judge.models.choose import model_id
from curator.judge.models.model import Answer, Question
from curator.model import Category, Memory, Speaker
from curator.text import head_and_tail, shorten
from curator.turns import EDIT, SHELL, Excerpt, Turn

T = TypeVar("T")

_GATE_TOKENS = 200
_JUDGE_TOKENS = 3000
_ASSISTANT_CHARACTERS = 1200
_ERROR_CHARACTERS = 500


def strict_object(**properties: object) -> dict[str, object]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


_TEXT = {"type": "string"}
_GATE_SCHEMA = strict_object(worth_keeping={"type": "boolean"})
_OPERATION = strict_object(
    verb={"type": "string", "enum": [verb.value for verb in Verb]},
    target={"anyOf": [_TEXT, {"type": "null"}]},
    category={"type": "string", "enum": [category.value for category in Category]},
    everywhere={"type": "boolean"},
    importance={"type": "number"},
    **dict.fromkeys(("quote", "text", "name", "reason", "command", "error"), _TEXT),
)
_JUDGE_SCHEMA = strict_object(operations={"type": "array", "items": _OPERATION})


_COMPARE_SCHEMA = strict_object(
    verdicts={"type": "array", "items": {"type": "string", "enum": [v.value for v in Likeness]}}
)
_WORTH_ASKING = 0.7
_MOST_PAIRS = 40


class _Verdicts(msgspec.Struct):
    verdicts: list[Likeness]


class _Worth(msgspec.Struct):
    worth_keeping: bool


class _Operations(msgspec.Struct):
    operations: list[Operation]


class ModelJudge:
    def __init__(self, ask: Callable[[Question], Answer], config: JudgeConfig, own_prompts: Path) -> None:
        self._ask = ask
        self._config = config
        self._own_prompts = own_prompts

    def judge(self, excerpt: Excerpt, signals: Sequence[Signal], nearest: Nearest) -> list[Operation]:
        if not any(signal.certain for signal in signals):
            shown = _excerpt(excerpt, signals, whole=False)
            question = Question(
                "gate", self._config.gate_model, self._prompt("gate"), shown, _GATE_SCHEMA, _GATE_TOKENS
            )
            if not parsed(self._ask(question), _Worth).worth_keeping:
                return []
        return operations_of(self._ask(self.question(excerpt, signals, nearest())))

    def compare(self, pairs: Sequence[Pair], duplicate_cosine: float) -> list[Likeness]:
        """The closest pairs go to the model in one call. The rest are left to the words, as the local judge does."""
        verdicts = [likeness(pair, duplicate_cosine) for pair in pairs]
        asked = [
            i for i, pair in enumerate(pairs) if pair.cosine >= _WORTH_ASKING or verdicts[i] is not Likeness.DISTINCT
        ][:_MOST_PAIRS]
        if asked:
            prompt = "\n".join(
                f"{n}. {msgspec.json.encode([pairs[i].older.text, pairs[i].newer.text]).decode()}"
                for n, i in enumerate(asked, 1)
            )
            question = Question(
                "compare",
                model_id(self._config),
                self._prompt("compare"),
                f"PAIRS\n{prompt}",
                _COMPARE_SCHEMA,
                _JUDGE_TOKENS,
            )
            if len(answers := parsed(self._ask(question), _Verdicts).verdicts) != len(asked):
                raise JudgeFailed(
                    "The judge failed: it did not answer for every pair.", "Nothing was changed; try again."
                )
            for i, answer in zip(asked, answers, strict=True):
                verdicts[i] = answer
        return verdicts

    def question(self, excerpt: Excerpt, signals: Sequence[Signal], nearest: Sequence[Memory]) -> Question:
        prompt = f"MEMORIES\n{memory_lines(nearest)}\n\n{_excerpt(excerpt, signals, whole=True)}"
        return Question("judge", model_id(self._config), self._prompt("judge"), prompt, _JUDGE_SCHEMA, _JUDGE_TOKENS)

    def _prompt(self, name: str) -> str:
        own = self._own_prompts / f"{name}.md"
        return (
            read_text(own, 1 << 20) if own.exists() else files(__package__).joinpath(f"prompts/{name}.md").read_text()
        )


def operations_of(answer: Answer) -> list[Operation]:
    return [msgspec.structs.replace(found, turn=None) for found in parsed(answer, _Operations).operations]


def parsed(answer: Answer, kind: type[T]) -> T:
    try:
        if not answer.fault:
            return msgspec.json.decode(answer.body, type=kind)
        fault = answer.fault
    except (msgspec.DecodeError, UnicodeError):
        fault = "the answer is malformed"
    raise JudgeFailed(f"The judge failed: {fault}.", "The excerpt is tried again on the next run.")


def memory_lines(memories: Sequence[Memory]) -> str:
    rows = (
        {"id": m.id, "status": m.status, "said": m.last_said.date(), "text": shorten(m.text, 400)} for m in memories
    )
    return "\n".join(msgspec.json.encode(row).decode() for row in rows) or "(none)"


def _excerpt(excerpt: Excerpt, signals: Sequence[Signal], *, whole: bool) -> str:
    """As JSON lines, so that no text can pose as another speaker. The gate sees only the turns around the signals."""
    marked = {i for signal in signals for i in range(signal.turns[0] - 1, signal.turns[-1] + 1)}
    lines = [f"EXCERPT of {excerpt.turns[-1].at.date()}"]
    for i, turn in enumerate(excerpt.turns):
        if i == excerpt.start:
            lines.append("NEW TURNS")
        if i in marked or (whole and i >= excerpt.start - 4 and turn.tool in ("", SHELL, EDIT)):
            lines.append(msgspec.json.encode(_turn(turn, i in marked)).decode())
    return "\n".join(lines)


def _turn(turn: Turn, marked: bool) -> dict[str, str]:
    if turn.speaker is Speaker.TOOL:
        output = {"failed": head_and_tail(turn.text, _ERROR_CHARACTERS)} if turn.failed else {}
        return {turn.tool: shorten(turn.target, 300 if marked else 100), **output}
    if turn.speaker is Speaker.PERSON:
        return {"person": turn.text, **({"about": shorten(turn.target, 200)} if turn.target else {})}
    return {"assistant": head_and_tail(turn.text, _ASSISTANT_CHARACTERS * (2 if marked else 1))}
