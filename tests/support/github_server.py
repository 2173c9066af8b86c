"""GitHub on loopback: GraphQL runs against its published schema, over a real bare repository."""

import functools
import re
import shlex
import subprocess
import threading
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import unquote

import graphql

from tests.support.loopback import Loopback
from tests.support.sandbox import AGENTS

COLUMNS = ("Todo", "Ready-For-Dev", "In Progress", "Ready-For-Review", "Cherry-Picked", "Done", "Parked")
BOT, MAINTAINER, AUTOMATION = "bot", "maintainer", "github-project-automation"

MUTATIONS = (
    "updateProjectV2ItemFieldValue",
    "createPullRequest",
    "addComment",
    "updateIssueComment",
    "mergePullRequest",
    "enqueuePullRequest",
)
JOB_LOG = ("##[group]Run make lint", "lint: 1 problem in 12 files", "##[error]Process completed with exit code 2.")
WORKFLOW_HOOK = r"""
refs=$(cat); case "$refs" in *refs/claims/*) ;; *) exit 0;; esac
new=$(echo "$refs" | awk '$3 ~ /^refs.heads/ { print $2 }'); [ -n "$new" ] || exit 0
file=$(git diff --name-only "main...$new" -- .github/workflows | head -1); [ -n "$file" ] || exit 0
echo "refusing to allow a Personal Access Token to create or update workflow \`$file\` without \`workflow\` scope"
exit 1
"""


@dataclass
class Rules:
    """The base branch's. An administrator's token merges past them, as it does on GitHub."""

    reviews: bool = False
    up_to_date: bool = False
    merge_queue: bool = False
    admin: bool = True


class Denied(Exception):
    def __init__(self, message, kind="UNPROCESSABLE"):
        super().__init__(message)
        self.kind = kind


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
    return max(pull.get("updatedAt", ""), *(said["createdAt"] for said in (pull, *pull["comments"], *pull["reviews"])))


def fitting(body):
    if len(body) > 65536:
        raise Denied("Body is too long (maximum is 65536 characters)")
    return body


def connection(items):
    def page(info, first=None, last=None, after=None, **_):
        assert (first or last) <= 100
        start = int(after or 0) if first else max(0, len(items) - last)
        end = start + (first or last)
        return {"nodes": items[start:end], "pageInfo": {"hasNextPage": end < len(items), "endCursor": str(end)}}

    return page


