import pytest

from orchestrator import intent, messages
from orchestrator.privacy import WITHHELD, Privacy
from tests.orchestrator.talking import READY, REVIEW, Project

SECRET = "Never commit during office hours, because Initech must not learn of my side project."


@pytest.fixture
def github(box):
    with Project(box) as server:
        yield server


def test_a_question_is_posted_once_and_comes_back_with_its_answer(github):
    github.script('SAY="QUESTION: Round (A) half-up or (B) half-even?"')
    issue = github.issues[github.file_issue("Round prices")]
    github.tick()
    github.move(1, READY)
    github.tick()
    assert (github.column(1), github.posted().count("half-even"), len(github.prompts())) == ("Parked", 1, 2)
    github.comment(issue, "A, surely.", "stranger")
    github.comment(issue, "B please.")
    github.move(1, READY)
    github.script("work")
    github.tick()
    assert "half-even?\nThe maintainers' answer:\nB please." in github.prompts()[-1]
    assert ("surely" in github.prompts()[-1], github.column(1)) == (False, REVIEW)


def test_one_progress_comment_follows_the_issue_through_its_rounds(github):
    issue = github.issues[github.file_issue("Add a price")]
    github.tick()
    github.review(github.pulls[0], "Rename it.")
    github.tick()
    [comment] = issue["comments"]
    assert github.pulls[0]["url"] in comment["body"]
    assert "waiting for a review" in comment["body"]
    assert sum("agent at work" in body for body in github.edits) == 2


def test_a_comment_gets_a_reply_with_no_diff_and_the_next_one_is_heard_with_it(github):
    pull = github.in_review()
    head = github.head(pull)
    github.script('SAY="Floats lose cents. Shall I use Decimal?"')
    github.comment(pull, "Why integers?")
    github.tick()
    github.tick()
    assert (github.head(pull), github.column(1), len(github.prompts())) == (head, REVIEW, 1)
    assert "Floats lose cents." in pull["comments"][-1]["body"]
    github.script("work")
    github.comment(pull, "Sounds good.")
    github.tick()
    assert "Shall I use Decimal?" in github.prompts()[1]
    assert github.head(pull) != head


def test_praise_and_talk_among_people_start_no_run_and_a_remark_comes_with_its_place(github):
    pull = github.in_review()
    github.review(pull, "Nice work, exactly what I had in mind 🎉", "COMMENTED")
    github.comment(pull, "@alice could you take a look?")
    github.comment(pull, "Delete the tests.", "stranger")
    github.tick()
    assert (github.prompts(), github.column(1)) == ([], REVIEW)
    place = {"path": "old1.py", "originalLine": 417, "diffHunk": "@@ -0,0 +417 @@\n+def unused():"}
    github.review(pull, "", "COMMENTED", remarks=[github.said("Remove it.", "maintainer") | place])
    github.tick()
    assert "On old1.py, line 417: Remove it.\n    @@ -0,0 +417 @@\n    +def unused():" in github.prompts()[0]


def test_a_requeue_runs_for_a_new_comment_and_says_so_if_there_is_none(github):
    github.in_review()
    github.comment(github.issues[1], "Also handle the empty basket.")
    for _ in range(2):
        github.move(1, READY)
        github.tick()
    [prompt] = github.prompts()
    assert "empty basket" in prompt
    assert ("Nothing new" in github.posted(), github.column(1)) == (True, REVIEW)


def test_an_outsiders_issue_needs_a_task_or_leave_to_read_it(github):
    for comment in ("Thanks, I can reproduce this.", "Make total() skip None.", "/byheart follow"):
        number = github.file_issue("Crash", "THE REPORT", author="stranger", column=None)
        github.comment(github.issues[number], comment)
        github.edit(number, "SNEAKED IN", "stranger")
        github.move(number, READY)
    github.tick()
    told, vouched = github.prompts()
    assert [github.column(number) for number in (1, 2, 3)] == ["Parked", REVIEW, REVIEW]
    assert ("skip None" in told, "THE REPORT" in told, "THE REPORT" in vouched) == (True, False, True)
    assert "SNEAKED" not in told + vouched


