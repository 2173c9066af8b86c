"""Talking to GitHub through PyGithub, with retries that follow its rate-limit rules."""

import os
import re
import shutil
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import requests
from github import Auth, Github, GithubException
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from curator.errors import BadUsage, ByheartError
from curator.language.text import shorten

T = TypeVar("T")

_ATTEMPTS = 7
# GitHub asks for at least a minute after a secondary limit that names no time.
_SECONDARY_LIMIT_SECONDS = 60
_PERMISSION_SECONDS = 300
_TIMEOUT_SECONDS = 30
_LOG_LINES = 2000
# A token may be denied these beside good data: a fine-grained one can read no check, nor another repository's card.
_DISPENSABLE = {"statusCheckRollup", "checkSuites", "items"}


class Stopped(Exception):
    """The run was told to stop."""


class Refused(ByheartError):
    """GitHub understood the request and said no."""


class _Transient(Exception):
    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


def find_token() -> str:
    token = os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN")
    if not token and shutil.which("gh"):
        token = subprocess.run(["gh", "auth", "token"], capture_output=True, text=True, check=False).stdout
    if not token:
        raise ByheartError(
            "There is no GitHub token.",
            "Set GITHUB_TOKEN, with the repo and workflow scopes and, for a board, project.",
        )
    return token.strip()


def split_repo(name: str) -> tuple[str, str]:
    if not (found := re.fullmatch(r"(\w[\w-]*)/((?!\.+$)[\w.-]+)", name, re.A)):
        raise BadUsage(f"{name!r} is not a repository.", "Write it as OWNER/NAME.")
    return found[1], found[2]


