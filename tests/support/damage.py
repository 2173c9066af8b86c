"""Ways to damage a store, to kill a rewrite of it, and to see what it has left on the disk."""

import os
import random
import shutil
import time

import lancedb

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
    "missing header": lambda box: (box.home / "store/store.json").unlink(),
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


def everything_on_disk(box):
    """Raw files, and every version of every table."""
    found = [path.read_bytes().decode("latin-1") for path in box.home.rglob("*") if path.is_file()]
    for folder in {path.parent for path in box.home.rglob("*.lance") if path.is_dir()}:
        for name in (path.stem for path in folder.glob("*.lance")):
            table = lancedb.connect(folder).open_table(name)
            for version in table.list_versions():
                table.checkout(version["version"])
                found.append(str(table.to_arrow().to_pylist()))
    return " ".join(found).lower()
