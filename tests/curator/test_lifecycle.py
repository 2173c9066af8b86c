import json

import pytest
from msgspec.structs import replace

from byheart.opening import assemble
from curator.config import Config
from curator.home import Home
from curator.language.claims import may_merge
from curator.model import Category, Change, Run, Status
from curator.model.making import new_memory
from pipelines.consolidate.evolve import evolve
from tests.support.model_server import Reply
from tests.support.transcripts import days_ago


def save(box, *texts):
    return [box.json("save", text)["id"] for text in texts]


def test_relate_auto_suggests_a_close_memory_of_another_project_until_it_is_linked(box):
    def keep(project, text):
        return box.json("save", text, "--project", project)["id"]

    keep("shop", "The logo is drawn in teal.")
    ours = keep("shop", "The billing API pages its invoices with a cursor.")
    keep("billing", "Backups are copied to tape on Sundays.")
    theirs = keep("billing", "The billing API returns invoices in pages, using a cursor.")
    found = box.json("relate", "--auto", "--project", "shop")
    assert [(s["source"]["id"], s["target"]["id"]) for s in found] == [(ours, theirs)]
    box.json("relate", "--source", theirs, "--target", ours)
    assert box.json("relate", "--auto", "--project", "shop") == []


def test_evolve_merges_supersedes_asks_and_can_be_undone(box):
    save(box, "Run make lint before every commit.", "Always run make lint before every commit.")
    save(box, "The staging database is on port 5433.", "The staging database moved to port 6432.")
    old, new = save(box, "Uploads are capped at 10 MB.", "Uploads are capped at 50 MB.")
    before = box.texts()
    assert (box.json("evolve", "--dry-run")["merged"], box.texts()) == (1, before)
    report = box.json("evolve")
    assert (report["merged"], report["superseded"], report["conflicts"]) == (1, 1, 1)
    assert [item["kind"] for item in box.json("review")] == ["conflict"]
    box.json("review", "accept", old)
    assert box.json("get", new)["superseded_by"] == old
    box.json("undo")
    box.json("undo")
    assert box.texts() == before
    assert box.json("evolve")["merged"] == 0, "what the user undid was done again"


@pytest.mark.parametrize(
    "other", ["Do not deploy 2 workers to Paris.", "Deploy 3 workers to Paris.", "Deploy 2 workers to Berlin."]
)
def test_a_negation_a_number_or_a_name_prevents_a_merge(other):
    assert may_merge("Deploy 2 workers to Paris.", "Always deploy the 2 workers to Paris")
    assert not may_merge("Deploy 2 workers to Paris.", other)


def test_a_model_judge_cannot_touch_a_pin_or_retire_too_much(box, model):
    ids = save(box, *(f"The build {verb} the cache." for verb in ("uses", "reads", "fills", "keeps", "needs", "warms")))
    box.json("pin", ids[0])
    model.script = lambda body: Reply(
        json.dumps({"verdicts": ["replaces"] * body["messages"][0]["content"].count("\n")})
    )
    report = box.json("evolve", "--judge", "anthropic")
    assert (report["superseded"], box.json("get", ids[0])["status"]) == (2, "active")
    assert report["deferred"] > 0


def test_consolidation_waits_for_its_gate_and_curate_triggers_it(box):
    save(box, *(f"The {name} queue is durable." for name in ("mail", "sms", "push", "fax", "post")))
    assert not box.json("consolidate", "--check-only")["due"]
    box.configure("[consolidation]\nhours = 0")
    box.talk().user("hello")
    box.curate()
    assert [m["text"][:20] for m in box.json("list") if m["derived"]] == ["What keeps coming up"]
    assert box.json("consolidate")["result"] is None


