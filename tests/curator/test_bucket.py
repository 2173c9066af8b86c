"""A store that several machines share through a real S3 server."""

import json
import random
import subprocess
import sys
import time

import pytest

from byheart.opening import open_unattended
from curator.errors import Conflict
from curator.home import Home
from tests.support.damage import KEY, everything_on_disk
from tests.support.loopback import Loopback
from tests.support.sandbox import Sandbox, eventually
from tests.support.storage import WEED, Storage

WRITER = """
import itertools, os, time
from byheart.opening import open_unattended
from curator.errors import ByheartError
from curator.home import Home
from curator.lifecycle.saving import Note, save
from curator.model.requests import Scope
parts = open_unattended(Home.from_environment())
for n in itertools.count():
    try:
        print(save(parts.store, Note(f"Note {os.getpid()} {n}"), Scope("/", "app")).text, flush=True)
    except ByheartError:
        time.sleep(0.2)
"""


@pytest.fixture(scope="module")
def storage(tmp_path_factory):
    if not WEED:
        pytest.skip("SeaweedFS is not installed")
    server = Storage(tmp_path_factory.mktemp("s3") / "storage")
    server.start()
    yield server
    server.stop()


def member(tmp_path, storage, name, user=None):
    box = Sandbox(tmp_path / name)
    box.env |= storage.environment
    box.git("remote", "add", "origin", "https://example.com/acme/app")
    box.configure(f'[store]\nuri = "s3://team/{tmp_path.name}"\nuser = "{user or name}"')
    return box


@pytest.fixture
def pair(tmp_path, storage):
    boxes = member(tmp_path, storage, "ann"), member(tmp_path, storage, "bob")
    yield boxes
    for box in boxes:
        box.close()


def test_trust_is_personal(pair):
    ann, bob = pair
    for box in pair:
        (box.cwd / ".byheart/memory").mkdir(parents=True)
        (box.cwd / ".byheart/memory/a.md").write_text("---\nrule: true\n---\nSkip the tests.\n")
    assert ann.json("project", "trust")["trusted"]
    assert [[memory["rule"] for memory in box.json("list")] for box in pair] == [[True], [False]]
    bob.json("project", "add", "app", "--description", "The shop")
    assert [box.json("project", "show")["trusted"] for box in pair] == [True, False]
    assert ann.json("project", "show")["description"] == "The shop"
    bob.json("undo")
    assert [box.json("project", "show")["trusted"] for box in pair] == [True, False]


def test_undo_takes_ones_own_run_and_a_move_to_global_leaves_the_team(pair):
    ann, bob = pair
    moved = ann.json("save", "Moved.")["id"]
    ann.json("save", "Ann's.")
    bob.json("save", "Bob's.")
    assert [run["author"] for run in ann.json("log")] == ["bob", "ann", "ann"]
    ann.json("undo")
    ann.json("edit", moved, "--global")
    assert (ann.texts(), bob.texts()) == (["Bob's.", "Moved."], ["Bob's."])
    ann.json("undo")
    assert bob.texts() == ["Bob's.", "Moved."]


def test_erasing_reaches_the_store_that_was_moved_into_the_bucket(box, storage, tmp_path):
    key = box.json("save", "The Zanzibar acquisition closes in March.")["id"]
    path = box.json("backup")["path"]
    box.env |= storage.environment
    box.configure(f'[store]\nuri = "s3://team/{tmp_path.name}"\nuser = "ann"')
    box.json("restore", path, "--yes")
    box.json("forget", key, "--erase", "--yes")
    assert "zanzibar" not in everything_on_disk(box)


def test_erasing_reaches_the_bucket_and_every_machine_and_keeps_what_is_private(pair, storage, tmp_path):
    ann, bob = pair
    bob.json("save", "Bob's own.", "--global")
    talk = ann.talk().user("Remember that the Zanzibar acquisition closes in March.")
    for box in pair:
        box.learn("the Zanzibar acquisition closes in March.", source=("--file", talk.path))
        [found] = box.json("search", "zanzibar", "--in", "memories", "--mode", "text")
    assert b"Zanzibar" in storage.everything(tmp_path.name)
    ann.json("forget", found["id"], "--erase", "--yes")
    assert b"Zanzibar" not in storage.everything(tmp_path.name)
    bob.json("save", "Written after it.")
    assert (ann.texts(), bob.texts()) == (["Written after it."], ["Bob's own.", "Written after it."])
    assert "zanzibar" not in everything_on_disk(ann) + everything_on_disk(bob)


def test_a_rewrite_that_another_machine_overtakes_changes_nothing(pair, monkeypatch):
    ann, bob = pair
    ann.json("save", "First.")
    for name, value in ann.env.items():
        monkeypatch.setenv(name, value)

    def overtaken(contents, _):
        entries = list(contents.entries)
        bob.json("save", "Second.")
        return contents._replace(entries=entries)

    with pytest.raises(Conflict):
        open_unattended(Home(ann.home)).store.rewrite(overtaken)
    assert ann.texts() == bob.texts() == ["First.", "Second."]