class GitHubServer(Loopback):
    """`fault` takes a query and may give a status, a body, headers, and whether the request takes effect regardless.

    With `forbidden`, the token is a fine-grained one, which can read no check. With `links_move_cards`, the board's
    workflow moves a card to In Progress just after its pull request was opened. With `slow_to_judge`, whether a pull
    request can be merged is UNKNOWN when first asked after a push. The next `base_races` merges lose to another one.
    A field that is set on a pull request wins over what would be worked out, and so do its `annotations` and `log`.
    """

    def __init__(self, box, files, board=True):
        self.box, self.board = box, board
        self.bare, self.checkout = box.root / "acme/widget.git", box.repo("widget")
        self.issues, self.pulls, self.requests, self.fault = {}, [], 0, lambda query: None
        self.rules, self.base_races, self.edits = Rules(), 0, []
        self.forbidden = self.links_move_cards = self.slow_to_judge = False
        self._linked, self._judged = set(), set()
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
            (self.checkout / name).parent.mkdir(parents=True, exist_ok=True)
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

    def review(self, pull, body, state="CHANGES_REQUESTED", author=MAINTAINER, remarks=()):
        pull["reviews"].append(self.said(body, author) | {"state": state, "comments": connection(list(remarks))})

    def comment(self, subject, body, author=MAINTAINER):
        subject["comments"].append(self.said(body, author))

    def close(self, pull):
        pull.update(closed=self.head(pull), state="CLOSED", updatedAt=now())

    def refuse_pushes(self, text, refs="heads/byheart"):
        self._hook(f"if grep -q {shlex.quote(refs)}; then echo {shlex.quote(text)}; exit 1; fi")

    def drop_workflow_scope(self):
        """For the orchestrator's pushes, which are known by the claim that goes with them."""
        self._hook(WORKFLOW_HOOK)

    def _hook(self, script):
        (hook := self.bare / "hooks/pre-receive").parent.mkdir(exist_ok=True)
        hook.write_text(f"#!/bin/sh\n{script}\n")
        hook.chmod(0o755)

    def run_merge_queue(self):
        with self._lock:
            for pull in self.pulls:
                if pull.pop("isInMergeQueue", False):
                    self._merge(pull)

    def column(self, number):
        return (
            (self.issues[number]["status"] or {}).get("name")
            if self.board
            else ", ".join(self.issues[number]["labels"])
        )

    def head(self, pull):
        """It stays as it was once the pull request has ended."""
        if pull["state"] != "CLOSED":
            pull.pop("closed", None)
        if ended := pull.get("merged") or pull.get("closed"):
            return ended
        branch = self.git("for-each-ref", "--format=%(objectname)", f"refs/heads/{pull['headRefName']}")
        if not branch and pull["state"] == "OPEN":
            pull["state"] = "CLOSED"
        pull["seen"] = branch or pull["seen"]
        if pull["state"] == "CLOSED":
            pull["closed"] = pull["seen"]
        return pull["seen"]

    def handle(self, method, path, headers, body):
        with self._lock:
            self.requests += 1
            if found := re.fullmatch(r"/blobs/(\d+)", path):  # A signed address, which needs no token.
                lines = [*self.pulls[int(found[1]) - 1000].get("log", JOB_LOG), "Cleaning up orphan processes"]
                return 200, "".join(f"{now()[:26]}0Z {line}\n" for line in lines), {"Content-Type": "text/plain"}
            if "dummy-github-token" not in headers.get("Authorization", ""):
                return 401, {"message": "Bad credentials"}, {}
            fault = self.fault(body.get("query", path))
            if fault is None or fault[3]:
                reply = self._graphql(body) if path == "/graphql" else self._rest(method, path, body)
            return fault[:3] if fault else reply

    def _rest(self, method, path, body):
        if found := re.search(r"/collaborators/([\w-]+)/permission", path):
            return 200, {"permission": "write" if found[1] in (BOT, MAINTAINER) else "read"}, {}
        if found := re.search(r"/actions/runs\?head_sha=(\w+)", path):
            red = [pull for pull in self.pulls if pull["checks"].get(found[1]) == "FAILURE"]
            return 200, {"workflow_runs": [{"id": pull["number"], "conclusion": "failure"} for pull in red]}, {}
        if found := re.search(r"/actions/runs/(\d+)/jobs", path):
            return 200, {"jobs": [{"id": int(found[1]), "name": "lint", "conclusion": "failure"}]}, {}
        if found := re.search(r"/actions/jobs/(\d+)/logs", path):
            return 302, "", {"Location": f"{self.url}/blobs/{found[1]}"}
        if not (found := re.search(r"/issues/(\d+)/labels/?(.*)", path)):
            return 404, {"message": "Not Found"}, {}
        number, label = found.groups()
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
        for name in MUTATIONS:
            root[name] = lambda info, input, name=name: getattr(self, name)(**input) or {}
        result = graphql.execute_sync(schema(), checked(body["query"]), root, variable_values=body["variables"])
        errors = [e.formatted | {"type": getattr(e.original_error, "kind", "INTERNAL")} for e in result.errors or ()]
        return 200, {"data": result.data} | ({"errors": errors} if errors else {}), {}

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
        # As an Actions job's, with no title and no summary.
        note = {"annotationLevel": "FAILURE", "path": "shop.py", "location": {"start": {"line": 7}}}
        check = {
            "__typename": "CheckRun",
            "name": "lint",
            "databaseId": pull["number"],
            "conclusion": None if state == "PENDING" else state,
            "annotations": connection(
                [note | {"message": text} for text in pull.get("annotations", ["line too long"])]
            ),
        }
        denied = Denied("Resource not accessible by personal access token", "FORBIDDEN")
        commit = {
            "checkSuites": denied if self.forbidden else connection([]),
            "statusCheckRollup": {"state": state, "contexts": connection([denied if self.forbidden else check])},
        }
        is_known = self._is_judged(head)
        mergeable = "CONFLICTING" if self._fails("merge-tree", "--write-tree", "main", head) else "MERGEABLE"
        worked_out = {
            "headRefOid": head,
            "isCrossRepository": False,
            "isDraft": False,
            "isInMergeQueue": False,
            "isMergeQueueEnabled": self.rules.merge_queue,
            "mergeable": mergeable if is_known else "UNKNOWN",
            "mergeStateStatus": self._merge_state(pull, head, mergeable) if is_known else "UNKNOWN",
            "reviewDecision": self._review_decision(pull),
            "timelineItems": connection([]),
            "commits": connection([{"commit": commit}]),
        }
        return worked_out | pull | {"comments": connection(pull["comments"]), "reviews": connection(pull["reviews"])}

    def _fails(self, *args):
        return subprocess.run(["git", *args], cwd=self.bare, capture_output=True).returncode

    def _is_judged(self, head):
        if not self.slow_to_judge:
            return True
        was_asked = (pair := (head, self.git("rev-parse", "main"))) in self._judged
        self._judged.add(pair)
        return was_asked

    def _review_decision(self, pull):
        if not self.rules.reviews:
            return None
        verdicts = [r for r in pull["reviews"] if r["state"] != "COMMENTED" and r["author"]["login"] == MAINTAINER]
        state = verdicts[-1]["state"] if verdicts else ""
        return state if state in ("APPROVED", "CHANGES_REQUESTED") else "REVIEW_REQUIRED"

    def _merge_state(self, pull, head, mergeable):
        if mergeable == "CONFLICTING":
            return "DIRTY"
        if self._review_decision(pull) not in (None, "APPROVED"):
            return "BLOCKED"
        if self.rules.up_to_date and self._fails("merge-base", "--is-ancestor", "main", head):
            return "BEHIND"
        return "CLEAN" if pull["checks"].get(head, "SUCCESS") == "SUCCESS" else "UNSTABLE"

    def updateProjectV2ItemFieldValue(self, itemId, value, **_):
        self.move(number := int(itemId), value["singleSelectOptionId"], BOT)
        if number in self._linked:  # At the worst moment.
            self._linked.remove(number)
            self.move(number, "In Progress", AUTOMATION)

    def createPullRequest(self, headRefName, title, body, baseRefName="main", **_):
        """Unlike GitHub it accepts a second one for a branch, so that a test sees the mistake."""
        if not (head := self.git("for-each-ref", "--format=%(objectname)", f"refs/heads/{headRefName}")):
            raise Denied("Head sha can't be blank, Head ref must be a branch")
        fields = {"number": 1000 + len(self.pulls), "state": "OPEN", "headRefName": headRefName, "title": title}
        fields |= {"baseRefName": baseRefName, "seen": head, "comments": [], "reviews": [], "checks": {}}
        self.pulls.append(self.said(fitting(body), BOT) | fields)
        if self.links_move_cards:
            self._linked.update(map(int, re.findall(r"Closes #(\d+)", body)))

    def addComment(self, subjectId, body):
        subject = next(s for s in (*self.issues.values(), *self.pulls) if s["id"] == subjectId)
        if subject.get("locked"):
            raise Denied("Unable to create comment because issue is locked")
        self.comment(subject, fitting(body), BOT)

    def updateIssueComment(self, id, body):
        found = [c for subject in (*self.issues.values(), *self.pulls) for c in subject["comments"] if c["id"] == id]
        if not found:
            raise Denied(f"Could not resolve to a node with the global id of '{id}'", "NOT_FOUND")
        found[0].update(body=fitting(body), lastEditedAt=now(), editor=user(BOT))
        self.edits.append(body)

    def mergePullRequest(self, pullRequestId, expectedHeadOid, **_):
        pull, state = self._to_merge(pullRequestId, expectedHeadOid)
        if not self.rules.admin and (self.rules.merge_queue or state in ("BLOCKED", "BEHIND")):
            raise Denied("Repository rule violations found")
        if self.base_races:
            self.base_races -= 1
            raise Denied("Base branch was modified. Review and try the merge again.")
        self._merge(pull)

    def enqueuePullRequest(self, pullRequestId, expectedHeadOid, **_):
        pull, state = self._to_merge(pullRequestId, expectedHeadOid)
        if not self.rules.merge_queue or state == "BLOCKED" or pull.get("isInMergeQueue"):
            raise Denied("Pull request cannot be added to the merge queue")
        pull["isInMergeQueue"] = True

    def _to_merge(self, key, expected):
        pull = next(pull for pull in self.pulls if pull["id"] == key)
        if self.head(pull) != expected:
            raise Denied("Head branch was modified. Review and try the merge again.")
        state = self._pull(pull)["mergeStateStatus"]
        if pull["state"] != "OPEN" or pull.get("isDraft") or state == "DIRTY":
            raise Denied("Pull Request is not mergeable")
        return pull, state

    def _merge(self, pull):
        head, base = self.head(pull), pull.get("baseRefName", "main")
        tree = self.git("merge-tree", "--write-tree", base, head)
        self.git("update-ref", f"refs/heads/{base}", self.git("commit-tree", tree, "-p", base, "-m", pull["title"]))
        pull.update(state="MERGED", merged=head, updatedAt=now())
        if base == "main":  # Only the default branch closes issues.
            self.issues[int(re.search(r"Closes #(\d+)", pull["body"])[1])]["state"] = "CLOSED"
