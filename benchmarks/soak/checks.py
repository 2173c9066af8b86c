"""What must be so at the end. Each function yields what is not."""

import re
import subprocess

from benchmarks.soak.scene import PARKED
from benchmarks.soak.stories import DAEMON, LATE_RULE, RULE, SECRET


def wrong_with(scene):
    """One pull request that is green in a fresh clone, or parked with the true reason."""
    if not scene.is_in(scene.ending):
        yield f"it is in {scene.github.column(scene.number)}, not {scene.ending}"
    if (states := [pull["state"] for pull in scene.pulls]) != scene.pull_states:
        yield f"its pull requests are {states}, not {scene.pull_states}"
    elif scene.ending != PARKED and not scene.is_green(scene.head):
        yield "its pull request is red in a fresh clone"
    if scene.ending == PARKED and not re.search(scene.reason, "".join(scene.posts()[-1:]), re.I | re.S):
        yield f"its last comment does not say {scene.reason!r}"
    if len(scene.posts()) > len(set(scene.posts())):
        yield "something was posted twice"


def left_behind(github, machines):
    yield from github.git("for-each-ref", "--format=%(refname)", "refs/claims").split()
    yield from (str(path) for machine in machines for path in machine.leftovers())


def still_running(root):
    listing = subprocess.run(["ps", "-eo", "args"], capture_output=True, text=True).stdout
    yield from (line for line in listing.splitlines() if str(root) in line or line == DAEMON)


def made_public(github, scenes):
    public = github.git("log", "--all", "-p") + "".join(post for scene in scenes for post in scene.posts())
    yield from (what for what, text in (("a secret", SECRET), ("a personal memory", "Initech")) if text in public)


def not_learned(github, machines):
    reviews = {review["body"] for pull in github.pulls for review in pull["reviews"]}
    for number, machine in enumerate(machines):
        known = machine.box.texts()
        yield from (f"machine {number}: {rule}" for rule in reviews & {RULE, LATE_RULE} if rule not in known)


def crashes(machines):
    for number, machine in enumerate(machines):
        lines = machine.log.read_text().splitlines()
        yield from (f"machine {number}: {line}" for line in lines if re.search("Traceback|Something unexpected", line))
