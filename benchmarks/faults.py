"""The fault table: python -m benchmarks.faults [KILLS]. The tests run the same damages."""

import resource
import subprocess
import sys

from benchmarks.measuring import scratch
from tests.support.damage import DAMAGES, damage, fill, killed_conversions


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
                    f"{name}, snapshot {snapshot}: noticed {noticed}, reported loss {not report['lost_nothing']}, "
                    f"memories gone {gone}"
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
        script = (
            'mount --bind "$0" "$0" && mount -o remount,ro,bind "$0" && byheart list --all-projects >/dev/null && ! '
            "byheart save x"
        )
        done = subprocess.run(["unshare", "-rm", "sh", "-c", script, box.home], env=box.env, capture_output=True)
        print(
            "read-only home: reads work, a write is refused, nothing lost:",
            done.returncode == 0 and box.texts() == before,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
