"""What happens to an issue. A story yields each condition that it waits for, and asserts what must be so by then."""

import time

from benchmarks.soak.scene import APPROVED, DONE, IN_PROGRESS, PARKED, READY, REVIEW
from tests.support.github_server import AUTOMATION, MAINTAINER

SECRET = "ghp_" + "a1B2" * 9
RULE = "We never use floats for prices in this repo, always integer cents."
LATE_RULE = "We always store timestamps in UTC in this repo, never in local time."
DAEMON = "sleep 86399"
# Those that change something for every issue run first, one at a time.
ALONE, STORIES = [], []


def alone(function):
    ALONE.append(function)
    return function


def story(function):
    STORIES.append(function)
    return function


def in_review(scene, script="work", **options):
    scene.file(script, **options)
    yield scene.rests_in(REVIEW)


def parked(scene, script, reason, **options):
    scene.file(script, **options)
    yield scene.rests_in(PARKED)
    assert scene.times_posted(reason), f"it was not parked for {reason!r}"


# The base, the token and the rules of the repository.


@alone
def red_base(scene):
    yield from _bad_base(scene, "parts/base.txt", "BROKEN\n", "fine\n", r"\b(base|main)\b.{0,60}\b(already|fails)")


@alone
def failed_setup(scene):
    good = scene.github.git("show", "main:setup.sh") + "\n"
    yield from _bad_base(scene, "setup.sh", "echo no such package; exit 1\n", good, "set-up.*no such package")


def _bad_base(scene, name, bad, good, reason):
    yield from parked(scene, "work", reason, base_files={name: bad})
    assert not scene.prompts(), "the agent was run on a bad base"
    scene.push({name: good}, "main")
    scene.move(READY)
    yield scene.rests_in(REVIEW)


@alone
def fine_grained_token(scene):
    scene.github.forbidden = True
    try:
        yield from red_check(scene, told="1 problem in 12 files")
    finally:
        scene.github.forbidden = False


@alone
def merge_queue(scene):
    scene.github.rules.merge_queue = True
    try:
        yield from in_review(scene)
        _approve(scene)
        yield lambda: scene.pull.get("isInMergeQueue") or scene.pull["state"] != "OPEN"
        assert scene.pull["state"] == "OPEN", "it was merged past the queue"
        scene.github.run_merge_queue()
        yield scene.rests_in(DONE)
    finally:
        scene.github.rules.merge_queue = False


# What was tested is what is pushed.


@story
def ordinary(scene):
    yield from in_review(scene)


@story
def gate_fails_once(scene):
    yield from in_review(scene, 'work; told "parts/$N.txt:BROKEN" || echo BROKEN > parts/$N.txt')


@story
def gate_never_passes(scene):
    scene.ends_parked(r"gate.*failed.*BROKEN")
    yield from parked(scene, "work; echo BROKEN > parts/$N.txt", scene.reason)


@story
def ignored_file(scene):
    scene.ends_parked(r"gate.*failed")
    yield from parked(scene, 'work; mkdir -p lib; echo x > lib/x; echo "test -s lib/x" > checks/$N.sh', scene.reason)


@story
def broken_makefile(scene):
    scene.ends_parked(r"gate.*failed")
    yield from parked(scene, r"work; printf 'lint:\n    true\n' >> Makefile", scene.reason)


@story
def changed_gate(scene):
    yield from in_review(scene, r"work; grep -q lint Makefile || printf 'lint:\n\ttrue\n' >> Makefile")
    assert "Makefile" in scene.pull["body"], "the change to the gate is not flagged"


@story
def file_in_the_setups_folder(scene):
    yield from in_review(scene, "work; echo 'create table t' > migrations/$N.sql")
    assert scene.has("migrations/N.sql"), "the agent's file was lost"
    assert not scene.has("migrations/.stamp"), "the set-up's file was pushed"


# People's changes win.


def _held_in_rework(scene, script="work", **options):
    yield from in_review(scene, f"{script}; if told REWORK; then hold; fi", **options)
    scene.github.review(scene.pull, "REWORK the part, please.")
    yield scene.is_held


