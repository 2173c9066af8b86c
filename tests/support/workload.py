"""Generated transcripts with the proportions of real ones: about 2.5% prose, the rest tool calls and their output."""

import random
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.support.transcripts import Conversation

THINGS = (
    "booking tenant parcel receipt lesson permit sensor ticket campaign refund locker auction menu shift claim donor "
    "route lease recipe meter"
)
ROLES = "builder fetcher cleaner printer matcher loader mapper checker tracker splitter"
_WRITTEN = (Path(__file__).resolve().parents[2] / "training/written/messages.txt").read_text().splitlines()
ERRANDS = [line for line in _WRITTEN if "⟦" not in line]
LESSONS = [words for line in _WRITTEN for words in re.findall(r"⟦[pde]\|(.*?)⟧", line)]
WORDS = sorted({word for line in ERRANDS + LESSONS for word in line.split() if word.isalpha()})
USAGE = {"input_tokens": 4, "cache_creation_input_tokens": 512, "cache_read_input_tokens": 48211, "output_tokens": 96}


def prose(rng, words):
    return " ".join(" ".join(rng.choices(WORDS, k=12)).capitalize() + "." for _ in range(max(1, words // 12)))


def write_history(folder, files, megabytes, seed=0):
    rng = random.Random(seed)
    code = "".join(
        f'{n:>6}→    result = {"_".join(rng.choices(WORDS, k=2))}(self, "{rng.choice(WORDS)}")\n' for n in range(4000)
    )
    for n in range(files):
        start = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=n)
        talk = Conversation(Path(folder, f"-p{n % 5}", f"session-{n:05}.jsonl"), f"/work/team/project{n % 5}", start)
        while talk.path.stat().st_size < megabytes * 1e6 / files:
            _exchange(talk, rng, code, small=megabytes / files < 0.05)


def _exchange(talk, rng, code, small):
    talk.user(". ".join([rng.choice(ERRANDS), rng.choice(LESSONS if rng.random() < 0.1 else ERRANDS)]))
    for _ in range(0 if small else 12):
        path = f"src/{rng.choice(THINGS.split())}/{rng.choice(ROLES.split())}.py"
        if rng.random() < 0.5:
            talk.assistant(prose(rng, 24))
        at = rng.randrange(len(code) - 9000)
        if (kind := rng.random()) < 0.3:
            talk.run(f"pytest {path} -q", code[at : at + 1500] + "\nAssertionError: no", failed=rng.random() < 0.15)
        else:
            talk.tool("Read" if kind < 0.7 else "Edit", {"file_path": path}, code[at : at + rng.randrange(7000)])
        talk.line("progress", data={"usage": USAGE, "file": code[at : at + 2500]})
    talk.assistant(prose(rng, 150))
