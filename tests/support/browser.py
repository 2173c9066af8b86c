"""The system's Chromium, and a home with something on every page."""

import shutil
from contextlib import contextmanager

from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from byheart.opening import assemble
from curator.clock import now
from curator.config import Config
from curator.home import Home
from curator.model import Category, Change, Run, Status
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


def open_web(box):
    return box.json("web", "--no-open")
