"""A small project and a scripted agent, for trying the orchestrator's work."""

import json

SHOP = {
    "Makefile": "test:\n\tsh check.sh\n",
    "check.sh": "! grep -rs BROKEN --include='*.txt' .\n",
    "shop.txt": "one\n",
}
_AGENT = """#!/bin/sh
N=$(($(ls ~/told | wc -l) + 1)); cat > ~/told/$N; SAY=Done.; ERROR=false
{script}
printf '{{"type":"result","is_error":%s,"result":"%s","total_cost_usd":0.25}}\\n' "$ERROR" "$SAY"
"""


def commit(box, files, folder=None):
    folder = folder or box.cwd
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    box.git("add", "-A", cwd=folder)
    box.git("commit", "-qm", "Change", cwd=folder)


def configure(box, **settings):
    box.home.mkdir(exist_ok=True)
    lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    (box.home / "config.toml").write_text(
        f'[embeddings]\nprovider = "none"\n[archive]\nenabled = false\n[orchestrator]\n{lines}'
    )


def script_agent(box, script, **settings):
    """The script knows its start as $N, and may set SAY and ERROR."""
    (box.root / "told").mkdir(exist_ok=True)
    (path := box.root / "agent").write_text(_AGENT.format(script=script))
    path.chmod(0o755)
    configure(box, agent_command=str(path), **settings)


def told(box):
    """The agent's prompts."""
    return [path.read_text() for path in sorted((box.root / "told").iterdir(), key=lambda path: int(path.name))]


def run_task(box, text="Add a feature", *, retries=0, status=0):
    return box.json("agent-run", "--task", text, "--retries", retries, status=status)


def files_on(box, branch, folder=None):
    return set(box.git("ls-tree", "-r", "--name-only", branch, cwd=folder).splitlines())
