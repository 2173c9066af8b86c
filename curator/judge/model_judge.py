"""A judge that has a language model read a project's words, many sessions at once."""

from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import TypeVar

import msgspec

from curator.config import JudgeConfig
from curator.errors import JudgeFailed
from curator.files import read_text
from curator.judge.encoder import shipped_encoder
from curator.judge.judge import Citation, Gathered, Judge, Operation, Pair, Verb
from curator.judge.models.choose import model_id
from curator.judge.models.model import Answer, Question
from curator.judge.request import request
from curator.language.claims import Likeness
from curator.model import Category

T = TypeVar("T")

# Thinking counts as output, so there is far more room than the operations take: about a token for 40 characters asked.
_LEAST_ANSWER_TOKENS = 16_000
_CHARACTERS_AN_ANSWER_TOKEN = 6
_MOST_ANSWER_TOKENS = 32_000
_WORTH_ASKING = 0.7
_MOST_PAIRS = 40
_MALFORMED = "the answer is malformed"


def _strict_object(**properties: object) -> dict[str, object]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


_TEXT = {"type": "string"}
_OPERATION = _strict_object(
    verb={"type": "string", "enum": [verb.value for verb in Verb]},
    target={"anyOf": [_TEXT, {"type": "null"}]},
    quote=_TEXT,
    repeats={"type": "array", "items": _TEXT},
    text=_TEXT,
    category={"type": "string", "enum": [category.value for category in Category]},
    everywhere={"type": "boolean"},
    importance={"type": "number"},
    **dict.fromkeys(("name", "command", "error", "remedy"), _TEXT),
)
_JUDGE_SCHEMA = _strict_object(operations={"type": "array", "items": _OPERATION})
_COMPARE_SCHEMA = _strict_object(
    verdicts={"type": "array", "items": {"type": "string", "enum": [likeness.value for likeness in Likeness]}}
)


class _Answered(msgspec.Struct):
    verb: Verb
    quote: str
    repeats: list[str] = []
    text: str = ""
    target: str | None = None
    category: Category = Category.ENTITY
    everywhere: bool = False
    importance: float = 0.5
    name: str = ""
    command: str = ""
    error: str = ""
    remedy: str = ""


class _Operations(msgspec.Struct):
    operations: list[msgspec.Raw]


class _Verdicts(msgspec.Struct):
    verdicts: list[Likeness]


class ModelJudge:
    paid = True

    def __init__(
        self, version: str, ask: Callable[[Question], Answer], config: JudgeConfig, own_prompts: Path, free: Judge
    ) -> None:
        """The `free` judge compares the pairs that are not worth a call."""
        self.version = version
        self.capacity = config.batch_characters
        self._ask = ask
        self._config = config
        self._own_prompts = own_prompts
        self._free = free

    def judge(self, gathered: Gathered) -> list[Operation]:
        return operations_of(self._ask(self.question(gathered)))

    def question(self, gathered: Gathered) -> Question:
        return self._question("judge", request(gathered, shipped_encoder(), self.capacity), _JUDGE_SCHEMA)

    def compare(self, pairs: Sequence[Pair], duplicate_cosine: float) -> list[Likeness]:
        verdicts = self._free.compare(pairs, duplicate_cosine)
        doubtful = (i for i, p in enumerate(pairs) if p.cosine >= _WORTH_ASKING or verdicts[i] is not Likeness.DISTINCT)
        if asked := list(doubtful)[:_MOST_PAIRS]:
            texts = (msgspec.json.encode([pairs[i].older.text, pairs[i].newer.text]).decode() for i in asked)
            prompt = "PAIRS\n" + "\n".join(f"{number}. {text}" for number, text in enumerate(texts, 1))
            answers = _parsed(self._ask(self._question("compare", prompt, _COMPARE_SCHEMA)), _Verdicts).verdicts
            if len(answers) != len(asked):
                raise JudgeFailed(
                    "The judge failed: it did not answer for every pair.", "Nothing was changed; try again."
                )
            for i, answer in zip(asked, answers, strict=True):
                verdicts[i] = answer
        return verdicts

    def _question(self, purpose: str, prompt: str, schema: dict[str, object]) -> Question:
        own = self._own_prompts / f"{purpose}.md"
        shipped = files(__package__).joinpath(f"prompts/{purpose}.md")
        system = read_text(own, 1 << 20) if own.exists() else shipped.read_text("utf-8")
        room = min(_MOST_ANSWER_TOKENS, max(_LEAST_ANSWER_TOKENS, len(prompt) // _CHARACTERS_AN_ANSWER_TOKEN))
        return Question(purpose, model_id(self._config), system, prompt, schema, room)


def operations_of(answer: Answer) -> list[Operation]:
    """Raises JudgeFailed, unless some of it is well formed. The rest is left with no quote, and so is refused."""
    operations = [_operation(raw) for raw in _parsed(answer, _Operations).operations]
    if operations and not any(operation.citations for operation in operations):
        raise _failure(_MALFORMED)
    return operations


def _operation(raw: msgspec.Raw) -> Operation:
    try:
        found = msgspec.json.decode(raw, type=_Answered)
    except (msgspec.DecodeError, UnicodeError):
        return Operation(Verb.ADD, ())
    return Operation(
        found.verb,
        tuple(Citation(quote) for quote in (found.quote, *found.repeats)),
        text="" if found.verb is Verb.NOOP else found.text,
        target=found.target or None,
        name=found.name,
        category=found.category,
        everywhere=found.everywhere,
        importance=found.importance,
        command=found.command,
        error=found.error,
        remedy=found.remedy,
    )


def _parsed(answer: Answer, kind: type[T]) -> T:
    if answer.fault:
        raise _failure(answer.fault)
    try:
        return msgspec.json.decode(answer.body, type=kind)
    except (msgspec.DecodeError, UnicodeError):
        raise _failure(_MALFORMED) from None


def _failure(fault: str) -> JudgeFailed:
    return JudgeFailed(f"The judge failed: {fault}.", "The next run tries again, with less at once.")
