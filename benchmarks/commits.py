"""Size and opening time after many small commits: python -m benchmarks.commits [COUNT]."""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from byheart.opening import assemble
from curator.clock import now
from curator.config import Config
from curator.home import Home
from curator.model import Category, Change, Run
from curator.model.making import new_memory


def measure(home):
    shutil.rmtree(home.cache, ignore_errors=True)
    start = time.perf_counter()
    assemble(home, Config()).store.read()
    seconds = time.perf_counter() - start
    return (
        f"{sum(p.stat().st_size for p in home.store.rglob('*') if p.is_file()) / 1e6:.2f} MB, "
        f"opens with no snapshot in {seconds:.2f} s"
    )


def main(count=10_000):
    with tempfile.TemporaryDirectory() as scratch:
        store = assemble(home := Home(Path(scratch)), Config()).store
        for n in range(count):
            store.commit(
                Run(str(n), "benchmark"),
                lambda _, n=n: [Change(new_memory(f"Note number {n}.", Category.ENTITY, "p", now()))],
            )
        print(f"after {count:,} commits:", measure(home))
        store.rewrite(lambda contents, _: contents)
        print("written anew:", measure(home))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
