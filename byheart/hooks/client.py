"""`byheart-hook EVENT [--agent NAME] [--plugin]`. It runs on every prompt, so it imports only what it must.

Whatever happens, it ends within its deadline with status 0: any other status would block or loop the agent.
"""

import _signal  # type: ignore[import-not-found]  # `signal` imports enum, which takes longer than the rest of the hook.
import os
import sys
import time

from byheart.server import wire

QUESTIONS = ("SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUseFailure", "StatusLine")
MILESTONES = ("SessionStart", "Stop", "PreCompact", "SessionEnd")
DEADLINE_SECONDS = 2.0
# With BYHEART_NO_SERVER the hook's child has to load LanceDB and the model itself.
DEADLINE_WITHOUT_SERVER = 8.0
SERVER_SECONDS = 0.7
_LARGEST_PAYLOAD = 16 << 20
_LARGEST_LOG = 256 << 10


class _Late(BaseException):
    pass


def main() -> None:
    event = sys.argv[1] if len(sys.argv) > 1 else ""
    try:
        if not wire.enabled("BYHEART_OFF"):
            _signal.signal(_signal.SIGALRM, _give_up)
            _signal.setitimer(_signal.ITIMER_REAL, DEADLINE_SECONDS)
            answer = _respond(event, sys.argv[2:])
            _signal.setitimer(_signal.ITIMER_REAL, 0)
            sys.stdout.buffer.write(answer)
            sys.stdout.buffer.flush()
    except BaseException as error:
        _log(event, error)
    os._exit(0)


def _respond(event: str, options: list[str]) -> bytes:
    if event not in QUESTIONS + MILESTONES:
        raise ValueError("unknown event")
    if "--plugin" in options and _is_set_up("claude-code", os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"):
        return b""
    agent = options[options.index("--agent") + 1] if "--agent" in options else "claude-code"
    # Codex's `notify` passes its JSON as the last argument.
    payload = (
        os.fsencode(options[-1]) if options and options[-1].startswith("{") else sys.stdin.buffer.read(_LARGEST_PAYLOAD)
    )
    if agent in ("copilot", "cursor") or b'"cursor_version"' in payload:
        return _respond_in_dialect(event, agent, payload)
    return _act(event, agent, payload)


def _respond_in_dialect(event: str, agent: str, payload: bytes) -> bytes:
    from byheart.hooks import dialects

    if agent not in ("copilot", "cursor"):
        if not dialects.is_from_cursor(payload):
            return _act(event, agent, payload)
        # Cursor runs Claude Code's hooks too.
        if _is_set_up("cursor", "~/.cursor", "hooks.json"):
            return b""
        agent = "cursor"
    payload = dialects.incoming(agent, event, payload)
    return dialects.outgoing(agent, _act(event, agent, payload)) if payload else b""


def _act(event: str, agent: str, payload: bytes) -> bytes:
    root, is_noted = wire.home(), False
    if event in MILESTONES or wire.enabled("BYHEART_OTR"):
        from byheart.hooks import milestones

        try:
            is_noted = milestones.note(root, event, agent, payload, is_milestone=event in MILESTONES)
        except OSError as error:  # A full disk should not cost the agent its brief.
            _log(event, error)
    try:
        return _ask(root, event, agent, payload, starts_server=not is_noted) if event in QUESTIONS else b""
    finally:
        if is_noted:  # Last, so that nothing that it starts competes with the answer.
            try:
                milestones.announce(root)
            except OSError as error:
                _log(event, error)


def _ask(root: str, event: str, agent: str, payload: bytes, *, starts_server: bool) -> bytes:
    if wire.enabled("BYHEART_NO_SERVER"):
        _signal.setitimer(_signal.ITIMER_REAL, DEADLINE_WITHOUT_SERVER)
        return _ask_a_child(event, agent, payload, "full")
    try:
        status, reply = wire.exchange(
            root, "hook", payload, SERVER_SECONDS, f"{event} {agent} {time.time() + SERVER_SECONDS}"
        )
    except TimeoutError as error:
        _log(event, error)
    except OSError:
        if not os.path.exists(os.path.join(root, "store")):
            return b""
        try:
            return _ask_a_child(event, agent, payload, "snapshot")
        finally:
            if starts_server:
                wire.start_server(root)
    else:
        if status == wire.OK:
            return reply
        if status == wire.FAILED:
            _log(event, RuntimeError(reply.decode(errors="replace")))
    return _ask_a_child(event, agent, payload, "snapshot")


def _ask_a_child(event: str, agent: str, payload: bytes, depth: str) -> bytes:
    import subprocess

    command = [sys.executable, "-P", "-m", "byheart.hooks.alone", event, agent, depth]
    done = subprocess.run(command, input=payload, capture_output=True, check=False)  # It kills the child on _Late.
    if done.returncode:
        raise RuntimeError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    return done.stdout


def _is_set_up(agent: str, folder: str, name: str = "settings.json") -> bool:
    """Where `byheart setup` has put hooks, the same hooks from elsewhere stand down."""
    if not os.path.exists(settings := os.path.join(os.path.expanduser(folder), name)):
        return False
    with open(settings, "rb") as file:
        return f"--agent {agent}".encode() in file.read()


def _give_up(*_: object) -> None:
    raise _Late("the deadline passed")


def _log(event: str, error: BaseException) -> None:
    try:
        if isinstance(error, _Late):
            _signal.setitimer(_signal.ITIMER_REAL, 0)
        path = os.path.join(wire.prepare(wire.home(), "logs"), "hook.log")
        if os.path.exists(path) and os.path.getsize(path) > _LARGEST_LOG:
            os.replace(path, path + ".1")
        with open(path, "a", encoding="utf-8", errors="replace") as log:
            cause = " ".join(str(error).split())[:300]
            log.write(
                f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())} {event[:40]!r} {type(error).__name__}: {cause}\n"
            )
    except (OSError, _Late):
        pass