def test_review_offers_the_ten_best_guesses_however_old_and_the_next_moves_up(box):
    parts = assemble(Home(box.home), Config())
    guesses = [
        replace(
            new_memory(f"Guess {n}.", Category.PREFERENCE, "app", days_ago(400)),
            status=Status.CANDIDATE,
            confidence=n / 20,
        )
        for n in range(12)
    ]
    parts.store.commit(Run.new("curate:local"), lambda _: [Change(guess) for guess in guesses])
    box.json("evolve")
    assert [item["memory"]["text"] for item in box.json("review")] == [f"Guess {n}." for n in range(11, 1, -1)]
    assert box.json("context", "--query", "Guess 11")["memories"] == []
    box.json("review", "reject", guesses[11].id)
    box.json("review", "accept", guesses[0].id)
    assert (box.json("review")[-1]["memory"]["text"], box.texts()) == ("Guess 1.", ["Guess 0."])


def test_a_correction_names_the_rival_once(box):
    box.talk().run("npm install dayjs").user("no, we use pnpm here, never npm.")
    assert box.curate()["memories"][0]["text"] == "We use pnpm here, never npm."


def test_an_unused_event_fades_and_a_preference_does_not(box):
    for text, category in (("We had an outage.", "event"), ("Never use tabs.", "preference")):
        box.json("save", text, "--category", category)
    later = assemble(Home(box.home), Config(), clock=lambda: days_ago(-400))
    evolve(later.store, later.indexes, later.config, projects=None)
    assert box.texts() == ["Never use tabs."]


def commit(box, files):
    for name, text in files.items():
        (box.cwd / name).write_text(text)
    box.git("add", "-A")
    box.git("commit", "-qm", "Change")


def test_a_memory_goes_stale_with_its_code(box):
    commit(box, {"tax.py": "def round_cents(): ...\n" * 5, "Makefile": "seed:\n"})
    ids = save(box, "VAT is worked out in tax.py.", "round_cents rounds half up.", "Load demo data with make seed.")
    box.git("mv", "tax.py", "vat.py")
    commit(box, {"Makefile": "all:\n"})
    assert [box.json("get", key)["stale"] for key in ids] == ["tax.py was renamed to vat.py", None, "make seed is gone"]
    assert [memory["id"] for memory in box.json("context")["memories"]] == [ids[1]]
    assert "may be outdated" in box.json("context", "--query", "where is VAT worked out?")["text"]
    assert box.json("review", "edit", ids[0], "VAT is worked out in vat.py.")["stale"] is None


def test_a_fact_stays_with_its_branch_until_a_squash_merge(box):
    commit(box, {"a.txt": "a"})
    box.git("checkout", "-qb", "feature")
    commit(box, {"flags.py": "x = 1"})
    box.talk(branch="feature").user("fyi the feature flags live in flags.py").user("Never put secrets in flags.py.")
    box.curate()
    assert len(box.json("context")["memories"]) == 2
    box.git("checkout", "-q", "main")
    assert [memory["category"] for memory in box.json("context")["memories"]] == ["preference"]
    box.git("merge", "--squash", "feature")
    commit(box, {})
    box.git("branch", "-D", "feature")
    assert len(box.json("context")["memories"]) == 2


def test_a_branchs_fact_replaces_the_older_one_elsewhere_only_once_it_is_merged(box):
    def given():
        return [memory["text"] for memory in box.json("context")["memories"]]

    commit(box, {"limits.py": "UPLOAD = 20"})
    box.talk(start=days_ago(2)).user("Remember: the upload service is on port 7001, see limits.py.")
    box.curate()
    box.git("checkout", "-qb", "feature")
    commit(box, {"limits.py": "UPLOAD = 50"})
    box.talk(branch="feature").user("Remember: the upload service moved to port 7002, see limits.py.")
    box.curate()
    [newer] = given()
    box.git("checkout", "-q", "main")
    [older] = given()
    assert ("7001" in older, "7002" in newer, box.json("review")) == (True, True, [])
    box.json("forget", box.json("search", "7002", "--mode", "text")[0]["id"])
    box.git("checkout", "-q", "feature")
    assert given() == [older]
    box.json("undo")
    box.git("checkout", "-q", "main")
    box.git("merge", "feature")
    assert given() == box.texts() == [newer]


