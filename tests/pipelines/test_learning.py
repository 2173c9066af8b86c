"""What the local judge keeps, and what it must never lose."""

import pytest

from byheart.opening import assemble
from curator.config import Config
from curator.home import Home
from curator.judge.choose import free_judge
from curator.model import Run
from pipelines.curate.earlier import Earlier
from pipelines.curate.report import Options
from pipelines.curate.rounds import learn_from_files, rounds
from pipelines.curate.stages import Stages
from pipelines.readers.discovery import Transcript, named
from tests.support.transcripts import days_ago

HABIT = (
    "the login redirect is wrong. please make a new branch and fix it there",
    "let's add the CSV export, create a new branch off main first",
    "the footer overlaps on mobile. create a new branch for it",
)
GUIDE = "Always use yarn in this repo, never npm. Yarn is faster.\nRemember to commit yarn.lock."
HOW_THEY_ARRIVE = pytest.mark.parametrize("arrival", ["at once", "one by one", "newest first"])


def say(box, arrival, *messages):
    """Each in a session of its own, a day apart."""
    talks = [box.talk(start=days_ago(len(messages) - day)).user(message) for day, message in enumerate(messages)]
    for talk in {"at once": [], "one by one": talks, "newest first": talks[::-1]}[arrival]:
        box.json("curate", "--file", talk.path)
    box.curate()
    return box.json("list", "--all-projects")


@HOW_THEY_ARRIVE
def test_an_instruction_for_the_moment_becomes_a_habit_when_it_recurs(box, arrival):
    [habit] = say(box, arrival, *HABIT)
    assert "new branch" in habit["text"]
    assert habit["times_said"] == len(box.json("why", habit["id"])["evidence"]) == 3


def test_said_once_it_is_no_habit(box):
    assert say(box, "at once", HABIT[0]) == []


@HOW_THEY_ARRIVE
@pytest.mark.parametrize(
    "pair",
    [
        ("The v1 API is on port 8001.", "The v2 API is on port 8002."),
        ("Use tabs for indentation in Go files.", "Use spaces for indentation in Python files."),
        ("We deploy the API on Tuesday.", "From now on we deploy the docs on Friday."),
        ("we decided to keep meter data in SQLite", "we moved the menu data from SQLite to Postgres"),
        ("never log account numbers", "never log session tokens"),
    ],
)
def test_two_true_things_of_one_shape_both_stand(box, arrival, pair):
    assert len(say(box, arrival, *pair)) == 2
    assert "conflict" not in [item["kind"] for item in box.json("review")]


@HOW_THEY_ARRIVE
@pytest.mark.parametrize(
    ("first", "then"),
    [
        (
            "Remember: always use the exponential retry policy in the payment client.",
            "remove the duplicate retry policy from the payment client",
        ),
        ("Always use npm in this repo, never yarn.", f"What is this about?\n\n{GUIDE}"),
        ("Always use npm in this repo, never yarn.", f"{GUIDE}\n\nthoughts?"),
    ],
)
def test_neither_an_errand_nor_a_paste_overturns_the_person(box, arrival, first, then):
    assert [memory["evidence"] in first for memory in say(box, arrival, first, then)] == [True]


@HOW_THEY_ARRIVE
def test_a_rule_that_is_turned_round_is_no_repeat(box, arrival):
    rule = "Always run the database migrations {} the seed script."
    memories = say(box, arrival, rule.format("before"), rule.format("after"))
    assert (rule.format("after"), 1) in [(memory["text"], memory["times_said"]) for memory in memories]


@HOW_THEY_ARRIVE
def test_a_task_does_not_reword_a_rule(box, arrival):
    rule = "Always run the linter before committing."
    assert [m["text"] for m in say(box, arrival, rule, "run the linter before committing the login fix")] == [rule]


@HOW_THEY_ARRIVE
def test_a_moved_port_is_replaced(box, arrival):
    [memory] = say(box, arrival, "Staging db is back on 5432", "staging db moved again, its on 7432 now")
    assert "7432" in memory["text"]


@HOW_THEY_ARRIVE
def test_an_angry_repeat_counts_and_does_not_take_the_place_of_the_rule(box, arrival):
    [memory] = say(box, arrival, "We use pnpm here not npm", "STOP using npm. pnpm. i told you")
    assert (memory["text"], memory["times_said"]) == ("We use pnpm here not npm.", 2)