class GitHub:
    def __init__(self, repo: str, token: str, stopping: threading.Event, notify: Callable[[str], None]) -> None:
        self.owner, self.name = split_repo(repo)
        self.token = token
        self._stopping = stopping
        self._notify = notify
        self._told: set[str] = set()
        self._url = (os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")
        self._local = threading.local()  # A client is not thread-safe.
        self._quiet_until = 0.0
        self._writers: dict[str, tuple[float, bool]] = {}

    def query(self, text: str, **variables: object) -> Any:
        """For a read, or a write that is harmless to repeat."""
        return self._retry(lambda: self._graphql(text, variables))

    def in_repo(self, selection: str, declared: str = "", *, fragments: str = "", **variables: object) -> Any:
        text = (
            f"query($owner: String!, $name: String!, {declared}) "
            f"{{ repository(owner: $owner, name: $name) {{ {selection} }} }} {fragments}"
        )
        return self.query(text, owner=self.owner, name=self.name, **variables)["repository"]

    def mutate(self, name: str, **fields: object) -> None:
        self.mutate_unless(lambda: False, name, **fields)

    def mutate_unless(self, done: Callable[[], object], name: str, **fields: object) -> None:
        """A request that failed may have taken effect, so `done` is asked before every try."""
        self._retry(lambda: done() or self._mutation(name, fields))

    def mutate_once(self, name: str, **fields: object) -> None:
        """For a write that is not worth a wait. If GitHub cannot take it now, it is dropped."""
        if self._quiet_until <= time.time():
            with suppress(_Transient):
                self._mutation(name, fields)

    def last_lines(self, path: str) -> list[str]:
        """Of a text that GitHub redirects to, if it can be had. The token does not follow to another host."""
        url = f"{self._url}/repos/{self.owner}/{self.name}/{path}"

        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers["Authorization"] = f"Bearer {self.token}"
            return request

        with (
            suppress(requests.RequestException),
            requests.get(url, auth=sign, stream=True, timeout=_TIMEOUT_SECONDS) as reply,
        ):
            reply.raise_for_status()
            return [line.decode(errors="replace") for line in deque(reply.iter_lines(1 << 16), _LOG_LINES)]
        return []

    def tell_once(self, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            self._notify(text)

    def rest(self, verb: str, path: str, body: object = None, *, missing: object = None) -> Any:
        """`missing` is the answer if it is not there."""
        url = f"/repos/{self.owner}/{self.name}/{path}"
        return self._retry(
            lambda: self._send(lambda r: r.requestJsonAndCheck(verb, url, input=body), missing=missing or {})
        )

    def can_write(self, login: str) -> bool:
        checked, allowed = self._writers.get(login, (None, False))
        if re.fullmatch(r"[\w-]+", login) and (checked is None or time.monotonic() - checked > _PERMISSION_SECONDS):
            found = self.rest("GET", f"collaborators/{login}/permission", missing={"permission": "none"})
            if not isinstance(found, dict) or "permission" not in found:  # It must not pass for a no.
                raise ByheartError(f"GitHub did not say whether {login} has write access.", "It is asked again.")
            allowed = found["permission"] in ("admin", "write")
            self._writers[login] = (time.monotonic(), allowed)
        return allowed

    def _mutation(self, name: str, fields: dict[str, object]) -> Any:
        text = f"mutation($input: {name[0].upper()}{name[1:]}Input!) {{ {name}(input: $input) {{ clientMutationId }} }}"
        return self._graphql(text, {"input": fields})

    def _graphql(self, text: str, variables: dict[str, object]) -> Any:
        return self._send(lambda requester: requester.graphql_query(text, variables))["data"]

    def _send(self, request: Callable[[Any], tuple[Any, Any]], *, missing: object = None) -> Any:
        if (left := self._quiet_until - time.time()) > 0:
            self._sleep(left)
        if not hasattr(self._local, "client"):
            pace: dict[str, Any] = {"retry": None, "seconds_between_requests": None, "seconds_between_writes": None}
            self._local.client = Github(
                auth=Auth.Token(self.token), base_url=self._url, timeout=_TIMEOUT_SECONDS, **pace
            )
        try:
            return request(self._local.client.requester)[1]
        except requests.RequestException as error:
            raise _Transient(type(error).__name__) from error
        except GithubException as error:
            said = _words_of(error)
            if (wait := _rate_limit(error)) is not None:
                self._quiet_until = time.time() + wait  # For every thread: asking on regardless gets a token banned.
                raise _Transient("its rate limit was reached", wait) from error
            if error.status >= 500:
                raise _Transient(f"it answered {error.status}") from error
            if "something went wrong while executing" in said.lower():  # A timeout, in a reply of 200.
                raise _Transient("it could not finish the query") from error
            if denied := _denied_parts(error):
                self.tell_once(f"The token may not read all of {' and '.join(denied)} ({said}). Going on without.")
                return error.data
            if error.status == 404 and missing is not None:
                return missing
            raise Refused(
                f"GitHub refused: {said}.", "Check the names, and that the token has the repo and project scopes."
            ) from error

    def _retry(self, call: Callable[[], T]) -> T:
        retrying = Retrying(
            retry=retry_if_exception_type(_Transient),
            wait=_backoff,
            stop=stop_after_attempt(_ATTEMPTS),
            sleep=self._sleep,
            before_sleep=self._announce,
            reraise=True,
        )
        try:
            return retrying(call)
        except _Transient as error:
            raise ByheartError(
                f"GitHub could not be reached: {error}.", "Check the network and GITHUB_API_URL."
            ) from error

    def _announce(self, attempt: RetryCallState) -> None:
        cause = attempt.outcome.exception() if attempt.outcome else None
        self._notify(f"Waiting {attempt.upcoming_sleep:.1f} s for GitHub: {cause}.".replace(".0 s", " s"))

    def _sleep(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise Stopped


def _errors(error: GithubException) -> list[dict[str, Any]]:
    listed = error.data.get("errors") if isinstance(error.data, dict) else None
    return [entry for entry in listed or () if isinstance(entry, dict)]


def _words_of(error: GithubException) -> str:
    """GitHub's own messages, each once. The data that may stand before them is left out."""
    entries = [error.data, *_errors(error)] if isinstance(error.data, dict) else []
    said = dict.fromkeys(str(entry["message"]).rstrip(". ") for entry in entries if entry.get("message"))
    return shorten("; ".join(said), 1000) or f"status {error.status}"


def _denied_parts(error: GithubException) -> list[str]:
    """Empty, unless all that is wrong with the reply is that parts which can be done without were denied."""
    parts = [
        _DISPENSABLE.intersection(e.get("path") or ()) if e.get("type") == "FORBIDDEN" else set()
        for e in _errors(error)
    ]
    return sorted(set().union(*parts)) if parts and all(parts) and error.data.get("data") else []


def _rate_limit(error: GithubException) -> float | None:
    headers = {name.lower(): value for name, value in (error.headers or {}).items()}
    said = " ".join([_words_of(error), *(str(entry.get("type")) for entry in _errors(error))]).lower()
    if not (error.status == 429 or "rate limit" in said or "rate_limit" in said or "submitted too quickly" in said):
        return None
    if headers.get("retry-after", "").isdigit():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0":
        return max(1.0, float(headers.get("x-ratelimit-reset", 0)) - time.time())
    return _SECONDARY_LIMIT_SECONDS


def _backoff(attempt: RetryCallState) -> float:
    error = attempt.outcome.exception() if attempt.outcome else None
    growth = 2.0 ** (attempt.attempt_number - 1)
    if isinstance(error, _Transient) and error.wait is not None:
        return error.wait * growth if error.wait == _SECONDARY_LIMIT_SECONDS else error.wait
    return growth / 2
