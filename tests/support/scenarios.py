"""Short conversations, each with what should be kept of it, and how they are scored."""

import itertools
import re
import tempfile
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from byheart.opening import assemble
from curator.config import Config
from curator.home import Home
from curator.judge.choose import free_judge
from curator.model import Category, Change, Memory, Run, Status
from curator.model.making import new_memory
from curator.model.requests import ContextRequest, Scope
from curator.recall.context import context
from pipelines.curate.earlier import Earlier
from pipelines.curate.report import Options
from pipelines.curate.rounds import learn_from_files
from pipelines.curate.stages import Stages
from pipelines.readers.discovery import named
from tests.support.transcripts import Conversation
from tests.support.workload import ROLES, THINGS

FORMS = (
    "The {0} {1} is in lib/{0}/{1} and the {0} squad maintains it.",
    "The {0} {1} accepts up to 500 items at once; batch anything bigger.",
    "We agreed that the {0} {1} runs in the background, because it is slow.",
    "The {0} {1} tests break unless the temp folder is cleared first.",
    "Don't import the {0} {1} from the web layer; use its interface.",
)


def noise(count):
    return [f.format(a, b) for a, b, f in itertools.product(THINGS.split(), ROLES.split(), FORMS)][:count]


def scenarios():
    for block in Path(__file__).with_name("scenarios.txt").read_text().split("\n== ")[1:]:
        name, *lines = block.strip().split("\n")
        yield name, [line.replace("\\n", "\n").split(" ", 1) for line in lines]


def play(parts, root, lines):
    """Curate after each session. Returns the last project."""
    starts = [i for i, (mark, _) in enumerate(lines) if mark == "@"]
    for day, (start, end) in enumerate(itertools.pairwise([*starts, len(lines)])):
        project = lines[start][1]
        talk = Conversation(root / f"{day}.jsonl", root / project, datetime.now(UTC) - timedelta(days=9 - day))
        for mark, text in lines[start:end]:
            if mark in ("$", "!"):
                talk.run(*text.split(" => "), failed=mark == "!")
            elif mark == "W:":
                talk.tool("WebFetch", {"url": "https://example.com"}, text)
            elif mark in ("U:", "A:", "E:"):
                {"U:": talk.user, "A:": talk.assistant, "E:": talk.edit}[mark](text)
        earlier = Earlier(None, parts.indexes.texts, parts.store.read())
        fixed = {"run": Run.new("curate"), "options": Options(), "earlier": earlier, "archive": None}
        learn_from_files(Stages(parts.store, parts.config, free_judge(), **fixed), list(named([talk.path])))
    return project


def matches(text, patterns):
    return all(re.search(pattern, text, re.I | re.S) for pattern in patterns.split(" & "))


def checks(parts, root, lines, others):
    """Each figure that the scenario bears on, whether it held, and what to print if not."""
    last = play(parts, root, lines)
    memories = [m for m in parts.store.read()[Memory].values() if m.status is Status.ACTIVE]
    keeps = [re.match(r"(\S+): (.*?) \? (.*)", text).groups() for mark, text in lines if mark == "keep"]
    labels, covered = [keep[1] for keep in keeps] + [text for mark, text in lines if mark == "allow"], set()
    for memory in memories:
        news = {(label, memory.project) for label in labels if matches(memory.text, label)} - covered
        covered |= news
        yield "wanted", bool(news), memory.text
        for pattern, _, excuse in (text.partition(" ~ ") for mark, text in lines if mark == "drop"):
            yield (
                "clean",
                not matches(memory.text, pattern) or bool(excuse and matches(memory.text, excuse)),
                memory.text,
            )
    added = [
        new_memory(text, Category.ENTITY, p, parts.store.clock()) for mark, p in lines if mark == "@" for text in others
    ]
    parts.store.commit(
        Run.new("noise"), lambda _: [Change(m) for m in {(m.project, m.text): m for m in added}.values()]
    )
    parts.indexes.vectors.fill(added, len(added))

    def given(project, prompt):
        return context(
            parts.store, parts.indexes, parts.config, request=ContextRequest(Scope("/", project), prompt)
        ).memories

    for project, pattern, prompt in keeps:
        found = {m.id for m in memories if (m.project or "*") == project and matches(m.text, pattern)}
        yield "kept", bool(found), pattern
        if found:
            yield "recalled", any(m.id in found for m in given(project, prompt)), prompt
    for prompt in (text for mark, text in lines if mark == "quiet"):
        yield "quiet", not (got := given(last, prompt)), f"{prompt} <- {got and got[0].text}"


def measure(noise_count=0, config=None):
    held, total, embedder = Counter(), Counter(), None
    for name, lines in scenarios():
        with tempfile.TemporaryDirectory() as scratch:
            parts = assemble(Home(Path(scratch, "home")), config or Config())
            parts = replace(parts, store=parts.store.scratch(), indexes=parts.indexes.scratch())
            parts.indexes.embedder = embedder = embedder or parts.indexes.embedder
            for figure, holds, miss in checks(parts, Path(scratch), lines, noise(noise_count)):
                held[figure] += holds
                total[figure] += 1
                if not holds:
                    print(f"{name}: not {figure}: {miss}")
    return {figure: (held[figure], total[figure]) for figure in total}
