"""Three loops work through issues among seeded faults: python -m benchmarks.soak [--issues 100] [--seed 0].

It exits with 1 unless every issue ends as it must and nothing is left behind.
"""

import argparse
import itertools
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from benchmarks.soak import checks, stories
from benchmarks.soak.machines import Machine
from benchmarks.soak.scene import AGENT, FILES, Scene
from curator.store.locks import locked
from tests.support.github_server import GitHubServer
from tests.support.sandbox import Sandbox

_LOOPS = 3
_AT_ONCE = 14
_ISSUES_FOR_A_KILL = 8
_RATE_LIMITED = {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}
# A status, a body, headers, and whether the request takes effect regardless. Only GraphQL gives the last.
_OUTAGES = (
    (502, {}, {}, True),
    (502, {}, {}, False),
    (403, {"message": "You have exceeded a secondary rate limit"}, {"retry-after": "1"}, False),
    (200, _RATE_LIMITED, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "0"}, False),
)
_REFUSING_HOOK = """#!/bin/sh
while read old new ref; do
  case $ref:$new in *:0000000000*) continue;; refs/heads/byheart/*) ;; *) continue;; esac
  case $(git diff --name-only "main...$new") in
    *refused-*) echo 'GH013: Repository rule violations found'; exit 1;;
    *.github/workflows/*) echo 'refusing to allow a Personal Access Token to create or update workflow' \\
      'without `workflow` scope'; exit 1;;
  esac
done
"""


class Soak:
    def __init__(self, root, stack, seed, patience):
        self.random, self.patience = random.Random(seed), patience
        self.box = Sandbox(root / "github")
        self.github = stack.enter_context(GitHubServer(self.box, FILES))
        self.github.fault = self._outage
        self.github.links_move_cards = self.github.slow_to_judge = self.github.rules.reviews = True
        self.counts, self.scenes, self.faults = Counter(), [], {}
        agent = self.box.root / "agent"
        for path, text in ((agent, AGENT), (self.github.bare / "hooks/pre-receive", _REFUSING_HOOK)):
            path.parent.mkdir(exist_ok=True)
            path.write_text(text)
            path.chmod(0o755)
        self.machines = []
        for number in range(_LOOPS):
            self.machines.append(Machine(root / f"machine{number}", self.box, self.github, agent))
            stack.callback(self.machines[-1].stop)

    def _outage(self, query):
        if self.random.random() >= (0.1 if "mutation" in query else 0.02):
            return None
        self.counts["outages"] += 1
        return self.random.choice(_OUTAGES[:-1] if query.startswith("/") else _OUTAGES)

    def play(self, waiting, at_once):
        """Each story goes on whenever what it waits for has come about."""
        waiting, playing = list(waiting), {}
        while waiting or playing:
            if waiting and len(playing) < at_once:
                story = waiting.pop(0)
                self.scenes.append(scene := Scene(self.box, self.github, story.__name__))
                playing[scene] = (story(scene), lambda: True, time.monotonic())
                if len(self.scenes) % _ISSUES_FOR_A_KILL == 0:
                    self.random.choice(self.machines).kill_and_restart()
                    self.counts["kills"] += 1
            for scene in list(playing):
                if step := self._advance(scene, *playing.pop(scene)):
                    playing[scene] = step
            time.sleep(0.5)

    def _advance(self, scene, steps, condition, since):
        try:
            with self.github._lock:  # A maintainer's step is one moment to the loops.
                if condition():
                    return steps, next(steps), time.monotonic()
            assert time.monotonic() - since < self.patience, f"it is stuck in {self.github.column(scene.number)}"
            return steps, condition, since
        except StopIteration:
            pass
        except AssertionError as error:
            self.faults[scene] = [str(error)]
            scene.release()
            print(f"#{scene.number} {scene.name}: {error}", file=sys.stderr)
        return None

    def settle(self):
        deadline = time.monotonic() + self.patience
        time.sleep(12)  # Two more ticks, in which nothing may change.
        while any(checks.left_behind(self.github, self.machines)) and time.monotonic() < deadline:
            time.sleep(1)


def chosen(options):
    """The stories that run alone, and the rest: every kind once before any comes twice."""
    if options.stories:
        return [[s for s in among if s.__name__ in options.stories] for among in (stories.ALONE, stories.STORIES)]
    rng, alone = random.Random(options.seed), stories.ALONE[: options.issues]
    rounds = (rng.sample(stories.STORIES, len(stories.STORIES)) for _ in itertools.count())
    return alone, list(itertools.islice(itertools.chain.from_iterable(rounds), options.issues - len(alone)))


def run(root, options):
    """The problems, by kind."""
    started, (alone, together) = time.monotonic(), chosen(options)
    with ExitStack() as stack:
        soak = Soak(root, stack, options.seed, options.patience)
        with locked(soak.machines[0].box.home / "run/curate.lock", 60):  # As a long curate run would hold it.
            soak.play(alone, 1)
            soak.play(together, _AT_ONCE)
        soak.settle()
        ended = [f"machine {n}" for n, machine in enumerate(soak.machines) if machine.loop.poll() is not None]
    github, scenes, machines = soak.github, soak.scenes, soak.machines
    wrong = {scene: said for scene in scenes if (said := [*soak.faults.get(scene, ()), *checks.wrong_with(scene)])}
    endings = Counter(scene.ending for scene in scenes if scene not in wrong)
    print(
        f"{len(scenes)} issues of {len({scene.name for scene in scenes})} kinds in {time.monotonic() - started:.0f} s"
    )
    print(f"{soak.counts['kills']} kills, {soak.counts['outages']} faults in {github.requests} requests to GitHub")
    print(f"{sum(len(scene.prompts()) for scene in scenes)} agent runs; ended as they must: {dict(endings)}")
    return {
        "wrong endings": [f"#{scene.number} {scene.name}: {'; '.join(said)}" for scene, said in wrong.items()],
        "left behind": [*checks.left_behind(github, machines), *checks.still_running(root)],
        "made public": list(checks.made_public(github, scenes)),
        "not learned": list(checks.not_learned(github, machines)),
        "crashes": [*ended, *checks.crashes(machines)],
    }


def main():
    names = [story.__name__ for story in (*stories.ALONE, *stories.STORIES)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--issues", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--patience", type=float, default=300, help="seconds that a story waits for one step")
    parser.add_argument("--stories", nargs="+", default=[], choices=names, metavar="NAME", help="one of each, only")
    options, root = parser.parse_args(), Path(tempfile.mkdtemp(prefix="soak")).resolve()
    problems = run(root, options)
    for kind, found in problems.items():
        print(f"{kind}: {len(found)}", *found, sep="\n  ")
    if any(problems.values()):
        sys.exit(f"The loops' logs are in {root}.")
    shutil.rmtree(root, ignore_errors=True)


if __name__ == "__main__":
    main()