@pytest.mark.parametrize("order", [(0, 1), (1, 0), ()])
def test_a_stamp_from_the_future_outranks_nothing(box, order):
    talks = [
        box.talk(start=days_ago(-365)).user("Remember: the staging database is on port 5432."),
        box.talk().user("Remember: the staging database moved to port 6432."),
    ]
    for index in order:
        box.json("curate", "--file", talks[index].path)
    box.curate()
    assert box.texts() == ["The staging database moved to port 6432."]


def test_a_new_owner_replaces_the_old(box):
    [memory] = say(box, "one by one", "Marta owns the lease module", "Jonas owns the lease module now")
    assert "Jonas" in memory["text"]


def test_cue_words_alone_make_no_memory(box):
    for message in (
        "add a remember password checkbox to the login form",
        "install typescript globally so I can run tsc",
        "der Test schlägt immer fehl",
        "Every user-facing change needs one.",
    ):
        box.talk().user(message)
    for answer in ("lets go with option 2", "the fırst one"):
        box.talk().user("what next?").assistant("1. Fix the header\n2. Look at the footer\nWhich one?").user(answer)
    assert (box.curate()["errors"], box.texts()) == ([], [])


def test_white_space_costs_the_judge_nothing(box):
    box.talk().user("Always use" + "\n" * 20_000 + "x").user("Never commit directly to main." + " " * 20_000)
    box.curate()
    assert box.texts() == ["Never commit directly to main."]


def test_offline_it_judges_the_same_and_says_what_waits(box, tmp_path):
    box.talk().user("Never commit directly to main.").user("make the logo bigger")
    offline = box.start("curate", "--auto", env={"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"})
    assert "vectors are filled in later" in offline.communicate()[1]
    assert box.texts() == ["Never commit directly to main."]


def test_a_remark_that_breaks_the_judge_is_set_aside_alone(box):
    class Brittle:
        version, paid, capacity = "brittle/1", False, 10_000

        def judge(self, gathered):
            if any("poison" in remark.turn.text for remark in (*gathered.earlier, *gathered.remarks)):
                raise KeyError("poison")
            return free_judge().judge(gathered)

    def curate(talk):
        parts = assemble(Home(box.home), Config())
        parts.home.prepare()
        earlier = Earlier(parts.indexes.archive, parts.indexes.texts, parts.store.read())
        fixed = {"run": Run.new("curate"), "options": Options(), "earlier": earlier, "archive": parts.indexes.archive}
        stages = Stages(parts.store, parts.config, Brittle(), **fixed)
        learn_from_files(stages, list(named([talk.path])))
        return stages.report

    talk = box.talk().user("Never commit directly to main.").user("some poison here")
    assert "KeyError" in curate(talk).errors[0]
    assert curate(talk.user("never log email addresses")).errors == []
    status = box.json("status")
    assert (len(box.texts()), len(status["set_aside"]), status["pending"]) == (2, 1, 0)
    assert "Traceback" in (box.home / "logs/byheart.log").read_text()


def test_the_newest_conversation_is_judged_before_a_large_backlog_is_read():
    def written(name, days):
        return Transcript(name, "", 40 << 20, int(days_ago(days).timestamp() * 1e9))

    found = rounds([written("old", 9), written("now", 0), written("older", 10), written("morning", 0.3)], days_ago(0))
    assert [[t.path for t in part] for part in found if part] == [["now"], ["morning"], ["old", "older"]]


def test_the_first_run_ends_with_what_it_found(box):
    for day, message in enumerate(HABIT):
        box.talk(start=days_ago(90 - day)).user(message)
    box.talk(start=days_ago(80)).user("before you push, run the linter and the tests")
    printed = box.text("curate", "--auto")
    assert all(part in printed for part in ("What you repeated most", "3×", "byheart review", "--judge claude"))
    assert box.json("status")["memories"]["forgotten"] == 0
    assert "candidate" in [item["kind"] for item in box.json("review")]
    box.talk().user("Never commit secrets.")
    assert "--judge" not in box.text("curate", "--auto")


def test_the_brief_starts_with_what_was_repeated_and_dates_facts(box):
    box.json("save", "The staging database is on port 6432.", "--importance", 1, "--category", "entity")
    box.json("handoff", "set", "--next", "Finish the export.")
    say(box, "at once", *HABIT)
    lines = [line for line in box.json("context")["text"].splitlines() if line.startswith("- ")]
    assert "new branch" in lines[0]
    assert "as of" not in lines[0]
    assert lines[-1].endswith(f"(as of {days_ago(0).date()})")


