"""Import, consolidation, hooks and search with many memories: python -m benchmarks.scale [MEMORIES]."""

import json
import random
import subprocess
import sys
from statistics import median

import numpy as np

from benchmarks.measuring import cost, scratch
from byheart.opening import assemble
from curator.config import Config
from curator.home import Home
from curator.index.embedder import normalised
from curator.index.onnx_embedder import MINILM
from curator.model import Memory
from tests.support.damage import KEY
from tests.support.workload import ERRANDS, LESSONS, WORDS

# With more than this, real vectors take minutes to make, so generated ones stand in.
REAL_VECTORS = 10_000


def write_export(box, count):
    rng = random.Random(0)
    records = [{"memory": f"{rng.choice(LESSONS)}, as with {' '.join(rng.choices(WORDS, k=4))}"} for _ in range(count)]
    (path := box.root / "export.json").write_text(json.dumps({"results": records}))
    return path


class Scattered:
    """The vector of a text's first part, moved a little."""

    name = MINILM

    def __init__(self, real):
        self.real, self.rng = real, np.random.default_rng(0)

    def embed(self, texts):
        vectors = self.real.embed([text.partition(", as with")[0] for text in texts])
        return normalised(vectors + 0.03 * self.rng.standard_normal(vectors.shape, np.float32))


def typical(box, *command, payloads=({},) * 20):
    costs = [cost(box, *command, stdin=json.dumps(payload).encode()) for payload in payloads]
    return f"{1000 * median(c.wall for c in costs):.0f} ms, {1000 * median(c.cpu for c in costs):.0f} ms of CPU"


def warm(box, label):
    box.serve()
    pid = box.json("server", "status")["pid"]
    prompts = [{"session_id": str(n), "cwd": str(box.cwd), "prompt": prompt} for n, prompt in enumerate(ERRANDS[:60])]
    commands = [{"cwd": str(box.cwd), "tool_name": "Bash", "tool_input": {"command": "git commit -m x"}}] * 20
    print(f"{label} UserPromptSubmit:", typical(box, "byheart-hook", "UserPromptSubmit", payloads=prompts))
    print(f"{label} PreToolUse:", typical(box, "byheart-hook", "PreToolUse", payloads=commands))
    print(f"{label} brief:", typical(box, "byheart-hook", "SubagentStart", payloads=commands))
    print(f"{label} search:", typical(box, "byheart", "search", "staging database"))
    print(f"{label} server: {int(subprocess.check_output(['ps', '-o', 'rss=', '-p', str(pid)])) // 1024} MB")
    box.json("server", "stop")


def main(count=10_000):
    with scratch() as box:
        imported = cost(box, "byheart", "import", write_export(box, count))
        print(f"import of {count:,}: {imported.wall:.1f} s, peak {imported.peak_mb:.0f} MB")
        if count > REAL_VECTORS:
            parts = assemble(Home(box.home), Config())
            parts.indexes.embedder = Scattered(parts.indexes.embedder)
            parts.indexes.vectors.fill(list(parts.store.read()[Memory].values()), count)
            parts.close()
        cost(box, "byheart", "index")
        print(f"evolve: {cost(box, 'byheart', 'evolve').wall:.1f} s")
        if count <= REAL_VECTORS:
            print("python -S -c pass:", typical(box, sys.executable, "-S", "-c", "pass"))
            warm(box, "plain")
            box.env |= KEY
            for command in ("encrypt", "index"):
                cost(box, "byheart", command)
            warm(box, "encrypted")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
