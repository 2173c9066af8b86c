"""How well the local judge keeps, and how well prompts recall: python -m benchmarks.curation [--noise 1000]."""

import argparse
import itertools
import re
import tempfile
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

from curator.config import Config, EmbeddingsConfig
from curator.curator import Curator
from curator.home import Home
from curator.lifecycle.memories import new_memory
from curator.model import Category, Change, Memory, Status
from curator.recall.context import context
from curator.requests import ContextRequest, Scope
from pipelines.curate.curate import curate
from pipelines.curate.report import Options
from pipelines.readers.discovery import named
from tests.support.transcripts import Conversation

THINGS = "booking tenant parcel receipt lesson permit sensor ticket campaign refund locker auction menu shift claim donor route lease recipe meter"
ROLES = "builder fetcher cleaner printer matcher loader mapper checker tracker splitter"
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


def play(curator, root, lines):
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
        curate(curator, list(named([talk.path])), Options())
    return project


def matches(text, patterns):
    return all(re.search(pattern, text, re.I | re.S) for pattern in patterns.split(" & "))


def checks(curator, root, lines, others):
    """Each figure that the scenario bears on, whether it held, and what to print if not."""
    last = play(curator, root, lines)
    memories = [m for m in curator.store.read()[Memory].values() if m.status is Status.ACTIVE]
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
        new_memory(text, Category.ENTITY, p, curator.clock()) for mark, p in lines if mark == "@" for text in others
    ]
    curator.store.commit(
        curator.run("noise"), lambda _: [Change(m) for m in {(m.project, m.text): m for m in added}.values()]
    )
    curator.vectors.fill(added, len(added))

    def given(project, prompt):
        return context(curator, ContextRequest(Scope("/", project), prompt)).memories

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
            curator = Curator(Home(Path(scratch, "home")), config or Config(), rehearsal=True)
            curator.embedder = embedder = embedder or curator.embedder
            for figure, holds, miss in checks(curator, Path(scratch), lines, noise(noise_count)):
                held[figure] += holds
                total[figure] += 1
                if not holds:
                    print(f"{name}: not {figure}: {miss}")
    return {figure: (held[figure], total[figure]) for figure in total}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--noise", type=int, default=0, help="other memories in the store when prompts are tried")
    parser.add_argument("--no-model", action="store_true")
    options = parser.parse_args()
    config = Config(embeddings=EmbeddingsConfig(provider="none" if options.no_model else "local"))
    print(", ".join(f"{name} {a}/{b} ({a / b:.0%})" for name, (a, b) in measure(options.noise, config).items()))
