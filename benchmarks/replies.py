"""What a reply costs, and hooks while a backlog is read: python -m benchmarks.replies SESSIONS BACKLOG [MEMORIES].

Both are folders of Claude Code transcripts, which may be gzipped. The last of SESSIONS are replayed reply by reply
through `byheart-hook`, and the others are the project's past. Linux only.
"""

import gzip
import json
import os
import sys
import time
from pathlib import Path
from statistics import mean, median, quantiles

from benchmarks.measuring import Family, cost, scratch
from benchmarks.scale import write_export
from tests.support.workload import ERRANDS

REPLAYED = 12
REPLIES = 40
COMMIT_EVERY = 5
OTHER_TRANSCRIPTS = 2000
IDLE_SECONDS = 20


def sessions_in(folder):
    paths = sorted(path for path in Path(folder).rglob("*.jsonl*") if ".codex." not in path.name)
    texts = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in paths)
    return [[json.loads(line) for line in text.splitlines() if line.strip()] for text in texts]


def append(box, name, records):
    path = box.root / ".claude/projects/-work" / f"{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(record | {"cwd": str(box.cwd), "sessionId": name}) + "\n" for record in records)
    return path


def exchanges(records):
    """Each prompt, with the records from it to the next."""
    found = []
    for record in records:
        content = record.get("message", {}).get("content")
        if record.get("type") == "user" and isinstance(content, str):
            found.append((content, []))
        if found:
            found[-1][1].append(record)
    return found


def prepare(box, sessions, memories):
    (box.cwd / "README.md").write_text("An app.")
    box.git("add", ".")
    box.git("commit", "-m", "Start")
    for number, records in enumerate(sessions[:-REPLAYED]):
        append(box, f"past-{number}", records)
    for number in range(OTHER_TRANSCRIPTS):
        box.talk(cwd=box.repo(f"other-{number % 20}")).user("go on")
    for command in (("import", write_export(box, memories)), ("curate", "--auto"), ("evolve",), ("index",)):
        cost(box, "byheart", *command)


def spent_on(box, family, event, **fields):
    """CPU seconds from the hook's start until every process is at rest again."""
    before = family.cpu()
    box.hook(event, **fields)
    box.settle()
    family.wait_for_rest()
    return family.cpu() - before


def replay(box, family, sessions, most=REPLIES):
    starts, prompts, replies = [], [], []
    for number, records in enumerate(sessions[-REPLAYED:]):
        if len(replies) >= most:
            break
        name = f"now-{number}"
        starts.append(spent_on(box, family, "SessionStart", session_id=name))
        for prompt, exchange in exchanges(records)[: most - len(replies)]:
            prompts.append(spent_on(box, family, "UserPromptSubmit", session_id=name, prompt=prompt))
            path = append(box, name, exchange)
            if len(replies) % COMMIT_EVERY == COMMIT_EVERY - 1:
                box.git("commit", "--allow-empty", "-m", "Go on")
            replies.append(spent_on(box, family, "Stop", session_id=name, transcript_path=str(path)))
    for label, costs in (("session starts", starts), ("prompts", prompts), ("replies", replies)):
        figures = f"mean {mean(costs):.2f}, median {median(costs):.2f}, first {costs[0]:.2f}, most {max(costs):.2f}"
        print(f"{len(costs)} {label}, CPU seconds: {figures}")
    print(f"resident: {family.megabytes()} MB")


def idle(family):
    before = family.cpu()
    time.sleep(IDLE_SECONDS)
    print(f"idle: {(family.cpu() - before) * 60 / IDLE_SECONDS:.2f} CPU seconds a minute")


def time_hooks(box, label, goes_on):
    command = {"tool_name": "Bash", "tool_input": {"command": "git commit -m x"}}
    times = {"UserPromptSubmit": [], "PreToolUse": []}
    while goes_on(count := len(times["PreToolUse"])):
        asked = {"prompt": f"{ERRANDS[count % len(ERRANDS)]} ({label} {count})"}
        for event, fields in zip(times, (asked, command), strict=True):
            payload = json.dumps({"session_id": f"{label}-{count}", "cwd": str(box.cwd)} | fields)
            times[event].append(1000 * cost(box, "byheart-hook", event, stdin=payload.encode()).wall)
            time.sleep(0.1)
    for event, taken in times.items():
        print(f"{label}, {len(taken)} {event}: median {median(taken):.0f} ms, p95 {quantiles(taken, n=20)[-1]:.0f} ms")


def backlog(box, sessions):
    time_hooks(box, "at rest", lambda count: count < 40)
    size = sum(append(box, f"backlog-{number}", records).stat().st_size for number, records in enumerate(sessions))
    start = time.monotonic()
    box.hook("Stop")
    time_hooks(box, "during the backlog", lambda _: any(box.home.glob("run/milestones/*.json")))
    print(f"backlog of {size / 1e6:.0f} MB: {time.monotonic() - start:.0f} s, load {os.getloadavg()[0]:.1f}")


def main(folder, other, memories=10_000):
    sessions, family = sessions_in(folder), Family()
    with scratch() as box:
        prepare(box, sessions, int(memories))
        box.serve()
        family.wait_for_rest()
        replay(box, family, sessions)
        idle(family)
        backlog(box, sessions_in(other))


if __name__ == "__main__":
    main(*sys.argv[1:])
