import pytest

from tests.orchestrator.talking import APPROVED, REVIEW, Project


@pytest.fixture
def github(box):
    with Project(box) as server:
        yield server


@pytest.fixture
def pull(github):
    pull = github.in_review()
    github.move(1, APPROVED)
    return pull


def test_an_administrators_token_waits_for_the_required_review(github, pull):
    github.rules.reviews = True
    github.tick()
    github.tick()
    [comment] = pull["comments"]
    assert "requires an approving review" in comment["body"]
    assert (pull["state"], github.column(1)) == ("OPEN", APPROVED)
    github.review(pull, "", "APPROVED")
    github.tick()
    assert (pull["state"], github.column(1)) == ("MERGED", "Done")


@pytest.mark.parametrize(
    ("fields", "column"),
    [
        ({"mergeable": "UNKNOWN"}, APPROVED),
        ({"mergeStateStatus": "BLOCKED"}, APPROVED),
        ({"mergeStateStatus": "UNSTABLE"}, APPROVED),
        ({"reviewDecision": "CHANGES_REQUESTED"}, APPROVED),
        ({"isDraft": True}, APPROVED),
        ({"mergeStateStatus": "BEHIND"}, REVIEW),
    ],
)
def test_what_github_does_not_call_clean_is_not_merged(github, pull, fields, column):
    pull.update(fields)
    assert "#1 is not merged yet" in github.tick()
    assert (pull["state"], github.column(1)) == ("OPEN", column)


@pytest.mark.parametrize("knob", ["slow_to_judge", "base_races"])
def test_a_moving_base_only_delays_a_merge(github, pull, knob):
    second = github.in_review()
    github.move(2, APPROVED)
    setattr(github, knob, 1)
    github.tick()
    assert [(each["state"], each["comments"]) for each in (pull, second)] == [("MERGED", [])] * 2


@pytest.mark.parametrize("passes", [True, False])
def test_a_merge_queue_is_joined_once(github, pull, passes):
    github.rules.merge_queue = True
    github.tick()
    github.tick()
    assert (pull["state"], pull["isInMergeQueue"], github.column(1)) == ("OPEN", True, APPROVED)
    if passes:
        github.run_merge_queue()
    else:
        pull["isInMergeQueue"] = False
    github.tick()
    assert github.column(1) == ("Done" if passes else REVIEW)
    assert ("taken out of the merge queue" in github.posted()) is not passes


def test_the_boards_own_move_is_undone_and_a_persons_is_not(github):
    github.links_move_cards = True
    github.file_issue("Add a price")
    github.tick()
    assert github.column(1) == "In Progress"
    github.tick()
    assert github.column(1) == REVIEW
    github.move(1, "In Progress")
    github.tick()
    assert (github.column(1), len(github.prompts())) == ("In Progress", 1)
