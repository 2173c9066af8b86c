import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from typing import get_args

from msgspec.structs import replace

from byheart.opening import assemble
from curator.config import Config
from curator.home import Home
from curator.model import Action, Change, Memory, Project, Receipt, Record, Run
from curator.store.revisions import ADDED, REVISION
from tests.support.transcripts import days_ago


def test_no_update_is_lost_and_old_versions_are_compacted_away(tmp_path):
    def count_up(_):
        store = assemble(Home(tmp_path), Config()).store
        for _ in range(20):
            store.commit(Run("r", "test"), lambda state: [Change(Project(str(len(state[Project]))))])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_up, range(4)))
    assert len(assemble(Home(tmp_path), Config()).store.read()[Project]) == 80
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


def append_as(box, revision, change):
    store = assemble(Home(box.home), Config()).store
    with store.journal.writing():
        state = store.read()
        entry = store.entry(state.seq + 1, Run.new("pinned"), [Change(change(*state[Memory].values()), Action.PINNED)])
        store.journal.append([replace(entry, revision=revision)])


def test_a_change_by_an_older_byheart_keeps_the_fields_that_it_does_not_know(box):
    box.talk().run("pyhton a.py", "pyhton: command not found", failed=True).run("python a.py")
    [before] = box.curate()["memories"]
    append_as(box, 0, lambda memory: replace(memory, text="Mind the typo.", remedy="", judge=""))
    after = box.json("get", before["id"])
    assert (after["text"], after["remedy"]) == ("Mind the typo.", "python a.py")


def test_a_history_with_a_newer_byhearts_fields_is_read_and_never_rewritten(box):
    key = box.json("save", "One.")["id"]
    append_as(box, REVISION + 1, lambda memory: replace(memory, pinned=True))
    assert box.json("get", key)["pinned"]
    assert "Upgrade byheart" in box.fails("forget", key, "--erase", "--yes")
    assert box.texts() == ["One."]


def test_every_field_since_the_first_release_is_in_a_revision():
    kinds = (*get_args(Record), Receipt)
    first = [set(kind.__struct_fields__).difference(*(added.get(kind, ()) for added in ADDED)) for kind in kinds]
    assert list(map(len, first)) == [31, 5, 9, 8, 1, 6, 9, 10, 12, 4, 2, 5, 7]


def test_a_large_commit_is_one_run_with_its_history(box):
    (path := box.root / "many.json").write_text(
        json.dumps({"results": [{"memory": f"Note {n}."} for n in range(1200)]})
    )
    box.configure('[embeddings]\nprovider = "none"')
    run = box.json("import", path)["run"]
    assert [(line["run"], line["added"]) for line in box.json("log")] == [(run, 1200)]
    assert [event["run"] for event in box.json("why", box.json("list")[0]["id"])["history"]] == [run]
    box.talk().user("The staging database is on port 5432.")
    box.learn("The staging database is on port 5432.")
    box.json("undo", run)
    assert box.texts() == ["The staging database is on port 5432."]


def test_among_very_many_memories_an_old_one_is_still_replaced(box):
    box.configure('[embeddings]\nprovider = "none"')
    box.talk(start=days_ago(2)).user("Remember: the staging database is on port 5432.")
    [old] = box.curate()["memories"]
    (path := box.root / "many.json").write_text(
        json.dumps({"results": [{"memory": f"Note {n}."} for n in range(1500)]})
    )
    box.json("import", path)
    box.talk().user("Remember: the staging database moved to port 6432.")
    [new] = box.curate()["memories"]
    assert box.json("get", old["id"])["superseded_by"] == new["id"]
