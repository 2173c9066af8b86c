"""GitHub on loopback: GraphQL runs against its published schema, over a real bare repository."""

import functools
import re
import subprocess
import threading
from datetime import UTC, datetime
from urllib.parse import unquote

import graphql

from tests.support.loopback import Loopback
from tests.support.sandbox import AGENTS

COLUMNS = ("Todo", "Ready-For-Dev", "In Progress", "Ready-For-Review", "Cherry-Picked", "Done", "Parked")
BOT, MAINTAINER, AUTOMATION = "bot", "maintainer", "github-project-automation"


@functools.cache
def schema():
    return graphql.build_schema(
        (AGENTS.parent / "@octokit/graphql-schema/schema.graphql").read_text(), assume_valid=True
    )


@functools.cache
def checked(query):
    document = graphql.parse(query)
    assert not (problems := graphql.validate(schema(), document)), problems
    return document


def now():
    return datetime.now(UTC).isoformat()


def user(login):
    return {"__typename": "User", "login": login}


def updated_at(pull):
    return max(said["createdAt"] for said in (pull, *pull["comments"], *pull["reviews"]))


def connection(items):
    def page(info, first=None, last=None, after=None, **_):
        assert (first or last) <= 100
        start = int(after or 0) if first else max(0, len(items) - last)
        end = start + (first or last)
        return {"nodes": items[start:end], "pageInfo": {"hasNextPage": end < len(items), "endCursor": str(end)}}

    return page


