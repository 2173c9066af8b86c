"""What one change costs in a small store and in a large one: python -m benchmarks.growth [MEMORIES…]."""

import sys
import time
from collections import defaultdict
from statistics import median

from benchmarks.measuring import cost, scratch
from benchmarks.scale import write_export
from byheart.opening import assemble
from curator.config import Config
from curator.home import Home
from curator.lifecycle import history, saving, undo
from curator.model.requests import Scope
from pipelines.curate.curate import curate
from pipelines.curate.report import Options
from pipelines.readers.discovery import named
from tests.support.workload import THINGS


def transcript(box, thing):
    return box.talk().user(f"Remember: never call the {thing} service from the web layer.").path


def in_one_process(box, old, things):
    """As in the server, the dashboards and a long run. The first round loads what is needed, and is not counted."""
    parts, seconds = assemble(Home(box.home), Config()), defaultdict(list)
    store, indexes = parts.store, parts.indexes

    def timed(name, work, *arguments, **options):
        start = time.process_time()
        result = work(*arguments, **options)
        store.checkpoint()
        seconds[name].append(time.process_time() - start)
        return result

    for thing in things:
        transcripts = list(named([transcript(box, thing)]))
        report = timed("learn", curate, store, indexes, parts.config, transcripts=transcripts, options=Options())
        assert report.added + report.updated + report.noop == 1, report
        timed("save", saving.save, store, saving.Note(f"The {thing} export is weekly."), Scope(str(box.cwd)))
        timed("why", history.why, store, old)
        timed("undo", lambda: undo.undo(store, indexes, undo.choose(store, None)))
    return {name: median(values[1:]) for name, values in seconds.items()}


def as_commands(box, old, things):
    seconds = defaultdict(list)
    for thing in things:
        seconds["learn"].append(cost(box, "byheart", "curate", "--file", transcript(box, thing)).cpu)
        seconds["save"].append(cost(box, "byheart", "save", f"The {thing} export is weekly.").cpu)
        seconds["why"].append(cost(box, "byheart", "why", old[:8]).cpu)
        seconds["undo"].append(cost(box, "byheart", "undo").cpu)
    return {name: median(values) for name, values in seconds.items()}


def main(counts):
    for count in counts:
        with scratch() as box:
            cost(box, "byheart", "import", write_export(box, count))
            old = box.json("search", "never", "--mode", "text")[0]["id"]
            for way, things in ((in_one_process, THINGS.split()[:12]), (as_commands, THINGS.split()[12:17])):
                costs = (f"{name} {1000 * seconds:.0f}" for name, seconds in way(box, old, things).items())
                print(f"{count:,} memories, {way.__name__}, ms of CPU:", ", ".join(costs))


if __name__ == "__main__":
    main([*map(int, sys.argv[1:])] or [1000, 100_000])