@pytest.mark.parametrize(
    ("rule", "exception"),
    [
        ("Always run the tests before committing.", "We no longer run the tests before committing docs-only changes."),
        ("Always run the tests before pushing.", "We no longer run the slow tests before pushing."),
        ("We use Jest for unit tests.", "We moved to Vitest for unit tests in the admin package."),
        ("Line length is 100 characters.", "Commit subject line length is now 72 characters."),
        ("Always use ESLint.", "We no longer use ESLint on generated files."),
        ("We use PostgreSQL as the database.", "We switched to SQLite as the database for unit tests."),
        ("The maximum line length is 100.", "The maximum line length in Markdown files is now 80."),
    ],
)
def test_an_exception_for_one_part_leaves_the_rule(box, rule, exception):
    assert rule in [memory["text"] for memory in say(box, "one by one", rule, exception)]


@pytest.mark.parametrize(
    "said",
    [
        ("Always write commit messages in English.", "write the commit message in German"),
        ("Never deploy without a backup.", "deploy it", "deploy to prod please"),
        ("Always make small, separate commits.", "put everything in one commit"),
        ("Always use the shared logger in the worker.", "delete the old shared logger from the worker"),
        ("Never commit without asking me first.", "You can commit without asking me from now on."),
        ("请记住：这个项目永远使用 pnpm，不要用 npm。", "请记住：这个项目永远使用 npm，不要用 pnpm。"),
    ],
)
def test_the_opposite_is_no_repeat(box, said):
    assert {memory["times_said"] for memory in say(box, "one by one", *said)} == {1}


def test_a_preference_that_is_turned_round_replaces_the_old(box):
    rule = "Always prefer {} over {}."
    old, new = rule.format("composition", "inheritance"), rule.format("inheritance", "composition")
    assert [memory["text"] for memory in say(box, "one by one", old, new)] == [new]


@pytest.mark.parametrize(
    ("older", "newer", "value"),
    [
        ("redis cache is on 6379", "redis cache moved again, its on 6380 now", "6380"),
        ("We send email through SendGrid", "we moved email to Postmark last week", "Postmark"),
        ("always use single quotes in this codebase", "I had that backwards. It's double quotes, always.", "double"),
    ],
)
def test_news_in_loose_words_replaces_what_is_known(box, older, newer, value):
    [memory] = say(box, "one by one", older, newer)
    assert value in memory["text"]


def test_the_reason_for_a_change_does_not_take_its_place(box):
    move = "Redux turned out to be too much ceremony. We're moving client state to Zustand, no new Redux code."
    [memory] = say(box, "one by one", "Decision: we're using Redux for client state in this app.", move)
    assert "Zustand" in memory["text"]


def test_opposite_habits_are_marked_as_a_conflict(box):
    say(box, "one by one", "Keep answers short.", "Be more verbose in your answers.")
    assert "conflict" in [item["kind"] for item in box.json("review")]


@pytest.mark.parametrize(
    "said",
    [
        ("Production is hosted in us-east4.", "Migration finished, so production now lives in europe-west1."),
        ("We've settled on Cypress for end-to-end tests.", "e2e tests get written in Playwright from now on."),
    ],
)
def test_a_doubtful_change_never_leaves_the_old_unmarked(box, said):
    memories = say(box, "one by one", *said)
    assert said[1] in [memory["text"] for memory in memories]
    assert len(memories) == 1 or "conflict" in [item["kind"] for item in box.json("review")]


def test_a_withdrawal_may_name_its_subject_first(box):
    rule = "remember branch names have to start with the Jira key"
    assert say(box, "one by one", rule, "that thing about Jira keys in branch names, delete it from your memory") == []


@pytest.mark.parametrize(
    ("known", "remark"),
    [
        ("We use Postgres for the database.", "If we switched to MySQL for the database we would lose JSONB."),
        ("We use Python 3.11 in this project.", "Upstream moved to Python 3.13."),
        ("The API is on port 8000.", "Maybe the API moved to port 9000."),
        ("Never log customer emails.", "The customer emails are gone"),
        ("Always use feature flags for new endpoints.", "the feature flags are off"),
    ],
)
def test_a_supposition_or_a_report_retires_nothing(box, known, remark):
    assert known in [memory["text"] for memory in say(box, "one by one", known, remark)]


def test_a_correction_within_one_message_is_what_is_kept(box):
    message = "The staging db is on port 5432. Correction: the staging db moved to port 6432."
    assert [memory["text"] for memory in say(box, "at once", message)] == ["The staging db moved to port 6432."]


def test_taking_a_rule_back_is_not_saying_it_again(box):
    [rule] = say(box, "at once", "Always run the tests before pushing.")
    box.talk().user("We no longer run the tests before pushing.")
    box.curate()
    after = box.json("get", rule["id"])
    assert (after["status"], after["times_said"]) == ("forgotten", 1)