class GitHubServer(Loopback):
    """`fault` takes a query and may give a status, a body, headers, and whether the request takes effect regardless."""

    def __init__(self, box, files, board=True):
        self.box, self.board = box, board
        self.bare, self.checkout = box.root / "acme/widget.git", box.repo("widget")
        self.issues, self.pulls, self.requests, self.fault = {}, [], 0, lambda query: None
        self._lock, self._ids = threading.RLock(), iter(range(1, 10**9))
        box.git("init", "-q", "--bare", self.bare)
        box.git("remote", "add", "origin", self.bare, cwd=self.checkout)
        self.push("main", files)
        super().__init__()
        box.env |= {"GITHUB_API_URL": self.url, "GITHUB_TOKEN": "dummy-github-token"}

    def git(self, *args):
        return self.box.git(*args, cwd=self.bare)

    def push(self, branch, files):
        """As a maintainer would."""
        if self.git("for-each-ref", f"refs/heads/{branch}"):
            self.box.git("fetch", "-q", "origin", branch, cwd=self.checkout)
            self.box.git("checkout", "-q", "--detach", "FETCH_HEAD", cwd=self.checkout)
        for name, text in files.items():
            (self.checkout / name).parent.mkdir(exist_ok=True)
            (self.checkout / name).write_text(text)
        for command in (
            ("add", "-A"),
            ("commit", "-qm", "Change"),
            ("push", "-q", "origin", f"HEAD:refs/heads/{branch}"),
        ):
            self.box.git(*command, cwd=self.checkout)

    def said(self, body, author):
        key = next(self._ids)
        fields = {"id": f"N{key}", "url": f"{self.url}/n/{key}", "createdAt": now(), "viewerDidAuthor": author == BOT}
        return fields | {"body": body, "author": user(author), "diffHunk": ""}

    def file_issue(self, title, body="", author=MAINTAINER, column="Ready-For-Dev", by=MAINTAINER):
        number = len(self.issues) + 1
        lists = {name: [] for name in ("comments", "events", "labels", "edits")}
        self.issues[number] = (
            self.said(body, author) | lists | {"number": number, "title": title, "state": "OPEN", "status": None}
        )
        if column:
            self.move(number, column, by)
        return number

    def move(self, number, column, by=MAINTAINER):
        issue, event = self.issues[number], {"createdAt": now(), "actor": user(by)}
        if self.board:
            issue["status"] = {
                "__typename": "ProjectV2ItemFieldSingleSelectValue",
                "name": column,
                "updatedAt": now(),
                "creator": user(by),
            }
            event |= {"status": column, "wasAutomated": by == AUTOMATION}
            issue["events"].append(event | {"__typename": "ProjectV2ItemStatusChangedEvent"})
        else:
            issue["labels"].append(column)
            issue["events"].append(event | {"__typename": "LabeledEvent", "label": {"name": column}})

    def edit(self, number, body, by):
        issue = self.issues[number]
        versions = ((issue["body"], issue["createdAt"], issue["author"]), (body, now(), user(by)))
        issue["edits"] += [{"id": "E", "diff": text, "editedAt": at, "editor": who} for text, at, who in versions]
        issue.update(body=body, lastEditedAt=now(), editor=user(by))

    def review(self, pull, body, state="CHANGES_REQUESTED", author=MAINTAINER):
        pull["reviews"].append(self.said(body, author) | {"state": state, "comments": connection([])})

    def column(self, number):
        return (
            (self.issues[number]["status"] or {}).get("name")
            if self.board
            else ", ".join(self.issues[number]["labels"])
        )

    def head(self, pull):
        return pull.get("merged") or self.git("rev-parse", pull["headRefName"])

    def handle(self, method, path, headers, body):
        with self._lock:
            self.requests += 1
            if "dummy-github-token" not in headers.get("Authorization", ""):
                return 401, {"message": "Bad credentials"}, {}
            fault = self.fault(body.get("query", path))
            if fault is None or fault[3]:
                reply = self._graphql(body) if path == "/graphql" else self._rest(method, path, body)
            return fault[:3] if fault else reply

    def _rest(self, method, path, body):
        if found := re.search(r"/collaborators/([\w-]+)/permission", path):
            return 200, {"permission": "write" if found[1] in (BOT, MAINTAINER) else "read"}, {}
        number, label = re.search(r"/issues/(\d+)/labels/?(.*)", path).groups()
        if method == "POST":
            self.move(int(number), *body["labels"], BOT)
        else:
            self.issues[int(number)]["labels"] = [
                name for name in self.issues[int(number)]["labels"] if name != unquote(label)
            ]
        return 200, [], {}

    def _graphql(self, body):
        root = {
            "repository": self._repository(),
            "repositoryOwner": {"__typename": "Organization", "projectV2": self._project},
        }
        for name in ("updateProjectV2ItemFieldValue", "createPullRequest", "addComment", "mergePullRequest"):
            root[name] = lambda info, input, name=name: getattr(self, name)(**input) or {}
        return (
            200,
            graphql.execute_sync(schema(), checked(body["query"]), root, variable_values=body["variables"]).formatted,
            {},
        )

    def _repository(self):
        def issues(info, labels, **paging):
            return connection([self._issue(i) for i in self.issues.values() if set(labels) & set(i["labels"])])(
                info, **paging
            )

        def pulls(info, first, headRefName=None, **_):
            if headRefName:
                return {"nodes": [self._pull(p) for p in self.pulls[::-1] if p["headRefName"] == headRefName][:first]}
            dated = [pull | {"updatedAt": updated_at(pull)} for pull in self.pulls]
            return {"nodes": sorted(dated, key=lambda pull: pull["updatedAt"], reverse=True)[:first]}

        return {
            "id": "R",
            "url": str(self.bare),
            "defaultBranchRef": {"name": "main"},
            "projectsV2": connection(
                [{"url": "https://github.com/orgs/acme/projects/1", "closed": False}] * self.board
            ),
            "issue": lambda info, number: self._issue(self.issues[number]),
            "issues": issues,
            "pullRequests": pulls,
        }

    def _project(self, info, number):
        field = {
            "__typename": "ProjectV2SingleSelectField",
            "id": "F",
            "options": [{"id": name, "name": name} for name in COLUMNS],
        }
        items = [{"fieldValueByName": issue["status"], "content": self._issue(issue)} for issue in self.issues.values()]
        return {"id": "P", "field": field, "items": connection(items)}

    def _issue(self, issue):
        return issue | {
            "__typename": "Issue",
            "repository": {"nameWithOwner": "acme/widget"},
            "issueDependenciesSummary": {"blockedBy": 0},
            "labels": connection([{"name": name} for name in issue["labels"]]),
            "comments": connection(issue["comments"]),
            "timelineItems": connection(issue["events"]),
            "userContentEdits": connection(issue["edits"]),
            "projectItems": connection(
                [{"id": str(issue["number"]), "project": {"id": "P"}, "fieldValueByName": issue["status"]}]
            ),
        }

    def _pull(self, pull):
        head = self.head(pull)
        state = pull["checks"].get(head, "SUCCESS")
        check = {
            "__typename": "CheckRun",
            "name": "lint",
            "conclusion": None if state == "PENDING" else state,
            "summary": "line too long",
        }
        commit = {"checkSuites": connection([]), "statusCheckRollup": {"state": state, "contexts": connection([check])}}
        merging = subprocess.run(
            ["git", "merge-tree", "--write-tree", "main", head], cwd=self.bare, capture_output=True
        )
        return pull | {
            "headRefOid": head,
            "isCrossRepository": False,
            "mergeable": "CONFLICTING" if merging.returncode else "MERGEABLE",
            "comments": connection(pull["comments"]),
            "reviews": connection(pull["reviews"]),
            "timelineItems": connection([]),
            "commits": connection([{"commit": commit}]),
        }

    def updateProjectV2ItemFieldValue(self, itemId, value, **_):
        self.move(int(itemId), value["singleSelectOptionId"], BOT)

    def createPullRequest(self, headRefName, title, body, **_):
        """Unlike GitHub it accepts a second one for a branch, so that a test sees the mistake."""
        fields = {"number": 1000 + len(self.pulls), "state": "OPEN", "headRefName": headRefName, "title": title}
        self.pulls.append(self.said(body, BOT) | fields | {"comments": [], "reviews": [], "checks": {}})

    def addComment(self, subjectId, body):
        next(s for s in (*self.issues.values(), *self.pulls) if s["id"] == subjectId)["comments"].append(
            self.said(body, BOT)
        )

    def mergePullRequest(self, pullRequestId, expectedHeadOid, **_):
        pull = next(pull for pull in self.pulls if pull["id"] == pullRequestId)
        assert self.head(pull) == expectedHeadOid, "Head branch was modified"
        tree = self.git("merge-tree", "--write-tree", "main", expectedHeadOid)
        self.git("update-ref", "refs/heads/main", self.git("commit-tree", tree, "-p", "main", "-m", pull["title"]))
        pull.update(state="MERGED", merged=expectedHeadOid)
        self.issues[int(re.search(r"Closes #(\d+)", pull["body"])[1])]["state"] = "CLOSED"
