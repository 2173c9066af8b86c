import json
import shutil
from concurrent.futures import ThreadPoolExecutor

from curator.clock import now
from curator.home import Home
from curator.model import Change, Project, Run
from curator.store.store import Store


def test_no_update_is_lost_and_old_versions_are_compacted_away(tmp_path):
    def count_up(_):
        store = Store(Home(tmp_path), now)
        for _ in range(20):
            store.commit(Run("r", "test"), lambda state: [Change(Project(str(len(state[Project]))))])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_up, range(4)))
    assert len(Store(Home(tmp_path), now).read()[Project]) == 80
    assert len(list((tmp_path / "store/journal.lance/data").iterdir())) < 40


def test_caches_can_be_deleted_or_damaged(box):
    box.json("save", "Invoices are numbered per country.")
    found = box.json("search", "invoice")
    for file in (box.home / "cache").rglob("*"):
        if file.is_file():
            file.write_bytes(file.read_bytes()[:20])
    assert box.json("search", "invoice") == found != []
    shutil.rmtree(box.home / "cache")
    assert box.json("search", "invoice") == found


def test_a_newer_store_is_refused(box):
    box.json("save", "One.")
    (box.home / "store/store.json").write_text(json.dumps({"format": 99}))
    assert "Upgrade byheart" in box.fails("save", "Two.")


def test_a_damaged_store_is_never_replaced(box):
    box.json("save", "One.")
    newest = min((box.home / "store/journal.lance/_versions").glob("*.manifest"))
    whole = newest.read_bytes()
    newest.write_bytes(whole[:30])
    assert "damaged" in box.fails("save", "Two.")
    newest.write_bytes(whole)
    assert box.texts() == ["One."]