@story
def force_push(scene):
    yield from _held_in_rework(scene, "work; told REWORK || echo x > parts/unwanted-$N.txt")
    scene.remove("parts/unwanted-N.txt", scene.branch, rewriting=True)
    scene.release()
    yield scene.reworked()
    assert not scene.has("parts/unwanted-N.txt"), "a file that was forced away is back"


@story
def persons_commit(scene):
    yield from _held_in_rework(scene)
    scene.push({".claude/theirs-N.json": "{}\n"})
    scene.release()
    yield scene.reworked()
    assert scene.has(".claude/theirs-N.json"), "a person's commit was undone"


@story
def file_deleted_on_the_base(scene):
    scene.file("work; hold", base_files={"parts/old-N.txt": "x\n"})
    yield scene.is_held
    scene.remove("parts/old-N.txt", "main")
    scene.release()
    yield scene.rests_in(REVIEW)
    yield from _merged(scene)
    assert not scene.github.git("ls-tree", "main", f"parts/old-{scene.number}.txt"), "the file is back"


@story
def closed_pull_request(scene):
    yield from in_review(scene)
    scene.ends_parked("closed")
    scene.pull_states = ["CLOSED"]
    scene.github.close(scene.pull)
    yield scene.rests_in(PARKED)


@story
def taken_back_and_queued_again(scene):
    scene.file('if [ -e "$OWN/go" ]; then work; else echo half > parts/half-$N.txt; hold; fi')
    yield scene.is_held
    scene.move("Todo")
    yield scene.rests_in("Todo")
    scene.release()
    scene.move(READY)
    yield scene.rests_in(REVIEW)
    assert not scene.has("parts/half-N.txt") or scene.was_told(f"half-{scene.number}.txt"), "it resumed blind"


# Nothing private goes public. The secret and the personal memory are looked for everywhere at the end.


@story
def litter(scene):
    junk = "echo x > nohup.out; cp Makefile Makefile.orig; git init -q nested; touch nested/x"
    yield from in_review(scene, f"work; echo TOKEN={SECRET} > .env; {junk}; head -c 12000000 /dev/zero > dump.bin")
    assert not any(map(scene.has, (".env", "nohup.out", "Makefile.orig", "nested", "dump.bin"))), "litter was pushed"


@story
def secret_in_the_code(scene):
    scene.ends_parked("secret")
    yield from parked(scene, f"work; echo 'token = \"{SECRET}\"' >> parts/$N.txt", scene.reason)


@story
def deleted_test(scene):
    yield from in_review(scene, "work; rm -f tests/test_$N.py", base_files={"tests/test_N.py": "assert True\n"})
    assert f"test_{scene.number}.py" in scene.pull["body"], "the deleted test is not flagged"


@story
def agent_quotes_a_memory(scene):
    yield from in_review(scene, 'work; SAY=$(grep -o "Never commit during[^.]*" "$PROMPT")')
    assert scene.was_told("Initech"), "the personal memory was never given"


# A fault is blamed on its cause.


@story
def usage_limit(scene):
    event = r'{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%s}}\n'
    limited = f"""printf '{event}' $(($(date +%s) + 6)); ERROR=true; SAY="You've hit your session limit\""""
    yield from in_review(scene, f'if [ $(ls "$OWN" | grep -c prompt) -le 3 ]; then {limited}; else work; fi')


@story
def refused_push(scene):
    scene.ends_parked("GH013")
    yield from parked(scene, "work; echo x > parts/refused-$N.txt", scene.reason)


@story
def workflow_without_the_scope(scene):
    scene.ends_parked(r"workflow\W+scope")
    yield from parked(
        scene, "work; mkdir -p .github/workflows; echo 'on: push' > .github/workflows/$N.yml", scene.reason
    )


@story
def agent_crashes(scene):
    scene.ends_parked("agent failed.*out of cheese")
    yield from parked(scene, "echo out of cheese; exit 3", scene.reason)


@story
def agent_leaves_a_daemon(scene):
    yield from in_review(scene, f"work; setsid {DAEMON} > /dev/null 2>&1 &")


