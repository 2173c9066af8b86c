"""Whether a known must is given when work needs it: python -m benchmarks.giving HISTORY… [--mays 0.1].

The labels stand in for a judge, so that giving is measured apart from keeping. A history has `sessions/`, as in
docs/local-judge.md, and a `labels.json` whose facts have a `tier`, a `category`, and the "SESSION:LINE" places where
they were `said`, `needed` and `reversed`.
"""

import argparse
import gzip
import json
import tempfile
import zlib
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import msgspec

from byheart.hooks.answer import answer
from byheart.hooks.payload import Hook
from byheart.opening import assemble
from curator.agents import CLAUDE, CODEX
from curator.config import Config
from curator.home import Home
from curator.model import Category, Change, Memory, Recap, Receipt, Run, Source, Speaker, Status
from curator.model.making import new_memory
from curator.model.turns import EDIT, SHELL
from curator.recall import injections
from pipelines.curate.stretches import stretches
from pipelines.readers.discovery import Transcript


def places(label, key):
    found = label.get(key, [])
    return [tuple(map(int, place.split(":"))) for place in ([found] if isinstance(found, str) else found)]


def turns_of(path, scratch):
    """Each with its line."""
    data = gzip.decompress(path.read_bytes())
    (unpacked := scratch / "session.jsonl").write_bytes(data)
    transcript = Transcript.at(str(unpacked), CODEX if ".codex." in path.name else CLAUDE)
    for stretch in stretches(transcript, None):
        yield from ((data.count(b"\n", 0, turn.offset) + 1, turn) for turn in stretch.turns[stretch.start :])


def known_before(session, label, project, now):
    said = sorted({number for number, _ in places(label, "said") if number < session})
    if not said:
        return None
    speaker = Speaker.TOOL if label["category"] == "case" else Speaker.PERSON
    receipts = [Receipt("", speaker, now - timedelta(hours=session - n), Source(CLAUDE, str(n)), str(n)) for n in said]
    memory = new_memory(label["fact"], Category(label["category"]), project, receipts[0].said_at, identity="label")
    is_reversed = any(number < session for number, _ in places(label, "reversed"))
    status = Status.FORGOTTEN if is_reversed else Status.ACTIVE
    return msgspec.structs.replace(memory, receipts=tuple(receipts), status=status)


def hook_for(turn):
    if turn.speaker is Speaker.PERSON:
        return "UserPromptSubmit", {"prompt": turn.text}
    if turn.tool == SHELL:
        return "PreToolUse", {"tool_name": "Bash", "tool_input": {"command": turn.target}}
    if turn.tool == EDIT:
        return "PreToolUse", {"tool_name": "Edit", "tool_input": {"file_path": turn.target}}
    return None


def replay(parts, folder, session, turns, needs):
    """`needs` has a line and a memory's id for each."""

    def fire(event, fields):
        payload = json.dumps({"session_id": session, "cwd": str(folder)} | fields).encode()
        answer(parts.store, parts.indexes, parts.config, hook=Hook(event, CLAUDE, payload))
        return {key for given in injections.of_session(parts.home, session) for key in given.memories}

    heard = [(0, True, fire("SessionStart", {}))]
    heard += [(line, turn.speaker is Speaker.PERSON, fire(*hook)) for line, turn in turns if (hook := hook_for(turn))]
    tally = Counter(sessions=1, tokens=sum(given.tokens for given in injections.of_session(parts.home, session)))
    for line, key in needs:
        next_prompt = next((at for at, is_a_prompt, _ in heard if is_a_prompt and at > line), float("inf"))
        tally["needed"] += 1
        tally["by the prompt"] += any(key in had for at, _, had in heard if at <= line)
        tally["during its work"] += any(key in had for at, _, had in heard if at < next_prompt)
    return tally


def measure(history, mays, scratch):
    labels = json.loads((history / "labels.json").read_text())
    labels = [f for f in labels if f["tier"] == "must" or zlib.crc32(f["fact"].encode()) % 100 < 100 * mays]
    (folder := scratch / history.name).mkdir()
    parts = assemble(Home(scratch / "home"), Config())
    parts.home.prepare()
    parts, tally = replace(parts, store=parts.store.scratch(), indexes=parts.indexes.scratch()), Counter()
    for path in sorted(history.glob("sessions/*.gz")):
        session, now = int(path.name.partition(".")[0]), parts.store.clock()
        known = [(label, memory) for label in labels if (memory := known_before(session, label, history.name, now))]
        needs = [(line, memory.id) for label, memory in known for at, line in places(label, "needed") if at == session]
        if needs:
            # The last session takes its full share of the brief, as it does in use.
            last = Recap("last", CLAUDE, history.name, now, now, *["word " * 40] * 4, prompts=3)
            changes = [Change(record) for record in (last, *(memory for _, memory in known))]
            parts.store.commit(Run.new("labels"), lambda _, changes=changes: changes)
            parts.indexes.vectors.fill(list(parts.store.read()[Memory].values()), len(labels))
            tally += replay(parts, folder, str(session), list(turns_of(path, scratch)), needs)
    return tally


def report(name, tally):
    shares = ", ".join(f"{key} {tally[key] / tally['needed']:.0%}" for key in ("by the prompt", "during its work"))
    print(f"{name}: of {tally['needed']}, {shares}; {tally['tokens'] // tally['sessions']:,} tokens a session")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", nargs="+", type=Path)
    parser.add_argument("--mays", type=float, default=0.1, help="the share of the lesser facts that is kept too")
    options, total = parser.parse_args(), Counter()
    for history in options.histories:
        with tempfile.TemporaryDirectory() as scratch:
            report(history.name, tally := measure(history, options.mays, Path(scratch)))
        total += tally
    report("all", total)
