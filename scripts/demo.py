"""A card becomes a merged pull request, and its review reaches the next issue. Run: scripts/demo

Real git, PyGithub and Claude Code; GitHub and the model are stand-ins on loopback, so it needs no account.
"""

import json
import re
import tempfile

from tests.support.github_server import GitHubServer
from tests.support.model_server import ModelServer, Reply
from tests.support.sandbox import Sandbox

REVIEW = "We never use floats for prices in this repo, always integer cents."
FILES = {"Makefile": "test:\n\tpython3 -m compileall -q .\n", "README.md": "# Widget\n"}


def agent(body):
    """Writes the file that the issue names, with cents if its prompt has told it to."""
    seen = json.dumps(body)
    if not body.get("tools") or "tool_result" in json.dumps(body["messages"]):
        return Reply("Added the function.")
    path = re.search(r"[^\s\"]*/\.agents/worktrees/issue-\d+", seen)[0] + "/" + re.search(r" in (\w+\.py)", seen)[1]
    cents = "integer cents" in seen
    code = f"def price():\n    return {'999  # cents' if cents else '9.99'}\n"
    return Reply(
        tool=(
            "Write",
            {"file_path": path.replace(".py", "_cents.py") if "maintainer's review" in seen else path, "content": code},
        )
    )


def demo(box, say=print):
    with ModelServer(agent) as model, GitHubServer(box, FILES) as github:
        box.env |= model.environment(box)

        def tick(what):
            say(f"\n== {what}")
            loop = box.start("agent-loop", "--repo", "acme/widget", "--once")
            said = loop.communicate()[1]
            say(said.strip())
            assert loop.returncode == 0, said

        first = github.file_issue("Add the basket price", "Put a price function in basket.py")
        tick("A card is moved to Ready-For-Dev")
        github.review(github.pulls[0], REVIEW)
        tick(f"A maintainer reviews: {REVIEW}")
        github.move(first, "Cherry-Picked")
        tick("The card is moved to Cherry-Picked")
        github.file_issue("Add the shipping price", "Put a price function in shipping.py")
        tick("A second, related card")
        say(f"\n== Its pull request\n{github.pulls[1]['body']}")
        return github


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        demo(Sandbox(scratch))
