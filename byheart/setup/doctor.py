"""Checking the whole chain, from the config to the agents' hooks. Each finding names its fix."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Literal

from msgspec import Struct

from byheart.opening import Parts
from byheart.server import client
from byheart.setup import agents
from byheart.setup.broken_hooks import broken_hooks
from byheart.setup.plan import edit_settings
from curator.agents import CLAUDE
from curator.errors import ByheartError, as_byheart_error
from curator.language.text import plural
from curator.lifecycle.leaks import is_of_an_earlier_release, leaks
from pipelines.repair import verify
from pipelines.status import in_doubt, overview

_LOW_DISK = 200 << 20
# For each agent. After a change of format, every new transcript is one more.
_MOST_NAMED = 5


class Finding(Struct, frozen=True):
    check: str
    result: Literal["ok", "warning", "failed"]
    detail: str
    fix: str = ""


def examine(opening: Callable[[], Parts]) -> list[Finding]:
    try:
        parts = opening()
    except ByheartError as error:
        return [Finding("config", "failed", error.cause, error.hint)]
    findings = [Finding("config", "ok", str(parts.home.config))]
    for check in (_home, _store, _model, _judge, _capture, _formats, _server, _hooks, _agents):
        try:
            findings += check(parts)
        except (ByheartError, OSError) as error:
            failure = as_byheart_error(error)
            findings.append(Finding(check.__name__[1:], "failed", failure.cause, failure.hint))
    return findings


def _home(parts: Parts) -> Iterator[Finding]:
    root = parts.home.root
    parts.home.prepare()
    if not os.access(root, os.W_OK):
        yield Finding("home", "failed", f"{root} is not writable.", "Correct its owner or its permissions.")
    elif shutil.disk_usage(root).free < _LOW_DISK:
        yield Finding("home", "failed", f"The disk that holds {root} is nearly full.", "Free some space.")
    elif root.stat().st_mode & 0o077:
        yield Finding("home", "warning", f"Other users can read {root}.", f"chmod 700 {root}")
    else:
        yield Finding("home", "ok", str(root))


def _store(parts: Parts) -> Iterator[Finding]:
    yield Finding("store", "ok", f"{plural(verify(parts.store), 'journal entry')}, all whole")
    if is_of_an_earlier_release(parts.store) and (found := leaks(parts.store)):
        detail = f"An earlier release stored {plural(len(found), 'likely secret')} in clear."
        yield Finding("secrets", "warning", detail, "`byheart doctor --erase-secrets` shows where, and asks.")


def _model(parts: Parts) -> Iterator[Finding]:
    try:
        if parts.indexes.embedder:
            parts.indexes.embedder.embed(["a test"])
        yield Finding("model", "ok", parts.indexes.embedder.name if parts.indexes.embedder else "switched off")
    except ByheartError as error:
        yield Finding("model", "warning", f"{error.cause} Only text search works.", error.hint)


def _judge(parts: Parts) -> Iterator[Finding]:
    from curator.judge.choose import is_paid
    from curator.judge.encoder import shipped_encoder
    from curator.judge.models.choose import model_for

    shipped_encoder().read("a test")
    if is_paid(parts.config.judge.name):
        model_for(parts.config.judge)
    yield Finding("judge", "ok", parts.config.judge.name)


def _capture(parts: Parts) -> Iterator[Finding]:
    status = overview(parts.store, parts.config)
    if status.last_error:
        yield Finding("capture", "failed", status.last_error, "Then run `byheart curate --auto`.")
    elif status.capped or status.set_aside:
        yield Finding(
            "capture",
            "warning",
            status.capped or f"{plural(len(status.set_aside), 'piece')} set aside.",
            "See `byheart status`.",
        )
    elif status.pending and not status.last_success:
        yield Finding("capture", "warning", "Nothing has been curated yet.", "Run `byheart curate --auto`.")
    else:
        yield Finding("capture", "ok", f"{plural(status.transcripts, 'transcript')} read, {status.pending} pending")


def _formats(parts: Parts) -> Iterator[Finding]:
    if not (marks := in_doubt(parts.store)):
        yield Finding("formats", "ok", "no transcript looks unfamiliar")
    for agent in sorted({mark.agent for mark in marks}):
        named = [f"{mark.path}: {mark.doubt}" for mark in marks if mark.agent == agent]
        more = f"; and {len(named) - _MOST_NAMED:,} more" if len(named) > _MOST_NAMED else ""
        yield Finding(
            "formats",
            "warning",
            f"The format of {agent} may have changed. {'; '.join(named[:_MOST_NAMED])}{more}.",
            "Upgrade byheart, then run `byheart curate --auto --reset-watermark`.",
        )


def _server(parts: Parts) -> Iterator[Finding]:
    try:
        status = client.status(parts.home)
        yield Finding("server", "ok", f"running as process {status.pid}" if status.running else "starts on demand")
    except TimeoutError:
        yield Finding("server", "failed", "It does not answer.", "Run `byheart server stop`.")


def _hooks(parts: Parts) -> Iterator[Finding]:
    subprocess.run([agents.script("byheart-hook")], env=os.environ | {"BYHEART_OFF": "1"}, check=False)
    log, since = parts.home.logs / "hook.log", (parts.store.clock() - timedelta(days=1)).isoformat()
    recent = [line for line in log.read_text(errors="replace").splitlines() if line > since] if log.exists() else []
    if recent:
        yield Finding(
            "hooks",
            "warning",
            f"{plural(len(recent), 'failure')} in the last day. The last: {recent[-1]}",
            f"See {log}.",
        )
    else:
        yield Finding("hooks", "ok", "no failure in the last day")


def _agents(parts: Parts) -> Iterator[Finding]:
    if not (found := agents.found_agents()):
        yield Finding("agents", "warning", "None was found.", f"Install {agents.NAMES}.")
    gone = {hooks.agent: hooks.missing for hooks in broken_hooks()}
    for agent in found:
        edits = edit_settings([agent], wanted=True, apply=False, now=parts.store.clock())
        if broken := next((edit for edit in edits if edit.problem), None):
            yield Finding(agent, "failed", f"{broken.path} cannot be read.", broken.problem or "")
        elif agent in gone:
            detail = f"Its hooks cannot start: {gone[agent]} has gone."
            yield Finding(agent, "warning", detail, "Run `byheart setup --apply`.")
        elif agent == CLAUDE and agents.plugin_enabled():
            yield Finding(agent, "ok", "the plugin is enabled")
        elif any(edit.diff for edit in edits):
            yield Finding(
                agent, "warning", "Its hooks or its MCP entry are missing or outdated.", "Run `byheart setup --apply`."
            )
        else:
            yield Finding(agent, "ok", "hooks and MCP are set up")