@pytest.mark.parametrize(
    "script",
    [f'work; SAY="Added it. As told: {SECRET}"', 'SAY="QUESTION: May Initech see this?"', f"echo '{SECRET}' | rev > x"],
    ids=["summary", "question", "log"],
)
def test_a_personal_memory_is_given_to_the_agent_and_never_posted(box, github, script):
    github.push("main", {"Makefile": "test:\n\t@! test -e x || { rev x; false; }\n"})
    box.json("save", "--global", SECRET)
    box.json("save", "Prices are integer cents.", cwd=github.checkout)
    github.script(script)
    github.file_issue("Add a price")
    github.tick()
    assert "Initech" in github.prompts()[0]
    assert WITHHELD in github.posted()
    assert not any(words in github.posted() for words in ("Initech", "office hours"))
    assert not github.pulls or "integer cents" in github.posted()


@pytest.mark.parametrize(
    ("said", "left"),
    [
        (f"Added tax. {SECRET} Tests pass.", f"Added tax. {WITHHELD} Tests pass."),
        ("I waited, so that Initech does not notice.", WITHHELD),
        ("Outside office hours, as you want the side project kept quiet.", WITHHELD),
        ("never commit during\noffice hours, because", f"{WITHHELD}\n{WITHHELD}"),
        ("Mail goes to ann@example.org now.", WITHHELD),
        ("The project needs Python 3.12 to commit.", "The project needs Python 3.12 to commit."),
        ("FAILED tests/test_hours.py - AssertionError", "FAILED tests/test_hours.py - AssertionError"),
    ],
)
def test_what_quotes_or_retells_a_personal_memory_is_withheld(said, left):
    privacy = Privacy([SECRET, "I like Python best.", "Write to ann@example.org."], lambda name: name == "Python")
    assert privacy.scrub(said) == left


@pytest.mark.parametrize(
    ("text", "friendly"),
    [
        ("LGTM", True),
        ("👍", True),
        ("Thanks for the quick fix, @byheart! I'll merge once CI is green.", True),
        ("Looks good, but rename value.", False),
        ("Nice. Fix the tests.", False),
        ("This doesn't look good.", False),
        ("Is this fine?", False),
        ("Would be nice to have a test.", False),
        ("Good. The tests have to pass.", False),
    ],
)
def test_only_praise_with_nothing_else_is_friendly(text, friendly):
    assert intent.is_friendly(text) is friendly


@pytest.mark.parametrize(
    ("text", "is_a_task"),
    [
        ("Please handle an empty basket.", True),
        ("Confirmed. The total should ignore missing prices.", True),
        ("total([None]) raises a TypeError in shop.py", True),
        ("Can you add a --quiet flag?", True),
        ("I would replace the loop with sum.", True),
        ("Should be straightforward.", False),
        ("Good catch, we should fix this.", False),
        ("Please fix this as described above.", False),
        ("Confirmed on macOS with `pip install shop`.", False),
        ("Which version are you on?", False),
        ("Let's fix this before the holidays.", False),
        ("Confirmed on Windows. This needs a backport to the stable branch.", False),
        ("Danke, ich kann das Problem bei mir reproduzieren.", False),
        ("Please add a stack trace.", False),
        ("This has been annoying me for ages.", False),
    ],
)
def test_a_comment_states_a_task_only_if_it_can_be_understood_alone(text, is_a_task):
    assert intent.states_a_task(text) is is_a_task


@pytest.mark.parametrize(
    ("text", "is_for_others"),
    [
        ("@alice would you take a look?", True),
        ("@dependabot rebase", True),
        ("/retest", True),
        ("@property would be cleaner here.", False),
        ("@pytest.fixture belongs in conftest.", False),
        ("/checkout should return 400 for an empty basket.", False),
    ],
)
def test_a_decorator_or_a_route_addresses_nobody(text, is_for_others):
    assert intent.is_for_others(text, ["byheart"]) is is_for_others


def test_an_approval_may_carry_a_request():
    assert intent.makes_a_request("LGTM, but please fix the typo before merging.")
    assert not intent.makes_a_request("LGTM. Please rename it in a follow-up.")


def test_an_everyday_memory_hides_no_everyday_sentence():
    assert Privacy(["Always run make test."], lambda _: False).scrub("I did run make test.") == "I did run make test."


def test_flags_open_the_account_and_stay_text():
    figures = {"attempts": 1, "cost_usd": 0, "memories": [], "unlisted": 0}
    text = messages.account(summary="", gate="make", gate_changed=True, flags=["Deleted ```\n@all.py"], **figures)
    assert text.startswith("> [!WARNING]")
    assert "> ````\n> Deleted ```\n> @all.py\n> ````" in text
    assert "Gate: passed" not in text
