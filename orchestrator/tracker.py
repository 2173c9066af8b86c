"""The repository's issues and pull requests, read into the model and written exactly once."""

from datetime import datetime
from typing import Any

from curator.errors import ByheartError
from orchestrator import messages
from orchestrator.github import GitHub
from orchestrator.model import Check, Comment, Issue, Move, Placement, PullRequest, Repo, Review, branch_of, issue_of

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
    ... on ProjectV2ItemStatusChangedEvent @include(if: $board) {{ {_EVENT} status wasAutomated }}
  }} }}
  projectItems(first: 20) @include(if: $board) {{ nodes {{ id project {{ id }} fieldValueByName(name: $field) {{
    ... on ProjectV2ItemFieldSingleSelectValue {{ name updatedAt creator {{ login }} }}
  }} }} }}
}}"""
_PULL = f"""{_COMMENT} number state headRefName headRefOid isCrossRepository mergeable
  ... @include(if: $whole) {{ mergeStateStatus reviewDecision isDraft isMergeQueueEnabled isInMergeQueue }}
  comments(last: 100) {{ nodes {{ {_COMMENT} }} }}
  reviews(last: 20) {{ nodes {{ {_COMMENT} state comments(first: 50) {{ nodes {{
    {_COMMENT} path line originalLine diffHunk
  }} }} }} }}
  timelineItems(last: 1, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) {{ nodes {{ ... on
    HeadRefForcePushedEvent {{ createdAt }} }} }}
  commits(last: 1) {{ nodes {{ commit {{
    checkSuites(first: 1) {{ nodes {{ createdAt }} }}
    statusCheckRollup {{ state contexts(first: 50) {{ nodes {{
      ... on CheckRun {{ name conclusion title summary ... @include(if: $whole) {{
        databaseId annotations(first: 20) {{ nodes {{ annotationLevel path message location {{ start {{ line }} }} }} }}
      }} }}
      ... on StatusContext {{ context state description }}
    }} }} }}
  }} }} }}"""
_LATEST = """latest: pullRequests(first: 100, orderBy: {field: UPDATED_AT, direction: DESC}) {
  nodes { headRefName updatedAt }
}"""
_RED = ("FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE", "CANCELLED", "ACTION_REQUIRED")
_PULLS_AT_ONCE = 100


class Tracker:
    def __init__(self, github: GitHub, status_field: str) -> None:
        self.github = github
        self._field = status_field
        self._surveyed: set[tuple[int, str]] = set()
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
        found: dict[int, PullRequest] = {}
        for i in range(0, len(numbers), _PULLS_AT_ONCE):
            found |= self._pulls(numbers[i : i + _PULLS_AT_ONCE])[0]
        return found

    def survey(self, numbers: list[int]) -> tuple[dict[int, PullRequest], dict[int, PullRequest]]:
        """These issues' pull requests, and other issues' that have changed since the last survey, as in Done."""
        pulls, latest = self._pulls(numbers[:_PULLS_AT_ONCE], _LATEST)
        pulls |= self.pulls(numbers[_PULLS_AT_ONCE:])
        changes = {(n, node["updatedAt"]) for node in latest if (n := issue_of(node["headRefName"])) and n not in pulls}
        others = self.pulls(sorted({number for number, _ in changes - self._surveyed}))
        self._surveyed = changes
        return pulls, others

    def pull(self, number: int) -> PullRequest | None:
        """With all that is too dear to ask of a hundred."""
        return self._pulls([number], whole=True)[0].get(number)

    def open_pull(self, repo: Repo, number: int, *, title: str, body: str, after: int) -> PullRequest:
        """Unless there is a later one than the number `after`, even if it has been closed since."""

        def opened() -> PullRequest | None:
            return pull if (pull := self.pull(number)) and (pull.number != after or pull.state == "OPEN") else None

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

    def enqueue(self, number: int, pull: PullRequest) -> None:
        def enqueued() -> bool:
            return (now := self.pull(number)) is not None and (now.is_in_queue or now.state == "MERGED")

        self.github.mutate_unless(enqueued, "enqueuePullRequest", pullRequestId=pull.id, expectedHeadOid=pull.head)

    def _pulls(
        self, numbers: list[int], latest: str = "", *, whole: bool = False
    ) -> tuple[dict[int, PullRequest], list[Any]]:
        order = "orderBy: {field: CREATED_AT, direction: DESC}"
        fields = " ".join(
            f'i{n}: pullRequests(headRefName: "{branch_of(n)}", first: 3, {order}) {{ nodes {{ ...pull }} }}'
            for n in numbers
        )
        if numbers:
            fragment = f"fragment pull on PullRequest {{ {_PULL} }}"
            found = self.github.in_repo(f"{fields} {latest}", "$whole: Boolean!", fragments=fragment, whole=whole)
        else:
            found = self.github.in_repo(latest)
        # Anyone can open a pull request from a fork's branch of the same name.
        own = {n: [node for node in nodes(found[f"i{n}"]) if not node["isCrossRepository"]] for n in numbers}
        return {number: _pull(pulls[0]) for number, pulls in own.items() if pulls}, nodes(found.get("latest"))


def nodes(connection: Any) -> list[Any]:
    return [node for node in (connection or {}).get("nodes") or () if node]


def _pull(node: Any) -> PullRequest:
    commit: Any = next((entry["commit"] or {} for entry in nodes(node["commits"])), {})
    rollup = commit.get("statusCheckRollup") or {}
    red = [check for check in nodes(rollup.get("contexts")) if (check.get("conclusion") or check.get("state")) in _RED]
    is_known = node["mergeable"] != "UNKNOWN"
    return PullRequest(
        id=node["id"],
        number=node["number"],
        url=node["url"],
        state=node["state"],
        branch=node["headRefName"],
        head=node["headRefOid"],
        conflicting=node["mergeable"] == "CONFLICTING",
        checks=rollup.get("state", ""),
        failures=tuple(map(_check, red)),
        checked_since=next((_time(suite["createdAt"]) for suite in nodes(commit.get("checkSuites"))), None),
        force_pushed_at=next((_time(event["createdAt"]) for event in nodes(node["timelineItems"])), None),
        text=_comment(node),
        comments=tuple(map(_comment, nodes(node["comments"]))),
        reviews=tuple(
            Review(_comment(r), r["state"], tuple(map(_comment, nodes(r["comments"])))) for r in nodes(node["reviews"])
        ),
        merge_state=node.get("mergeStateStatus", "UNKNOWN") if is_known else "UNKNOWN",
        review_decision=node.get("reviewDecision") or "",
        is_draft=node.get("isDraft", False),
        has_queue=node.get("isMergeQueueEnabled", False),
        is_in_queue=node.get("isInMergeQueue", False),
    )


def _check(node: Any) -> Check:
    said = [node[key] for key in ("title", "summary", "description") if node.get(key)]
    notes = sorted(nodes(node.get("annotations")), key=lambda note: note["annotationLevel"] != "FAILURE")
    said += [f"{note['path']}:{note['location']['start']['line']}: {note['message']}" for note in notes]
    return Check(node.get("name") or node["context"], tuple(said), node.get("databaseId"))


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
        node.get("line") or node.get("originalLine"),
        node.get("diffHunk", ""),
    )


def _placement(item: Any) -> Placement:
    value = item["fieldValueByName"]
    status = Move(value["name"], _login(value["creator"]), _time(value["updatedAt"])) if value else None
    return Placement(item["project"]["id"], item["id"], status)


def _move(name: str, event: Any) -> Move:
    return Move(name, _login(event["actor"]), _time(event["createdAt"]), event.get("wasAutomated", False))


def _login(actor: Any) -> str:
    return str(actor["login"]) if actor else ""


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text)
