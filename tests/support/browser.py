"""The system's Chromium, and a home with something on every page."""

import shutil
from contextlib import contextmanager
from itertools import combinations

import requests
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from byheart.opening import assemble
from curator.clock import now
from curator.config import Config
from curator.home import Home
from curator.model import Action, Category, Change, Link, Project, Relation, Run, Status
from curator.model.making import new_memory
from orchestrator import runs

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
_QUIET = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=[*_QUIET, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        )


def furnish(box):
    shop = ("--project", "sample-shop")
    box.json("curate", "--sample")
    for guess in box.json("list", "--all-projects", "--status", "candidate"):
        box.json("review", "accept", guess["id"])
    box.talk(name="s1").user("look at the export")
    box.curate("--project", "sample-shop")
    parts = assemble(Home(box.home), Config())
    guess = new_memory("The export runs nightly.", Category.ENTITY, "sample-shop", now())
    parts.store.commit(Run.new("curate:local"), lambda _: [Change(replace(guess, status=Status.CANDIDATE))])
    for text in ("Convert the invoice export.", "Widen the mobile checkout button."):
        box.json("handoff", "set", "--next", text, *shop)
    for region, since in (("us-east-1", "2025-01-10"), ("eu-west-1", "2026-03-02")):
        box.json("fact", "add", "production", "runs in", region, "--since", since, *shop)
    record = runs.load(Home(box.home), "acme/shop", 12, now())
    record.state, record.title, record.attempts, record.pull_request = (
        "review",
        "Add gift cards",
        2,
        "https://github.com/acme/shop/pull/13",
    )
    runs.save(Home(box.home), record)
    (box.home / "orchestrator/acme/shop/runs/12.log").write_text("14 passed\n")


def forget_the_global(box):
    """So that a new project starts empty."""
    box.json("forget", *(memory["id"] for memory in box.json("list") if memory["project"] is None))


def open_web(box):
    return box.json("web", "--no-open")


def plant(box, project, *texts, at_odds=False, **fields):
    """Memories with these fields, the last one newest. `at_odds`, each contradicts all before it."""
    store = assemble(Home(box.home), Config()).store
    memories = [replace(new_memory(text, Category.ENTITY, project, now()), **fields) for text in texts]
    links = [Link(b.id, a.id, Relation.CONTRADICTS) for a, b in combinations(memories, 2) if at_odds]
    records = [*memories, *links, *([Project(project)] if project not in store.read()[Project] else [])]
    store.commit(Run.new("curate:local"), lambda _: [Change(record, Action.ADDED) for record in records])
    return [memory.id for memory in memories]


class Api:
    def __init__(self, box):
        self.url, self.token = open_web(box).values()

    def __call__(self, method, path, expected=200, **fields):
        given = {"json" if method in ("POST", "PATCH") else "params": fields}
        headers = {"Authorization": f"Bearer {self.token}"}
        reply = requests.request(method, f"{self.url}/memory/{path}", headers=headers, **given)
        assert reply.status_code == expected, reply.text
        return reply.json()

    def add(self, project, *texts, **fields):
        return [self("POST", "add", text=text, project=project, **fields)["id"] for text in texts]

    def texts(self, project, **fields):
        found = self("GET", "list", project=project, limit=500, **fields)["items"]
        return sorted(memory["text"] for memory in found if memory["project"] == project)
