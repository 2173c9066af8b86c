"""The repository, the scripted agent, and one issue as its maintainer sees it."""

import re
import subprocess
import tempfile

from tests.support.github_server import MAINTAINER

READY, IN_PROGRESS, REVIEW = "Ready-For-Dev", "In Progress", "Ready-For-Review"
APPROVED, DONE, PARKED = "Cherry-Picked", "Done", "Parked"
# A line that begins with BROKEN fails the gate, and so does any of the issues' own checks.
FILES = {
    "Makefile": "test:\n\t@! grep -r '^BROKEN' parts\n\t@for check in checks/*.sh; do . ./$$check || exit 1; done\n",
    "setup.sh": "mkdir -p migrations && touch migrations/.stamp\n",
    ".gitignore": "lib/\n",
    "parts/base.txt": "fine\n",
    "checks/base.sh": "test -s parts/base.txt\n",
}
# Scripts go by their prompt and their files, never by a count, because a kill may repeat any run.
AGENT = r"""#!/bin/sh
N=${PWD##*-}; OWN=$(dirname "$0")/issues/$N; PROMPT=$(mktemp "$OWN/prompt.XXXXXX"); cat > "$PROMPT"
SAY=Done.; ERROR=false
told() { grep -qF -- "$1" "$PROMPT"; }
work() { echo "${PROMPT##*.}" > "parts/$N.txt"; echo "test -s parts/$N.txt" > "checks/$N.sh"; }
hold() { touch "$OWN/held"; until [ -e "$OWN/go" ]; do echo .; sleep 0.3; done; }
. "$OWN/script"
printf '{"type":"result","is_error":%s,"result":"%s","total_cost_usd":0.01}\n' "$ERROR" "$SAY"
[ "$ERROR" = false ]
"""


class Scene:
    """A story acts through it, and leaves in it how the issue must end."""

    def __init__(self, box, github, name):
        self.box, self.github, self.name = box, github, name
        self.number = 0
        self.ending, self.reason = REVIEW, ""
        self.pull_states = ["OPEN"]

    def file(self, script="work", *, author=MAINTAINER, column=READY, base_files=None):
        """`base_files` are pushed to main first. In their names, N is the issue's number."""
        self.number = len(self.github.issues) + 1
        self.folder = self.box.root / "issues" / str(self.number)
        self.folder.mkdir(parents=True)
        (self.folder / "script").write_text(script + "\n")
        if base_files:
            self.push(base_files, "main")
        self.github.file_issue(f"Add part {self.number}", f"TASK-{self.number}.", author=author, column=column)

    def ends_parked(self, reason):
        self.ending, self.reason, self.pull_states = PARKED, reason, []

    def ends_merged(self):
        self.ending, self.pull_states = DONE, ["MERGED"]

    @property
    def issue(self):
        return self.github.issues[self.number]

    @property
    def branch(self):
        return f"byheart/issue-{self.number}"

    @property
    def pulls(self):
        return [pull for pull in self.github.pulls if pull["headRefName"] == self.branch]

    @property
    def pull(self):
        return self.pulls[-1]

    @property
    def head(self):
        return self.github.head(self.pull)

    def is_in(self, column):
        return self.github.column(self.number) == column

    def is_claimed(self):
        return bool(self.github.git("for-each-ref", f"refs/claims/issue-{self.number}"))

    def rests_in(self, column):
        """A condition to wait for."""
        return lambda: self.is_in(column) and not self.is_claimed()

    def reworked(self):
        """A condition: the branch has moved on from where it is now, and is back in review."""
        before = self.head
        return lambda: self.is_in(REVIEW) and self.head != before and not self.is_claimed()

    def is_held(self):
        return (self.folder / "held").exists()

    def release(self):
        (self.folder / "go").touch()

    def move(self, column):
        self.github.move(self.number, column)

    def comment(self, subject, text):
        self.github.comment(subject, text)

    def push(self, files, branch=None):
        self.github.push(branch or self.branch, {self._named(name): text for name, text in files.items()})

    def remove(self, name, branch, *, rewriting=False):
        """As a maintainer, by a new commit or by squashing the branch and forcing it."""
        steps = [f"fetch -q origin {branch}", "checkout -q --detach FETCH_HEAD", f"rm -q {self._named(name)}"]
        if rewriting:
            steps.append(f"reset -q --soft {self.github.git('merge-base', 'main', branch)}")
        steps += ["commit -qm Remove", f"push -q origin {'+' if rewriting else ''}HEAD:refs/heads/{branch}"]
        for step in steps:
            self.box.git(*step.split(), cwd=self.github.checkout)

    def has(self, name):
        return bool(self.github.git("ls-tree", self.head, "--", self._named(name)))

    def prompts(self):
        return [path.read_text() for path in self.folder.glob("prompt.*")]

    def was_told(self, *texts):
        return any(all(text in prompt for text in texts) for prompt in self.prompts())

    def posts(self):
        """All that byheart has written on the issue and its pull requests, oldest first."""
        said = [*self.pulls, *(c for subject in (self.issue, *self.pulls) for c in subject["comments"])]
        return [post["body"] for post in sorted(said, key=lambda post: post["createdAt"]) if post["viewerDidAuthor"]]

    def times_posted(self, pattern):
        return sum(bool(re.search(pattern, post, re.I | re.S)) for post in self.posts())

    def is_green(self, commit):
        """In a fresh clone."""
        with tempfile.TemporaryDirectory(dir=self.box.root) as fresh:
            self.box.git("clone", "-q", "--no-checkout", self.github.bare, fresh)
            self.box.git("checkout", "-q", commit, cwd=fresh)
            return not subprocess.run(["make", "test"], cwd=fresh, env=self.box.env, capture_output=True).returncode

    def _named(self, name):
        return name.replace("N", str(self.number))