def test_rules_come_first_and_block_only_when_asked(box):
    box.json("save", "A memory.", "--importance", 1)
    box.json("rule", "add", "No force pushes.", "--global", "--command", "git push*--force", "--block")
    gentle = box.json("rule", "add", "Ask before migrating.", "--command", "make migrate")
    (box.home / "profile").mkdir()
    (box.home / "profile/user.md").write_text("I am Sam. " + "More. " * 2000)
    brief = box.json("context")
    assert brief["tokens"] <= 800
    assert sorted(["A memory", "I am Sam", "No force"], key=brief["text"].index) == ["No force", "I am Sam", "A memory"]
    for command, decision in (("cd x && git push origin --force", "deny"), ("make migrate", None)):
        said = box.hook("PreToolUse", tool_name="Bash", tool_input={"command": command})["hookSpecificOutput"]
        assert said.get("permissionDecision") == decision
    box.json("rule", "remove", gentle["id"])
    assert len(box.json("rule", "list")) == 1


def test_repeats_are_offered_as_a_rule_and_as_global(box):
    for name in ("app", "app", "b", "c"):
        box.talk(box.repo(name)).user("Never commit directly to main.")
    box.learn("Never commit directly to main.")
    [as_rule, as_global] = box.json("review")
    box.json("review", "reject", as_rule["id"], "--kind", "rule")
    box.json("review", "accept", as_global["id"])
    [memory] = box.json("status", "--profile")["preferences"]
    assert (memory["project"], len(box.json("why", memory["id"])["evidence"])) == (None, 4)


def test_facts_answer_for_any_date(box):
    for port, since in (("1111", "2025-01-01"), ("3333", "2025-09-01"), ("2222", "2025-05-01")):
        box.json("fact", "add", "staging", "listens_on", port, "--since", since)
    assert [fact["object"] for fact in box.json("fact", "list")] == ["3333"]
    assert [(fact["valid_to"] or "")[:7] for fact in box.json("fact", "list", "--all")] == ["2025-05", "2025-09", ""]
    assert [hit["text"] for hit in box.json("search", "staging", "--as-of", "2025-06-01")] == [
        "staging listens_on 2222"
    ]


def test_only_group_scope_leaves_a_project(box):
    assert "no group" in box.fails("save", "Money is cents.", "--scope", "group")
    web = box.repo("web")
    for folder in (box.cwd, web):
        box.json("group", "add", "shop", cwd=folder)
    box.json("save", "Money is cents.", "--scope", "group")
    private = box.json("save", "Invoices are numbered per country.")
    box.json("save", "Invoices get a number for each country.", "--project", "other")
    box.json("relate", "--source", box.json("list", cwd=web)[0]["id"], "--target", private["id"])
    given = box.json("context", "--query", "store the money in cents", cwd=web)
    assert (len(given["memories"]), "shared by app" in given["text"]) == (1, True)
    assert box.json("relate", "--auto")[0]["target"]["project"] == "other"
    assert box.json("project", "merge", "other", "app")["memories"] == 3
    box.json("undo")
    assert box.json("project", "show", "other")["memories"] == 1


def test_a_forgotten_memory_stays_gone_until_it_is_said_anew(box):
    box.talk(start=days_ago(1)).user("Never commit directly to main.")
    box.curate()
    assert "--yes" in box.fails("forget", "--project", "app", "--all", status=2)
    box.json("forget", "--project", "app", "--all", "--yes")
    box.talk(start=days_ago(2)).user("never commit directly to main")
    box.curate("--reset-watermark")
    assert box.texts() == []
    box.talk(start=days_ago(0)).user("Never commit directly to main.")
    assert box.curate()["added"] == 1
