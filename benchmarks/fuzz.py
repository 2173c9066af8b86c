"""Fuzz the readers, the importers and the query parser:

uv run --with atheris python -m benchmarks.fuzz -max_total_time=120
"""

import json
import random
import sys
from contextlib import suppress
from datetime import UTC, datetime

import atheris

with atheris.instrument_imports(include=["curator", "pipelines"]):
    from curator.errors import ByheartError
    from curator.judge.choose import free_judge
    from curator.judge.judge import Gathered
    from curator.language.query import parse
    from curator.model import Source
    from curator.model.turns import Excerpt
    from pipelines.curate.gather import gather
    from pipelines.imports import records
    from pipelines.imports.sources import open_text
    from pipelines.readers.claude import ClaudeReader
    from pipelines.readers.codex import CodexReader
    from pipelines.readers.gemini import GeminiReader
    from pipelines.readers.reader import Unreadable

NOW = datetime.now(UTC)
SEEDS = [
    {
        "type": "assistant",
        "message": {
            "content": [
                {"type": "text", "text": "1. a\n2. b, I'd use b"},
                {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "make"}},
            ]
        },
    },
    {
        "type": "user",
        "timestamp": "2026-01-01",
        "message": {
            "content": [
                {"type": "tool_result", "tool_use_id": "t", "is_error": True, "content": "x"},
                {"type": "text", "text": "no, never do that"},
            ]
        },
    },
    {
        "type": "event_msg",
        "payload": {
            "type": "item_completed",
            "item": {"type": "CommandExecution", "command": ["a"], "exit_code": 1, "aggregated_output": "e"},
        },
    },
    {
        "type": "gemini",
        "id": "1",
        "content": "a",
        "toolCalls": [
            {
                "name": "run_shell_command",
                "args": {"command": "a"},
                "status": "error",
                "result": [{"functionResponse": {"response": {"output": "x"}}}],
            }
        ],
    },
    {
        "results": [
            {
                "memory": "a",
                "uri": "rememora://projects/a",
                "fact": "f",
                "created_at": "1/13/2025",
                "importance": "5%",
                "tags": "a",
                "metadata": {},
            }
        ]
    },
]


def mutated(value, data, rng):
    """Raw bytes rarely stay JSON, so fuzzed values are put into the places of real records."""
    if rng.random() < 0.15:
        return rng.choice(
            [
                data.ConsumeUnicode(40),
                data.ConsumeUnicode(40),
                data.ConsumeFloat(),
                data.ConsumeInt(8),
                None,
                [],
                {},
                [None],
            ]
        )
    if isinstance(value, dict):
        return {key: mutated(item, data, rng) for key, item in value.items()}
    return [mutated(item, data, rng) for item in value] if isinstance(value, list) else value


def one(raw):
    data = atheris.FuzzedDataProvider(raw)
    rng = random.Random(data.ConsumeInt(4))
    lines = [json.dumps(mutated(seed, data, rng)).encode() for seed in SEEDS] + [raw]
    for reader in (ClaudeReader("s", NOW), CodexReader("s", NOW), GeminiReader("s", NOW, "/")):
        turns = []
        for line in lines:
            with suppress(Unreadable):
                turns += reader.turns(line, 0)
        excerpt = Excerpt(tuple(turns), 0, "p", Source())
        free_judge().judge(Gathered("p", gather(excerpt)))
    text = raw.decode(errors="replace")
    parse(text).matches(text)
    for content, form in (
        (lines[-2].decode(), rng.choice(["auto", *records.BY_FORMAT][:5])),
        (text, rng.choice(["auto", "vibedoc", "openmemory"])),
    ):
        with suppress(ByheartError):
            open_text(content, form, "export")


if __name__ == "__main__":
    atheris.Setup(sys.argv, one)
    atheris.Fuzz()
