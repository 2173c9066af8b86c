"""The repository's issues and pull requests, read into the model and written exactly once."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from curator.errors import ByheartError
from orchestrator import messages
from orchestrator.github import GitHub
from orchestrator.model import Comment, Issue, Move, Placement, PullRequest, Repo, Review, branch_of

_COMMENT = "id body url createdAt lastEditedAt viewerDidAuthor author { login } editor { login }"
_EVENT = "createdAt actor { login }"
_ISSUE = f"""issue(number: $number) {{
  {_COMMENT} number title state
  userContentEdits(first: 100) {{ nodes {{ id diff editedAt editor {{ login }} }} }}
  comments(last: 100) {{ nodes {{ {_COMMENT} }} }}
  labels(first: 100) {{ nodes {{ name }} }}
  timelineItems(last: 100, itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT,
    PROJECT_V2_ITEM_STATUS_CHANGED_EVENT]) {{ nodes {{
    ... on LabeledEvent {{ {_EVENT} label {{ name }} }}
    ... on RenamedTitleEvent {{ {_EVENT} previousTitle }}
    ... on ProjectV2ItemStatusChangedEvent @include(if: $board) {{ {_EVENT} status }}
  }} }}
  projectItems(first: 20) @include(if: $board) {{ nodes {{ id project {{ id }} fieldValueByName(name: $field) {{
    ... on ProjectV2ItemFieldSingleSelectValue {{ name updatedAt creator {{ login }} }}
  }} }} }}
}}"""
_PULL = f"""{_COMMENT} number state headRefName headRefOid isCrossRepository mergeable
  comments(last: 50) {{ nodes {{ {_COMMENT} }} }}
  reviews(last: 20) {{ nodes {{ {_COMMENT} state comments(first: 50) {{ nodes {{ {_COMMENT} path }} }} }} }}
  timelineItems(last: 1, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) {{ nodes {{ ... on
    HeadRefForcePushedEvent {{ createdAt }} }} }}
  commits(last: 1) {{ nodes {{ commit {{
    checkSuites(first: 1) {{ nodes {{ createdAt }} }}
    statusCheckRollup {{ state contexts(first: 50) {{ nodes {{
      ... on CheckRun {{ name conclusion title summary }}
      ... on StatusContext {{ context state description }}
    }} }} }}
  }} }} }}"""
_RED = ("FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE")
_PULLS_AT_ONCE = 100


class Tracker:
    def __init__(self, github: GitHub, status_field: str) -> None:
        self.github = github
        self._field = status_field
        self.with_board = False  # Asking about boards needs a scope that a token for labels need not have.

    def repo(self, *, find_boards: bool) -> Repo:
        boards = "projectsV2(first: 20) { nodes { url closed } }" if find_boards else ""
        found = self.github.in_repo(f"id url defaultBranchRef {{ name }} {boards}")
        if not found["defaultBranchRef"]:
            raise ByheartError("The repository has no commits.", "Push its default branch first.")
        linked = tuple(board["url"] for board in nodes(found.get("projectsV2")) if not board["closed"])
        return Repo(found["id"], found["url"], found["defaultBranchRef"]["name"], linked)

    def issue(self, number: int) -> Issue:
        declared = "$number: Int!, $field: String!, $board: Boolean!"
        found = self.github.in_repo(_ISSUE, declared, number=number, field=self._field, board=self.with_board)["issue"]
        events = nodes(found["timelineItems"])
        edits = [edit for edit in nodes(found["userContentEdits"]) if edit["diff"] is not None]
        return Issue(
            id=found["id"],
            number=number,
            title=found["title"],
            is_open=found["state"] == "OPEN",
            text=_comment(found),
            revisions=tuple(Comment(e["id"], _login(e["editor"]), e["diff"], _time(e["editedAt"])) for e in edits),
            renames=tuple(_move(e["previousTitle"], e) for e in events if "previousTitle" in e),
            comments=tuple(map(_comment, nodes(found["comments"]))),
            labels=tuple(label["name"] for label in nodes(found["labels"])),
            moves=tuple(
                _move(e["label"]["name"] if "label" in e else e["status"], e)
                for e in events
                if e.keys() & {"label", "status"}
            ),
            placements=tuple(map(_placement, nodes(found.get("projectItems")))),
        )

    def pulls(self, numbers: list[int]) -> dict[int, PullRequest]:
        """Each issue's latest pull request from its own branch. One request serves a hundred issues."""
        return dict(
            pair
            for i in range(0, len(numbers), _PULLS_AT_ONCE)
            for pair in self._pulls(numbers[i : i + _PULLS_AT_ONCE])
        )

    def pull(self, number: int) -> PullRequest | None:
        return self.pulls([number]).get(number)

    def open_pull(self, repo: Repo, number: int, title: str, body: str) -> PullRequest:
        def opened() -> PullRequest | None:
            return pull if (pull := self.pull(number)) and pull.state == "OPEN" else None

        branches = {"baseRefName": repo.default_branch, "headRefName": branch_of(number)}
        self.github.mutate_unless(opened, "createPullRequest", repositoryId=repo.id, title=title, body=body, **branches)
        if not (pull := opened()):
            raise ByheartError("The pull request does not show yet.", "The next tick looks again.")
        return pull

    def comment(self, number: int, body: str, *, on_pull: bool) -> None:
        """Post it, unless one of ours with its marks is there."""

        def subject() -> Issue | PullRequest:
            return (self.pull(number) if on_pull else None) or self.issue(number)

        def posted() -> bool:
            return set(messages.marks_in(body)) <= messages.marks(subject().comments).keys()

        self.github.mutate_unless(posted, "addComment", subjectId=subject().id, body=body)

    def merge(self, number: int, pull: PullRequest, method: str) -> None:
        def merged() -> bool:
            return (now := self.pull(number)) is not None and now.state == "MERGED"

        self.github.mutate_unless(
            merged, "mergePullRequest", pullRequestId=pull.id, expectedHeadOid=pull.head, mergeMethod=method.upper()
        )

    def _pulls(self, numbers: list[int]) -> Iterator[tuple[int, PullRequest]]:
        order = "orderBy: {field: CREATED_AT, direction: DESC}"
        fields = " ".join(
            f'i{n}: pullRequests(headRefName: "{branch_of(n)}", first: 3, {order}) {{ nodes {{ ...pull }} }}'
            for n in numbers
        )
        text = (
            f"query($owner: String!, $name: String!) {{ repository(owner: $owner, name: $name) {{ {fields} }} }} "
            f"fragment pull on PullRequest {{ {_PULL} }}"
        )
        found = self.github.query(text, owner=self.github.owner, name=self.github.name)["repository"]
        for number in numbers:
            # Anyone can open a pull request from a fork's branch of the same name.
            for node in [node for node in nodes(found[f"i{number}"]) if not node["isCrossRepository"]][:1]:
                yield number, _pull(node)


