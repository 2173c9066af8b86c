"""A repository on the stand-in and a scripted agent, for the tests of what is said and done on GitHub."""

import json

from tests.support.github_server import BOT, GitHubServer

READY, REVIEW, APPROVED, BRANCH = "Ready-For-Dev", "Ready-For-Review", "Cherry-Picked", "byheart/issue-1"
AGENT = r"""#!/bin/sh
HERE=$(dirname "$0"); N=$(($(ls "$HERE/prompts" | wc -l) + 1)); cat > "$HERE/prompts/$N"; SAY=Done.; ERROR=false
work() { echo "value = $N" > feature.py; }
. "$HERE/script"
printf '{"type":"result","is_error":%s,"result":"%s","total_cost_usd":0.25}\n' "$ERROR" "$SAY"
"""


class Project(GitHubServer):
    def __init__(self, box, board=True):
        super().__init__(box, {"Makefile": "test:\n\t@! cat broken.txt 2>/dev/null\n"}, board)
        (box.root / "prompts").mkdir()
        (agent := box.root / "agent").write_text(AGENT)
        agent.chmod(0o755)
        box.configure('[embeddings]\nprovider = "none"\n[archive]\nenabled = false')
        box.configure(f"[orchestrator]\nagent_command = {json.dumps(str(agent))}")
        self.script("work")

    def script(self, text):
        (self.box.root / "script").write_text(text + "\n")

    def tick(self, status=0):
        """What it printed."""
        done = self.box.invoke("agent-loop", "--repo", "acme/widget", "--once", "--retries", 0)
        assert status is None or done.exit_code == status, done.output
        return done.output

    def prompts(self):
        return [path.read_text() for path in sorted((self.box.root / "prompts").iterdir())]

    def in_review(self):
        """As an earlier run would have left it."""
        number = self.file_issue("Add a price")
        self.box.git("checkout", "-q", "--detach", "origin/main", cwd=self.checkout)
        self.push(branch := f"byheart/issue-{number}", {f"old{number}.py": "value = 0\n"})
        mark = f"<!-- byheart head:{self.git('rev-parse', branch)} -->"
        self.createPullRequest(branch, "Add a price", f"Closes #{number}\n\n{mark}")
        self.move(number, REVIEW, BOT)
        return self.pulls[-1]

    def after_the_agent(self, act):
        """Do it once, while the first attempt's work is not yet pushed."""

        def fault(query):
            if self.prompts():
                self.fault = lambda query: None
                act()

        self.fault = fault

    def posted(self):
        comments = [comment for subject in (*self.issues.values(), *self.pulls) for comment in subject["comments"]]
        return "\n".join([*(said["body"] for said in (*self.pulls, *comments) if said["viewerDidAuthor"]), *self.edits])

    def files(self):
        return self.git("ls-tree", "-r", "--name-only", BRANCH).split()
