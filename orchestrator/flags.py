"""What a reviewer should know of a change that a green gate does not tell. All pure."""

import json
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from orchestrator.changes import Change
from orchestrator.litter import is_a_lock_file

_MOST_NAMED = 12
_TEST_FILE = re.compile(
    r"(^|/)(tests?|__tests__|specs?|e2e|testing)/|(^|/)(test_[^/]*|tests?\.\w+)$|[._-](test|spec)s?\.\w+$|[a-z]Tests?\.\w+$"
)
_TEST_CASE = re.compile(
    r"""(?:def|func|fn|void)\s+([Tt]est\w*)|\b(?:it|test)[ (]\s*["'`](.+?)["'`]\s*(?:,|do\b)"""
    r"|(?:#\[(?:\w+::)?test\]|@Test)\s+(?:#\[.*\]\s+)*(?:\w+ )*?(\w+)\("
)
_ASSERTION = re.compile(r"\bassert|\bexpect\s*[({]|\.should\b|\bt\.(Error|Fatal)|\brequire\.[A-Z]|\braises\(")
_SKIP = re.compile(
    r"\.(skip|skipif|xfail|only|todo|Skip\w*|skip[A-Z]\w+)\b|\bx(it|describe|test)\(|#\[ignore|@Disabled|@Ignore"
)
_TEST_SETTINGS = re.compile(
    r"conftest\.py|sitecustomize\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|setup\.cfg|\.coveragerc|\.rspec"
    r"|(jest|vitest|playwright|karma)\.conf(ig)?\.\w+|\.mocharc.*|phpunit\.xml.*|.*\.mk|\.npmrc"
)
_MANIFEST = re.compile(
    r"package\.json|pyproject\.toml|setup\.py|Pipfile|.*requirements.*\.(txt|in)|Cargo\.toml|go\.mod|Gemfile|pom\.xml"
    r"|build\.gradle(\.kts)?|composer\.json"
)
# The parts of a manifest that say how the tests are run.
_GATE_PARTS = {
    "package.json": ("scripts", "jest", "mocha", "ava"),
    "pyproject.toml": ("tool.pytest", "tool.tox", "tool.coverage", "tool.ruff", "tool.mypy"),
    "Cargo.toml": ("test", "lib.test", "lib.doctest", "package.autotests", "workspace.default-members"),
}
_CI = (".github/workflows/", ".github/actions/", ".gitlab-ci.yml", ".circleci/")


def is_a_test(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


def gate_changes(changes: Sequence[Change], defining: Collection[str]) -> list[str]:
    """The paths of those that alter what the gate runs."""
    found = []
    for change in changes:
        name = PurePosixPath(change.path).name
        if name in _GATE_PARTS:
            if _gate_parts(name, change.before) != _gate_parts(name, change.after):
                found.append(change.path)
        elif change.path in defining or change.former_path in defining or _TEST_SETTINGS.fullmatch(name):
            found += filter(None, (change.path, change.former_path))
    return found


def flags_of(changes: Sequence[Change]) -> Iterator[str]:
    paths = [change.path for change in changes]
    gone = [c.path for c in changes if c.after is None and c.before is not None and is_a_test(c.path)]
    gone += [c.former_path for c in changes if _stops_being_a_test(c)]
    yield from naming("Test files were deleted or renamed out of the tests", gone)
    kept = {case for change in changes for case in _cases(change.after)}
    edited = [change for change in changes if change.before is not None and change.after is not None]
    yield from naming(
        "Tests were removed", (f"{case} in {c.path}" for c in edited for case in sorted(_cases(c.before) - kept))
    )
    tests = [change for change in edited if is_a_test(change.path) or _cases(change.before)]
    yield from naming(
        "Assertions were changed or removed in", (c.path for c in tests if any(map(_ASSERTION.search, c.removed())))
    )
    yield from naming(
        "Tests are newly skipped in", (c.path for c in tests if any(map(_SKIP.search, c.added().values())))
    )
    yield from naming(
        "Dependencies may have changed, in",
        (path for path in paths if _MANIFEST.fullmatch(PurePosixPath(path).name) or is_a_lock_file(path)),
    )
    yield from naming("Submodules were changed", (c.path for c in changes if c.before is None and c.after is None))
    yield from naming("CI's own files were changed", (path for path in paths if path.startswith(_CI)))


def left_out(reasons: Mapping[str, str]) -> Iterator[str]:
    return naming("Left out of the commit", (f"{name} ({reason})" for name, reason in reasons.items()))


def naming(opening: str, things: Iterable[str]) -> Iterator[str]:
    """One sentence, or none if there is nothing to name."""
    if found := list(things):
        more = f" and {len(found) - _MOST_NAMED} more" if len(found) > _MOST_NAMED else ""
        yield f"{opening}: {', '.join(found[:_MOST_NAMED])}{more}.".encode(errors="replace").decode()


def _stops_being_a_test(change: Change) -> bool:
    """Runners go by a file's name as well as by its folder."""
    old, new = PurePosixPath(change.former_path), PurePosixPath(change.path)
    if not is_a_test(change.former_path):
        return False
    return not is_a_test(change.path) or old.suffix != new.suffix or (is_a_test(old.name) and not is_a_test(new.name))


def _cases(text: str | None) -> set[str]:
    return {"".join(groups) for groups in _TEST_CASE.findall(text or "")}


def _gate_parts(name: str, text: str | None) -> list[object]:
    try:
        table: Any = json.loads(text or "{}") if name.endswith(".json") else tomllib.loads(text or "")
    except ValueError:
        return [text]
    parts = []
    for dotted in _GATE_PARTS[name]:
        part = table
        for key in dotted.split("."):
            part = part.get(key) if isinstance(part, dict) else None
        parts.append(part)
    return parts
