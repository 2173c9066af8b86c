"""The gate looks for files, a process and a listener that the test has made."""

import os
import shutil
import socket
import subprocess
import sys

import pytest

from tests.support.tasks import SHOP, commit, run_task, script_agent

HAS_BUBBLEWRAP = (
    shutil.which("bwrap")
    and not subprocess.run(["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]).returncode
)
needs_bubblewrap = pytest.mark.skipif(not HAS_BUBBLEWRAP, reason="bubblewrap does not work here")
LOOK = """
[ -e feature.txt ] || exit 0
grep -qs . ~/diary {root}/diary {root}/.byheart/config.toml && echo saw:files
grep -qs hunter2 ~/.npmrc ~/.cargo/credentials.toml && echo saw:credentials
[ -n "$DEPLOY_TOKEN" ] && echo saw:variable
[ -n "$GITHUB_TOKEN" ] && echo saw:token
grep -qs {mark} /proc/{pid}/cmdline && echo saw:process
{python} -S -c 'import socket; socket.create_connection(("127.0.0.1", {port}), 2)' 2>/dev/null && echo saw:network
grep -qs mirror ~/.npmrc && mytool
exit 1
"""


@pytest.fixture
def look(box):
    """Runs a task with these settings, and gives what its gate saw."""
    (box.root / "diary").write_text("private")
    (box.root / ".npmrc").write_text("registry=http://127.0.0.1/mirror\n//127.0.0.1/:_authToken=hunter2\n")
    tool = box.root / ".tool"
    for folder in (tool / "bin", tool / "lib", box.root / ".local/bin"):
        folder.mkdir(parents=True)
    (tool / "lib/words").write_text("saw:tool\n")
    (tool / "bin/mytool").write_text(f"#!/bin/sh\ncat {tool}/lib/words\n")
    (tool / "bin/mytool").chmod(0o755)
    (box.root / ".local/bin/mytool").symlink_to(tool / "bin/mytool")
    box.env["PATH"] += f":{box.root}/.local/bin:{box.root}"
    box.env |= {"GITHUB_TOKEN": "dummy-github-token", "DEPLOY_TOKEN": "dummy"}
    mark = f"100.{os.getpid()}"
    with socket.create_server(("127.0.0.1", 0)) as listener, subprocess.Popen(["sleep", mark]) as other:
        fields = {"root": box.root, "pid": other.pid, "port": listener.getsockname()[1], "python": sys.executable}
        commit(box, SHOP | {"check.sh": LOOK.format(mark=mark, **fields)})

        def run(**settings):
            script_agent(box, "touch feature.txt", **settings)
            lines = run_task(box, status=1)["output"].splitlines()
            return {line.removeprefix("saw:") for line in lines if line.startswith("saw:")}

        yield run
        other.kill()


@needs_bubblewrap
def test_the_gate_sees_its_tools_and_nothing_else_unless_allowed(look):
    assert look(sandbox="none") == {"tool", "files", "credentials", "variable", "process", "network"}
    assert look() == {"tool"}
    assert look(gate_network=True, sandbox_variables=["DEPLOY_TOKEN"]) == {"tool", "network", "variable"}


@needs_bubblewrap
def test_a_confined_agent_sees_no_earlier_session_and_leaves_only_its_transcript(box):
    commit(box, SHOP)
    (box.root / ".claude/projects/old").mkdir(parents=True)
    private = ("diary", ".claude/projects/old/a.jsonl", ".claude/history.jsonl")
    for name in (*private, ".claude/settings.json"):
        (box.root / name).write_text("{}")
    written = ("diary", ".claude/settings.json", ".claude/projects/b.jsonl")
    script = f"(cd; cat {' '.join(private)}) > seen.txt; cd; echo x | tee {' '.join(written)}"
    script_agent(box, script, sandbox_agent="always")
    assert box.git("show", f"{run_task(box)['branch']}:seen.txt") == ""
    assert [(box.root / name).read_text() for name in written] == ["{}", "{}", "x\n"]


def test_a_wrapper_command_gets_the_set_up_and_the_gate(box):
    commit(box, SHOP)
    (wrapper := box.root / "wrapper").write_text(
        '#!/bin/sh\n[ "$2" = "$PWD" ] && echo "$1 $5" >> ~/wrapped\nshift 2; exec "$@"\n'
    )
    wrapper.chmod(0o755)
    script_agent(box, "touch new", setup="true", sandbox_command=["~/wrapper", "{network}", "{folder}"])
    run_task(box)
    assert set((box.root / "wrapped").read_text().splitlines()) == {"host true", "none make test"}


def test_a_missing_sandbox_is_told_at_the_start_or_refused(box):
    commit(box, SHOP)
    (broken := box.root / "bin/bwrap").parent.mkdir()
    broken.write_text("#!/bin/sh\necho 'No permissions to create a new namespace' >&2; exit 1\n")
    broken.chmod(0o755)
    box.env["PATH"] = f"{broken.parent}:{box.env['PATH']}"
    script_agent(box, "touch new")
    done = box.invoke("agent-run", "--task", "Add a feature")
    assert (done.exit_code, "There is no sandbox" in done.stderr.splitlines()[0]) == (0, True)
    script_agent(box, "touch new", sandbox="bubblewrap")
    assert "No permissions" in box.fails("agent-run", "--task", "Add a feature")


@needs_bubblewrap
def test_a_gate_that_needs_the_network_is_not_called_red(box):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f"import socket; socket.create_connection({listener.getsockname()})"
        commit(box, SHOP | {"check.sh": f'{sys.executable} -S -c "{connect}"'})
        script_agent(box, "touch new")
        assert "seems to need the network" in run_task(box, status=1)["reason"]


@needs_bubblewrap
def test_what_a_persons_own_commands_name_is_there_and_what_else_they_miss_is_blamed_on_the_sandbox(box):
    commit(box, SHOP)
    (box.root / "gate.sh").write_text("! echo spoiled >> $0 && make test\n")
    (box.root / "outer.sh").write_text("sh ~/gate.sh\n")
    setup = "mkdir -p ~/.tool && echo made > ~/.tool/x"
    script_agent(box, "cp ~/.tool/x new.txt", gate="sh ~/gate.sh", setup=setup)
    assert box.git("show", f"{run_task(box)['branch']}:new.txt") == "made"
    script_agent(box, "touch new", gate="sh ~/outer.sh")
    reason = run_task(box, status=1)["reason"]
    assert (f"read-only: {box.root}/gate.sh." in reason, "red" in reason.split()) == (True, False)
    script_agent(box, "cat ~/.other/x || ERROR=true", setup="cd && mkdir .other && touch .other/x")
    assert "lacked what it wrote to ~/.other." in run_task(box, status=1)["reason"]
