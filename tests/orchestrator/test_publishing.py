import pytest

from orchestrator.claims import is_refusal
from tests.orchestrator.talking import BRANCH, READY, REVIEW, Project


@pytest.fixture
def github(box):
    with Project(box) as server:
        yield server


def test_work_is_redone_on_a_branch_that_was_wound_back_meanwhile(github):
    pull = github.in_review()
    clean = github.head(pull)
    github.push(BRANCH, {"unwanted.txt": "x\n"})
    github.review(pull, "Add the feature.")
    github.after_the_agent(lambda: github.git("update-ref", f"refs/heads/{BRANCH}", clean))
    github.tick()
    assert (github.files(), github.column(1)) == (["Makefile", "feature.py", "old1.py"], REVIEW)


@pytest.mark.parametrize("when", ["in review", "during rework"])
def test_a_closed_pull_request_is_not_offered_again_and_a_requeue_starts_afresh(github, when):
    pull = github.in_review()
    github.review(pull, "Use a table instead.")
    if when == "in review":
        github.close(pull)
    else:
        github.after_the_agent(lambda: github.close(pull))
    github.tick()
    assert (github.column(1), len(github.pulls), github.files()) == ("Parked", 1, ["Makefile", "old1.py"])
    assert github.posted().count("closed without being merged") == 1
    github.move(1, READY)
    github.tick()
    assert (github.column(1), len(github.pulls), github.files()) == (REVIEW, 2, ["Makefile", "feature.py"])
    assert "Use a table instead." in github.prompts()[-1]


@pytest.mark.parametrize(("theirs", "reason"), [({}, "the same change"), ({"mine.py": "1"}, "did not make")])
def test_a_requeue_neither_repeats_a_closed_change_nor_overwrites_a_persons_commit(github, theirs, reason):
    github.script("echo same > feature.py")
    github.file_issue("Add a price")
    github.tick()
    [pull] = github.pulls
    if theirs:
        github.box.git("pull", "-q", "origin", "byheart/issue-1", cwd=github.checkout)
        github.push("byheart/issue-1", theirs)
    head = github.head(pull)
    github.close(pull)
    github.move(1, READY)
    github.tick()
    assert (github.column(1), len(github.pulls), github.git("rev-parse", "byheart/issue-1")) == ("Parked", 1, head)
    assert reason in github.posted()


@pytest.mark.parametrize(("board", "script"), [(True, "work"), (True, "touch broken.txt"), (False, "work")])
def test_a_card_that_was_moved_meanwhile_stays_moved(box, board, script):
    with Project(box, board) as github:
        github.script(script)
        github.file_issue("Add a price")
        github.after_the_agent(lambda: github.move(1, "Done"))
        github.tick()
        assert (github.column(1).split(", ")[-1], github.pulls) == ("Done", [])


@pytest.mark.parametrize("what", ["the branch", "everything", "everything, later", "a workflow"])
def test_a_refused_push_parks_the_issue_at_once_with_the_reason(github, what):
    github.file_issue("Add a price")
    if what == "a workflow":
        github.drop_workflow_scope()
        github.script("mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml")
    elif what == "everything, later":
        github.after_the_agent(lambda: github.refuse_pushes("GH013: rule violation", "refs/"))
    else:
        github.refuse_pushes("GH013: rule violation", "heads/byheart" if what == "the branch" else "refs/")
    github.tick()
    reason = github.issues[1]["comments"][-1]["body"]
    assert ("needs a token with the `workflow` scope" if what == "a workflow" else "GH013") in reason
    assert (github.column(1), github.pulls, "work so far" in reason) == ("Parked", [], False)


@pytest.mark.parametrize(
    ("said", "refused"),
    [
        (" ! [remote rejected] a -> b (push declined due to repository rule violations)", True),
        ("remote: Permission to acme/widget.git denied to bot.\nfatal: The requested URL returned error: 403", True),
        (" ! [remote rejected] a -> b (Internal Server Error)", False),
        ("remote: fatal error in commit_refs\n ! [remote rejected] a -> b (failure)", False),
        ("fatal: unable to access 'https://github.com/a/b/': The requested URL returned error: 502", False),
        ("fatal: the remote end hung up unexpectedly", False),
    ],
)
def test_a_refusal_is_told_from_an_outage(said, refused):
    assert is_refusal(said) is refused


def test_a_usage_limit_neither_parks_nor_counts_as_a_failure(box, github):
    github.script('ERROR=true; SAY="You\'ve hit your session limit · resets 1:10am (UTC)"')
    github.file_issue("Add a price")
    github.tick(status=None)
    [record] = box.json("agent-status")
    assert (github.column(1), record["state"], record["failures"]) == ("In Progress", "waiting", 0)
    assert "is waiting" in github.issues[1]["comments"][0]["body"]


def test_waits_for_github_are_announced(github):
    faults = [(403, {"message": "secondary rate limit"}, {"retry-after": "1"}, False), (502, {}, {}, False)]
    github.fault = lambda query: faults.pop() if faults else None
    said = github.tick()
    assert "Waiting 0.5 s for GitHub: it answered 502." in said
    assert "Waiting 1 s for GitHub: its rate limit was reached." in said


@pytest.mark.parametrize("forbidden", [False, True], ids=["classic token", "fine-grained token"])
def test_a_failed_job_comes_with_its_annotations_and_the_end_of_its_log(github, forbidden):
    pull, github.forbidden = github.in_review(), forbidden
    pull["checks"][github.head(pull)] = "FAILURE"
    pull["log"] = ["the beginning", *["noise"] * 5000, "E  assert 1 == 2", "##[error]Process completed"]
    said = github.tick()
    [prompt] = github.prompts()
    assert "\nE  assert 1 == 2\n" in prompt
    assert not any(text in prompt for text in ("the beginning", "orphan processes"))
    assert ("shop.py:7: line too long" in prompt) is not forbidden
    assert ("Resource not accessible" in said) is forbidden


def test_a_refusal_is_told_in_githubs_words_however_much_data_comes_first(github):
    reply = {"data": {"x": "y" * 900}, "errors": [{"type": "FORBIDDEN", "path": ["x"], "message": "SAML is enforced."}]}
    github.fault = lambda query: (200, reply, {}, False)
    assert "GitHub refused: SAML is enforced." in github.tick(status=1)


def test_an_odd_reply_about_access_does_not_make_a_maintainer_an_outsider(github):
    github.file_issue("Add a price")
    github.fault = lambda query: (200, {}, {}, False) if "permission" in query else None
    assert "did not say whether maintainer has write access" in github.tick(status=1)
    assert github.column(1) == READY