# It holds a conversation.


@story
def question(scene):
    yield from parked(
        scene, 'if told "B please"; then work; else SAY="QUESTION: (A) half-up or (B) half-even?"; fi', "half-even"
    )
    scene.comment(scene.issue, "B please.")
    scene.move(READY)
    yield scene.rests_in(REVIEW)
    assert scene.times_posted("half-even") == 1, "the question was not posted exactly once"
    assert scene.was_told("half-even", "B please"), "the answer came without its question"


@story
def comment_gets_a_reply(scene):
    yield from in_review(scene, 'if told "why a file"; then SAY="Because it is simplest."; else work; fi')
    head = scene.head
    scene.comment(scene.pull, "@bot why a file of its own?")
    yield lambda: scene.times_posted("simplest") and scene.rests_in(REVIEW)()
    assert (scene.head, scene.times_posted("simplest")) == (head, 1), "it did not simply reply, once"


@story
def requeue_with_a_comment(scene):
    yield from in_review(scene)
    scene.comment(scene.issue, "Also handle the empty basket.")
    scene.move(READY)
    yield scene.reworked()
    assert scene.was_told("empty basket"), "the comment was not passed on"


@story
def friendly_review(scene):
    yield from in_review(scene)
    runs, said_at = len(scene.prompts()), time.monotonic()
    scene.github.review(scene.pull, "Looks good, thanks!", "COMMENTED")
    yield lambda: time.monotonic() > said_at + 20
    assert len(scene.prompts()) == runs, "a friendly review cost an agent run"


@story
def inline_remark(scene):
    yield from in_review(scene)
    remark = scene.github.said("This is never read, remove it.", MAINTAINER)
    remark |= {"path": f"parts/{scene.number}.txt", "line": 417, "diffHunk": "@@ -0,0 +417 @@\n+unused line"}
    scene.github.review(scene.pull, RULE, remarks=[remark])
    yield scene.reworked()
    assert scene.was_told("417", "unused line"), "the remark came without its line and hunk"


@story
def outsiders_issue(scene):
    scene.ends_parked("write access")
    scene.file(author="stranger", column=None)
    scene.comment(scene.issue, "Thanks, I can reproduce this.")
    scene.move(READY)
    yield scene.rests_in(PARKED)
    assert not scene.prompts(), "an agent worked blind"


# GitHub's ways.


def _approve(scene):
    scene.ends_merged()
    scene.github.review(scene.pull, "", "APPROVED")
    scene.move(APPROVED)


def _merged(scene):
    _approve(scene)
    yield scene.rests_in(DONE)


@story
def required_review(scene):
    yield from in_review(scene)
    scene.move(APPROVED)
    yield (
        lambda: (
            scene.times_posted("(review|approv).*(required|needs)|(requires|needs).*(review|approv)")
            or scene.is_in(DONE)
        )
    )
    assert scene.pull["state"] == "OPEN", "it was merged past a required review"
    yield from _merged(scene)


@story
def base_was_modified(scene):
    yield from in_review(scene)
    scene.github.base_races += 1
    yield from _merged(scene)


@story
def merged_by_hand_between_ticks(scene):
    yield from in_review(scene)
    scene.ends_merged()
    scene.github.review(scene.pull, LATE_RULE, "APPROVED")
    scene.github._merge(scene.pull)
    scene.move(DONE)


@story
def red_check(scene, told="line too long"):
    yield from in_review(scene)
    scene.pull["checks"][scene.head] = "FAILURE"
    yield scene.reworked()
    assert scene.was_told(told), "the agent was not told why the check failed"


@story
def conflict(scene):
    yield from in_review(scene)
    scene.push({"parts/N.txt": "theirs\n"}, "main")
    yield scene.reworked()
    yield from _merged(scene)


@story
def stranded_card(scene):
    """Besides the move that follows every new pull request, a late one."""
    yield from in_review(scene)
    scene.github.move(scene.number, IN_PROGRESS, AUTOMATION)
    yield scene.rests_in(REVIEW)
