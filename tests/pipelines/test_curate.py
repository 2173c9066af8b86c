import resource
import signal
from datetime import UTC, datetime, timedelta

from curator.store.lance import stamp
from tests.support.sandbox import Sandbox, eventually
from tests.support.scenarios import measure
from tests.support.workload import write_history

LAST_WEEK = datetime.now(UTC) - timedelta(days=7)


def test_the_local_judge_keeps_short_explicit_statements():
    share = {figure: held / total for figure, (held, total) in measure().items()}
    assert share["kept"] >= 0.75, share
    assert min(share["wanted"], share["clean"]) >= 0.85, share
    assert min(share["recalled"], share["quiet"]) >= 0.9, share


def test_every_memory_has_its_quote(box):
    talk = box.talk().user("fix the header. Also, we never log email addresses.")
    [memory] = box.curate()["memories"]
    assert memory["evidence"] == "we never log email addresses."
    assert memory["source"] == {"agent": "claude-code", "session": talk.session}
    assert memory["evidence"] in box.text("why", memory["id"][:6])


def test_what_was_said_later_wins_whichever_is_read_first(box):
    old = (
        box.talk(start=LAST_WEEK)
        .user("fyi the staging database is on port 5433")
        .user("Remember we never deploy on Fridays.")
    )
    new = box.talk().user("heads up, the staging database moved to port 6432").user("forget the Friday deploy rule")
    for talk in (new, old):
        box.json("curate", "--file", talk.path)
    assert box.texts() == ["The staging database moved to port 6432."]


def test_a_reset_adds_no_duplicate_and_revives_nothing(box):
    box.json("curate", "--sample")
    before = box.json("list", "--all-projects", "--status", "all")
    report = box.json("curate", "--sample", "--reset-watermark")
    assert report["bytes_read"] > 0
    assert box.json("list", "--all-projects", "--status", "all") == before


def test_a_dry_run_writes_nothing(box):
    box.talk().user("Never commit directly to main.")
    assert box.curate("--dry-run")["added"] == 1
    assert not box.home.exists()


def test_since_leaves_older_transcripts_for_later(box):
    box.talk().user("Never commit directly to main.")
    assert box.curate("--since", "2999-01-01")["files"] == 0
    assert box.curate("--since", "1d")["added"] == 1


def test_standard_input_takes_text_or_a_transcript(box):
    text = "User: add a login page\nAssistant: Always use OAuth.\nUser: we never store passwords in plain text"
    assert [m["text"] for m in box.json("extract", stdin=text)] == ["We never store passwords in plain text."]
    assert box.texts() == []
    assert [box.json("curate", "--from-stdin", "--project", "x", stdin=text)["added"] for _ in "12"] == [1, 0]
    lines = box.talk().user("Never commit directly to main.").path.read_bytes()
    assert box.json("extract", "--save", stdin=lines)[0]["project"] == "app"
    assert len(box.texts()) == 2


def test_with_no_transcripts_it_says_where_it_looked(box):
    said = box.invoke("curate", "--auto").stderr
    assert ".claude/projects" in said
    assert "--sample" in said


def test_kills_and_concurrent_runs_end_as_one_clean_run(box, tmp_path):
    write_history(box.root / ".claude/projects", files=12, megabytes=3)
    clean = Sandbox(tmp_path / "clean")
    clean.curate(env={"CLAUDE_CONFIG_DIR": str(box.root / ".claude")})
    journal, left = box.home / "store/journal.lance", []
    for commits in (3, 3, 3):
        process = box.start("curate", "--auto")
        for _ in range(commits):
            before = stamp(journal)
            eventually(lambda before=before: stamp(journal) != before, step=0.002)
        process.kill()
        process.communicate()
        assert process.returncode == -signal.SIGKILL
        left.append(box.json("status")["pending"])
    assert left[0] > left[-1] > 0, "the kills did not fall within the work"
    runs = [box.start("curate", "--auto") for _ in range(4)]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0] * 4
    assert box.texts("--status", "all") == clean.texts("--status", "all") != []


def test_a_disk_that_takes_no_more_loses_nothing(box):
    box.json("save", "The first memory.")
    box.talk().user("Never commit directly to main.")
    unwritten = {"PYTHONDONTWRITEBYTECODE": "1"}  # Or the limit would cut a cached module short.
    full = box.start(
        "curate", "--auto", env=unwritten, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
    )
    assert "could not be written" in full.communicate()[1]
    assert full.returncode == 1
    assert box.curate()["added"] == 1
    assert len(box.texts()) == 2