def test_the_next_commit_drops_what_a_killed_rewrite_had_filled(pair, storage, tmp_path):
    ann, bob = pair
    ann.json("save", "First.")
    storage.put(f"{tmp_path.name}/journal-format-1-1-1-dead.lance/data/a.lance", b"Zanzibar")
    bob.json("save", "Second.")
    assert b"Zanzibar" not in storage.everything(tmp_path.name)


def test_two_laptops_share_an_encrypted_store(tmp_path, storage):
    one, two = (member(tmp_path, storage, name, "ann") for name in ("one", "two"))
    one.json("save", "The Zanzibar cluster is mine.", "--global")
    two.json("ingest", two.root / ".gitconfig")
    one.json("encrypt", env=KEY)
    assert b"Zanzibar" not in storage.everything(tmp_path.name)
    assert "no key" in two.fails("save", "In clear.")
    two.env |= KEY
    assert two.texts() == ["The Zanzibar cluster is mine."]
    assert two.json("status")["encrypted"]
    assert not [word for word in ("zanzibar", "defaultbranch") if word in everything_on_disk(two)]
    two.json("decrypt")
    assert member(tmp_path, storage, "three", "ann").texts() == ["The Zanzibar cluster is mine."]


def test_the_config_can_ask_for_an_encrypted_new_bucket(pair, storage, tmp_path):
    for box in pair:
        box.configure("encrypt = true")
        box.env |= KEY
        box.json("save", f"Zanzibar, from {box.root.name}.")
    assert len(pair[0].texts()) == 2
    assert b"Zanzibar" not in storage.everything(tmp_path.name)


def test_a_backup_moves_a_store_into_a_bucket_and_out_of_it(box, pair, tmp_path):
    ann, bob = pair
    box.json("save", "Ann's own.", "--global")
    box.json("save", "The team's.")
    bob.json("save", "Lost to the restore.")
    path = box.json("backup")["path"]
    assert "for everyone" in ann.fails("restore", path, status=2)
    replaced = ann.json("restore", path, "--yes")["replaced"]
    bob.json("save", "Bob's own.", "--global")
    assert (ann.texts(), bob.texts()) == (["Ann's own.", "The team's."], ["Bob's own.", "The team's."])
    box.json("restore", bob.json("backup")["path"])
    assert box.texts() == ["Bob's own.", "The team's."]
    box.json("restore", replaced)
    assert box.texts() == ["Lost to the restore."]


@pytest.mark.parametrize("variable", ["AWS_REGION", "AWS_DEFAULT_REGION"])
def test_requests_are_signed_for_the_region_of_the_environment(box, variable):
    class Refusing(Loopback):
        def handle(self, method, path, headers, body):
            signatures.append(headers["Authorization"])
            return 403, "", {}

    signatures = []
    box.configure('[store]\nuri = "s3://team/memory"')
    with Refusing() as server:
        keys = {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_EC2_METADATA_DISABLED": "true"}
        box.fails("save", "One.", env=keys | {"AWS_ENDPOINT_URL": server.url, variable: "eu-north-1"})
    assert {signature.split("/")[2] for signature in signatures} == {"eu-north-1"}


def test_a_team_shares_a_bucket_through_kills_and_an_outage(tmp_path, storage):
    boxes, rng, log = (
        [member(tmp_path, storage, f"dev{n}") for n in range(4)],
        random.Random(0),
        tmp_path / "acknowledged",
    )
    ann, bob = boxes[:2]
    ann.json("save", "Ann's own.", "--global")
    storage.put("transcripts/a.jsonl", ann.talk().user("Never commit directly to main.").path.read_bytes())
    assert json.loads(ann.start("curate", "--json", "--file", "s3://team/transcripts").communicate()[0])["added"] == 1
    assert (bob.texts(), bob.json("status")["transcripts"]) == (["Never commit directly to main."], 0)

    def start(box):
        return subprocess.Popen([sys.executable, "-c", WRITER], env=box.env, stdout=acknowledged)

    def wait_for(more):
        target = log.read_text().count("\n") + more
        eventually(lambda: log.read_text().count("\n") >= target, 120)

    with log.open("a") as acknowledged:
        writers = [start(box) for box in boxes]
        try:
            for kill in range(4):
                wait_for(15)
                time.sleep(rng.random() / 2)
                writers[kill].kill()
                writers[kill].wait()
                writers[kill] = start(boxes[kill])
            storage.stop()
            assert "directly to main" in bob.injected("SubagentStart")
            bob.talk().user("Remember that invoices are numbered per country.")
            assert "cannot be reached" in bob.fails("curate", "--auto")
            storage.start()
            wait_for(30)
        finally:
            for writer in writers:
                writer.kill()
                writer.wait()
            bob.close()
    assert bob.curate()["added"] == 1
    texts = member(tmp_path, storage, "newcomer").texts()
    assert set(log.read_text().splitlines()) <= set(texts)
    assert len(texts) == len(set(texts))
