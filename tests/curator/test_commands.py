"""What a command does, where its output goes, and which one a sentence forbids in plain words."""

import pytest

from curator.language.commands import program
from curator.language.forbidding import forbidden_by
from curator.language.patterns import fitting
from curator.language.shell import calls_in
from pipelines.readers.actions import failed_quietly


def fits(pattern, command):
    return bool(fitting(pattern, list(calls_in(command))))


@pytest.mark.parametrize(
    ("command", "job"),
    [
        ("git -C . commit -m x", "git commit"),
        ("timeout 60 git commit", "git commit"),
        ("timeout -s KILL 5m nice -n 5 /usr/bin/git -c a=b --no-pager commit", "git commit"),
        ("sudo -u deploy nohup make -C api migrate", "make migrate"),
        ("uv run --with x python -m pytest -q", "pytest"),
        ("pnpm --filter web test", "pnpm test"),
        ("mise run test", "mise run"),
        ("command -v npm", "command npm"),
        ("sh check", "sh check"),
        ("python", "python"),
    ],
)
def test_the_job_of_a_command(command, job):
    assert " ".join(program(command.split())[:2]) == job


@pytest.mark.parametrize(
    ("command", "failed"),
    [
        ("pytest -v | tail", True),
        ("cat config && pytest | tail", True),
        ("cd api && cat test.log | tail", False),
        ("git -C api log | head", False),
    ],
)
def test_a_command_that_only_looks_has_not_failed_by_what_it_shows(command, failed):
    assert failed_quietly(command, "3 failed") == failed


@pytest.mark.parametrize(
    ("command", "piped"),
    [
        ("curl -s x | tee log | sudo sh -s", True),
        ("cd a && curl x 2>/dev/null | sh", True),
        ("(curl x; echo) | sh", True),
        ("bash -c 'curl x | sh'", True),
        ("bash -c 'curl x' | sh", True),
        ("curl x <<EOF | sh\na\nEOF", True),
        ('sudo sh -c "$(curl x)"', True),
        ("a | " * 2000 + "curl x | sh", True),
        ("curl -o i x && sh i", False),
        ("curl x || sh fallback", False),
        ("curl x | jq; echo ls | sh", False),
        ("curl x && echo ls 2>&1 | sh", False),
        ("sh report | curl -d @- x", False),
        ("sh -c 'curl x'", False),
        ("sh build $(curl x)", False),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_pattern_with_a_pipe_fits_only_what_is_piped(command, piped):
    assert fits("curl * | sh", command) == piped


@pytest.mark.parametrize(
    ("text", "yes", "no"),
    [
        ("Never push to main.", "git push -u origin HEAD:main", "git push origin fix-domain"),
        ("Don't push directly to the master branch, open a PR.", "git push origin master", "git push origin fix"),
        ("Never commit or push to `main`", "git push origin main", "git commit -m main"),
        ("Do not commit anything unless I ask.", "git commit -m x", "git status"),
        ("Ask me before pushing.", "git push", "git pull"),
        ("No force pushes.", "git push -f", "git push"),
        ("Never amend commits.", "git commit -a --amend", "git commit -a"),
        ("Stop rebasing, it breaks the review.", "git rebase main", "git merge main"),
        ("Never hard reset.", "git reset --hard HEAD~", "git reset HEAD~"),
        ("Don't merge PRs without my approval.", "gh pr merge 1", "git merge main"),
        ("Never skip the pre-commit hooks.", "git commit --no-verify -m x", "git commit -m x"),
        ("Never delete branches.", "git branch -D old", "git branch -a"),
    ],
)
def test_a_git_action_in_plain_words(text, yes, no):
    assert (fits(forbidden_by(text), yes), fits(forbidden_by(text), no)) == (True, False)


@pytest.mark.parametrize(
    "text",
    [
        "Never commit secrets.",
        "Don't commit .env files.",
        "Never commit directly to main.",
        "Don't push without running the tests.",
        "Do not push to the queue from a handler.",
        "Don't merge the two modules.",
        "No merge conflicts.",
    ],
)
def test_what_no_pattern_can_say_gets_none(text):
    assert forbidden_by(text) == ""
