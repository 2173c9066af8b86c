"""The loops, each with a home of its own, as on separate machines."""

import subprocess

from tests.support.sandbox import Sandbox

PRIVATE = "Never commit during office hours, because Initech must not learn of my side project."


class Machine:
    def __init__(self, root, box, github, agent):
        self.box = Sandbox(root)
        self.box.env |= {name: box.env[name] for name in ("GITHUB_API_URL", "GITHUB_TOKEN")}
        self.box.env["BYHEART_NO_SERVER"] = "1"
        self.box.configure(
            f'[embeddings]\nprovider = "none"\n[orchestrator]\nagent_command = "{agent}"\nsetup = "sh setup.sh"'
        )
        self.box.json("save", "--global", PRIVATE)
        self.log = root / "loop.log"
        self.start()

    def start(self):
        with self.log.open("a") as log:
            options = ("--repo", "acme/widget", "--poll", 5, "--concurrency", 2, "--retries", 2)
            self.loop = self.box.start("agent-loop", *options, stdout=subprocess.DEVNULL, stderr=log)

    def kill_and_restart(self):
        self.loop.kill()
        self.loop.wait()
        self.start()

    def stop(self):
        self.loop.terminate()
        try:
            self.loop.wait(60)
        except subprocess.TimeoutExpired:
            self.loop.kill()

    def leftovers(self):
        patterns = ("*/*/clone/*/.agents/worktrees/*", "*/*/scratch/*", ".lessons/waiting/*")
        return [path for pattern in patterns for path in (self.box.home / "orchestrator").glob(pattern)]
