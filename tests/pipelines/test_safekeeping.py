import shutil
import zipfile
from pathlib import Path

import pytest

from curator.store.folder import FORMAT
from tests.support.damage import DAMAGES, KEY, damage, everything_on_disk, fill, killed_conversions
from tests.support.secrets import measure


def test_an_encrypted_store_gives_nothing_away_and_works_as_before(box):
    before = fill(box)
    box.json("index")
    assert "no key" in box.fails("encrypt")
    box.env |= KEY
    box.json("encrypt")
    box.talk().user("Remember that the Zanzibar cluster is ours.")
    box.curate()
    assert box.json("index")["embedded"] > 0
    assert box.json("index")["embedded"] == 0, "the vectors were not kept"
    box.serve()
    assert box.json("search", "zanzibar", "--in", "all", "--limit", 2)[1]["kind"] == "passage"
    box.json("backup", box.home / "backup.zip")
    assert "Zanzibar" in box.injected(
        "UserPromptSubmit", prompt="is the Zanzibar cluster ours?", env={"BYHEART_KEY": ""}
    )
    assert "wrong key" in box.fails("search", "x", env={"BYHEART_KEY": "guess"})
    box.json("server", "stop")
    on_disk = everything_on_disk(box)
    assert not [word for word in ("zanzibar", "staging", "pnpm", "sample-shop", "'vector'") if word in on_disk]
    box.json("decrypt")
    del box.env["BYHEART_KEY"]
    assert set(box.texts()) > set(before)


def test_the_config_can_ask_for_an_encrypted_new_store(box):
    box.configure("[store]\nencrypt = true")
    assert "--no-encryption" in box.fails("save", "x")
    box.json("save", "x", "--no-encryption")
    assert not box.json("status")["encrypted"]
    shutil.rmtree(box.home / "store")
    box.json("save", "x", env=KEY)
    assert box.json("status", env=KEY)["encrypted"]


def test_conversions_survive_kills(box):
    assert killed_conversions(box, 3) == 3


def test_restore_verifies_first_and_keeps_what_it_replaces(box):
    before = fill(box)
    path = Path(box.json("backup")["path"])
    box.json("save", "Later.")
    with zipfile.ZipFile(path) as good, zipfile.ZipFile(box.root / "bad.zip", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, good.read(name)[: -1 if name == "journal/2" else None])
    assert "not a whole backup" in box.fails("restore", box.root / "bad.zip")
    assert "Later." in box.texts()
    replaced = box.json("restore", path)["replaced"]
    assert box.texts() == before
    shutil.rmtree(box.home / "store")
    shutil.copytree(replaced, box.home / "store")
    assert "Later." in box.texts()


@pytest.mark.parametrize("name", DAMAGES)
@pytest.mark.parametrize("snapshot", [True, False])
def test_damage_is_noticed_and_no_loss_is_silent(box, name, snapshot):
    noticed, report, gone = damage(box, name, snapshot=snapshot)
    assert noticed
    assert report["lost_nothing"] == ("manifest" in name or "header" in name)
    assert gone == (0 if snapshot else len(report["lost_entries"]))


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
@pytest.mark.parametrize("kind", ["plain", "encrypted"])
def test_a_store_of_each_format_opens_whole(box, version, kind):
    with zipfile.ZipFile(Path(__file__).parents[1] / f"stores/format-{version}-{kind}.zip") as kept:
        kept.extractall(box.home / "store")
    box.env |= KEY
    assert (len(box.texts()), len(box.texts("--status", "superseded"))) == (9, 1)
    assert box.json("handoff", "show", "--project", "sample-shop")["sections"] == {"next": "Convert the export."}
    assert box.json("search", "ECONNREFUSED", "--all-projects", "--in", "archive")[0]["speaker"] == "tool"
    assert box.json("doctor")["ok"]


def test_redaction_finds_thirty_kinds_of_secret_and_spares_the_rest():
    found, spared = measure(20)
    assert (min(found.values()) >= 0.95, len(found), spared) == (True, 30, 1), found
