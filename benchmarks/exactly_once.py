"""100 kills at random moments of real work, and 8 runs at once, against one clean run:

python -m benchmarks.exactly_once
"""

import random
import shutil
import time

from benchmarks.measuring import scratch
from curator.store.lance import stamp
from tests.support.workload import write_history


def outcome(box):
    memories = box.json("list", "--all-projects", "--status", "all")
    return sorted((m["id"], m["text"], m["status"], m["importance"]) for m in memories)


def main():
    rng = random.Random(0)
    with scratch() as box:
        write_history(box.root / ".claude/projects", 60, 100)
        box.curate()
        clean = outcome(box)
        shutil.rmtree(box.home)
        for run in [box.start("curate", "--auto") for _ in range(8)]:
            run.communicate()
        print(f"8 at once give the clean run's {len(clean)} memories: {outcome(box) == clean}")
        kills, same, journal = 0, [], box.home / "store/journal.lance"
        while kills < 100:
            shutil.rmtree(box.home)
            while kills < 100:
                before, run = stamp(journal), box.start("curate", "--auto")
                while stamp(journal) == before and run.poll() is None:  # A kill during imports would show nothing.
                    time.sleep(0.002)
                time.sleep(rng.uniform(0, 0.4))
                run.kill()
                run.communicate()
                if run.returncode == 0:
                    break
                kills += 1
            box.curate()
            same.append(outcome(box) == clean)
        print(f"{kills} kills over {len(same)} whole jobs give the same: {all(same)}")


if __name__ == "__main__":
    main()
