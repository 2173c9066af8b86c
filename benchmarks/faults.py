"""The fault table: python -m benchmarks.faults [KILLS]. The tests run the same damages."""

import os
import random
import resource
import shutil
import subprocess
import sys
import time

from benchmarks.measuring import scratch

KEY = {"BYHEART_KEY": "correct horse battery"}


def _newest(box, part):
    return max(box.home.glob(f"store/journal*.lance/{part}"), key=lambda path: path.stat().st_mtime_ns)


def _flip(path):
    data = bytearray(path.read_bytes())
    data[data.index(b"byheart") + 60] ^= 1
    path.write_bytes(data)


DAMAGES = {
    "truncated manifest": lambda box: os.truncate(_newest(box, "_versions/*.manifest"), 40),
    "missing manifest": lambda box: _newest(box, "_versions/*.manifest").unlink(),
    "missing label": lambda box: (box.home / "store/store.json").unlink(),
    "missing data file": lambda box: _newest(box, "data/*").unlink(),
    "flipped bit": lambda box: _flip(_newest(box, "data/*")),
    "flipped bit in the archive": lambda box: _flip(next(box.home.glob("store/archive*.lance/data/*"))),
}


def fill(box):
    box.json("curate", "--sample")
    box.json("save", "The last memory.")
    return box.texts()


def damage(box, name, *, snapshot):
    """Whether doctor notices, what the repair says, and how many memories are gone after it."""
    before = fill(box)
    if not snapshot:
        shutil.rmtree(box.home / "cache")
    DAMAGES[name](box)
    noticed = box.invoke("doctor").exit_code == 1
    return noticed, box.json("doctor", "--repair")["repair"], len(set(before) - set(box.texts()))


def killed_conversions(box, kills):
    box.env |= KEY
    before, rng, whole = fill(box), random.Random(0), 0
    for _ in range(kills):
        process = box.start("decrypt" if box.json("status")["encrypted"] else "encrypt")
        tables = set(box.home.glob("store/*.lance"))
        while process.poll() is None and set(box.home.glob("store/*.lance")) <= tables:
            time.sleep(0.001)
        time.sleep(rng.uniform(0, 0.08))
        process.kill()
        process.communicate()
        whole += box.texts() == before and box.json("doctor")["ok"]
    return whole


def refused_write(box, **options):
    before = fill(box)
    process = box.start("save", "One more.", **options)
    said = process.communicate()[1]
    return process.returncode == 1 and "Traceback" not in said and box.texts() == before


def main(kills=30):
    for name in DAMAGES:
        for snapshot in (True, False):
            with scratch() as box:
                noticed, report, gone = damage(box, name, snapshot=snapshot)
                print(
                    f"{name}, snapshot {snapshot}: noticed {noticed}, reported loss {not report['lost_nothing']}, memories gone {gone}"
                )
    with scratch() as box:
        print(f"kills during encrypt and decrypt: {killed_conversions(box, kills)} of {kills} left the store whole")
    with scratch() as box:
        print(
            "no room to write: refused, nothing lost:",
            refused_write(box, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))),
        )
    with scratch() as box:
        before = fill(box)
        script = 'mount --bind "$0" "$0" && mount -o remount,ro,bind "$0" && byheart list --all-projects >/dev/null && ! byheart save x'
        done = subprocess.run(["unshare", "-rm", "sh", "-c", script, box.home], env=box.env, capture_output=True)
        print(
            "read-only home: reads work, a write is refused, nothing lost:",
            done.returncode == 0 and box.texts() == before,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
