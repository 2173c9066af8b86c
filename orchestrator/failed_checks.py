"""Why a pull request's checks failed. An Actions job has no summary, so its annotations and its log are fetched."""

import re
from collections.abc import Iterable
from contextlib import suppress

from curator.language.redaction import redact
from curator.language.text import head_and_tail, without_escapes
from orchestrator.github import GitHub, Refused
from orchestrator.model import Check, PullRequest

_MOST_CHECKS, _LOG_LINES = 5, 60
_LONGEST_WORDS, _LONGEST_LOG = 2000, 4000
_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ")


def failures_of(github: GitHub, pull: PullRequest) -> str:
    checks = pull.failures or _failed_jobs(github, pull.head)
    told = []
    for i, check in enumerate(checks):
        told.append(check.name)
        if i < _MOST_CHECKS:
            told.append(head_and_tail("\n".join(check.said), _LONGEST_WORDS))
            if check.job and (log := end_of_log(github.last_lines(f"actions/jobs/{check.job}/logs"))):
                told.append(f"The end of its log:\n{log}")
    return redact("\n".join(filter(None, told))) or "(The token may not read which.)"


def end_of_log(lines: Iterable[str]) -> str:
    """Up to the last error, since the runner's own clearing up comes after it."""
    plain = [without_escapes(_TIMESTAMP.sub("", line)) for line in lines]
    end = max((i + 1 for i, line in enumerate(plain) if line.startswith("##[error]")), default=len(plain))
    return head_and_tail("\n".join(plain[:end][-_LOG_LINES:]).strip(), _LONGEST_LOG)


def _failed_jobs(github: GitHub, head: str) -> list[Check]:
    """A fine-grained token cannot read checks, but it can read the Actions jobs behind them."""
    found = []
    with suppress(Refused):
        for run in (github.rest("GET", f"actions/runs?head_sha={head}") or {}).get("workflow_runs", ()):
            if run["conclusion"] != "success":
                jobs = (github.rest("GET", f"actions/runs/{run['id']}/jobs?per_page=100") or {}).get("jobs", ())
                found += [Check(j["name"], job=j["id"]) for j in jobs if j["conclusion"] in ("failure", "timed_out")]
    return found