def nodes(connection: Any) -> list[Any]:
    return [node for node in (connection or {}).get("nodes") or () if node]


def _pull(node: Any) -> PullRequest:
    commit: Any = next((entry["commit"] for entry in nodes(node["commits"])), {})
    rollup = commit.get("statusCheckRollup") or {}
    red = [check for check in nodes(rollup.get("contexts")) if (check.get("conclusion") or check.get("state")) in _RED]
    words = ("name", "context", "title", "summary", "description")
    return PullRequest(
        id=node["id"],
        number=node["number"],
        url=node["url"],
        state=node["state"],
        branch=node["headRefName"],
        head=node["headRefOid"],
        conflicting=node["mergeable"] == "CONFLICTING",
        checks=rollup.get("state", ""),
        failures=tuple(": ".join(check[key] for key in words if check.get(key)) for check in red),
        checked_since=next((_time(suite["createdAt"]) for suite in nodes(commit.get("checkSuites"))), None),
        force_pushed_at=next((_time(event["createdAt"]) for event in nodes(node["timelineItems"])), None),
        text=_comment(node),
        comments=tuple(map(_comment, nodes(node["comments"]))),
        reviews=tuple(
            Review(_comment(r), r["state"], tuple(map(_comment, nodes(r["comments"])))) for r in nodes(node["reviews"])
        ),
    )


def _comment(node: Any) -> Comment:
    edited = _time(node["lastEditedAt"]) if node["lastEditedAt"] else None
    who, at = _login(node["author"]), _time(node["createdAt"])
    return Comment(
        node["id"],
        who,
        node["body"],
        at,
        node["url"],
        edited,
        _login(node["editor"]),
        node["viewerDidAuthor"],
        node.get("path", ""),
    )


def _placement(item: Any) -> Placement:
    value = item["fieldValueByName"]
    status = Move(value["name"], _login(value["creator"]), _time(value["updatedAt"])) if value else None
    return Placement(item["project"]["id"], item["id"], status)


def _move(name: str, event: Any) -> Move:
    return Move(name, _login(event["actor"]), _time(event["createdAt"]))


def _login(actor: Any) -> str:
    return str(actor["login"]) if actor else ""


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text)
