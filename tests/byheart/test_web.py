import subprocess

import pytest
import requests
from playwright.sync_api import expect

from tests.support.browser import CHROMIUM, chromium, furnish, open_web
from tests.support.load import run_load
from tests.support.sandbox import SCRIPTS, Sandbox

HOSTILE = "<img src=x onerror=\"document.title='owned'\"> [bold red]markup[/] \x1b[31m"
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    box = Sandbox(tmp_path_factory.mktemp("web"))
    furnish(box)
    box.json("save", HOSTILE, "--global")
    yield box, open_web(box)
    box.close()


@pytest.fixture
def page(site):
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with chromium() as browser:
        page, address, trouble = browser.new_page(), site[1], []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", lambda request: request.url.startswith(address["url"]) or trouble.append(request.url))
        page.goto(f"{address['url']}/#token={address['token']}")
        page.get_by_label("Project").select_option("sample-shop")
        yield page
    assert trouble == []


def go(page, name):
    page.get_by_role("navigation").get_by_text(name, exact=True).click()
    expect(page.locator("main h1")).to_have_text(name)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


def test_a_memory_is_found_traced_corrected_and_brought_back(page):
    expect(page.get_by_text("Learned this week")).to_be_visible()
    go(page, "Memories")
    expect(page.get_by_text("<img src=x")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type('"staging database"')
    expect(page.locator("article")).to_have_count(1)
    page.locator("article button.text").press("Enter")
    expect(page.locator("dialog mark")).to_contain_text("moved to port 6432")
    expect(page.locator("dialog svg")).to_contain_text("supersedes")
    press(page.locator("dialog"), "Edit")
    page.get_by_label("Text", exact=True).fill("The staging database is on 7000.")
    press(page, "Save")
    expect(page.locator("article")).to_contain_text("on 7000")
    press(page, "Pin")
    expect(page.locator("article")).to_contain_text("pinned")
    press(page, "Forget")
    expect(page.locator("article")).to_have_count(0)
    press(page, "Undo")
    expect(page.locator("article")).to_contain_text("on 7000")
    assert "owned" not in page.title()


def test_each_other_page_does_its_job(page):
    main = page.locator("main")
    go(page, "Review")
    press(page, "Accept")
    expect(main).to_contain_text("Nothing waits")
    go(page, "Sessions")
    press(page, "Restore")
    expect(main.locator(".card").first).to_contain_text("Convert the invoice export.Version 3")
    go(page, "Context preview")
    page.get_by_role("searchbox").fill("npm install zod")
    expect(main.locator("pre")).not_to_contain_text("Handoff")
    expect(main.locator("pre")).to_contain_text("pnpm")
    go(page, "Rules")
    page.get_by_label("New rule").fill("No force pushes.")
    press(page, "Add rule")
    expect(main.locator("article")).to_contain_text("No force pushes.")
    go(page, "Facts")
    expect(main.locator(".card").first).to_contain_text("us-east-1closed")
    go(page, "Archive")
    page.get_by_role("searchbox").fill("ECONNREFUSED")
    main.locator("button.text").first.click()
    expect(page.locator("dialog")).to_contain_text("need Redis")
    page.keyboard.press("Escape")
    go(page, "Recall check")
    press(page, "Run the check")
    expect(main).to_contain_text("probes")
    go(page, "Runs")
    main.get_by_text("Log").click()
    expect(main.get_by_text("14 passed")).to_be_visible()


def test_only_a_bare_liveness_answer_needs_no_token(site):
    url, signed = site[1]["url"], {"Authorization": f"Bearer {site[1]['token']}"}
    assert requests.get(f"{url}/health").json() == {"status": "ok"}
    assert requests.get(f"{url}/health", headers=signed).json()["memory"]["drawer_count"] > 0
    for path in ("/memory/list", "/openapi.json", "/nowhere"):
        assert requests.get(url + path).status_code == 401
    for header in ({"Origin": "https://example.com"}, {"Origin": "null"}, {"Host": "example.com"}):
        assert requests.get(f"{url}/memory/list", headers=signed | header).status_code == 403
    for body, status in ((b"x" * ((16 << 20) + 1), 413), (b"[", 400), (b"{}", 422)):
        reply = requests.post(f"{url}/memory/add", body, headers=signed)
        assert (reply.status_code, set(reply.json())) == (status, {"error", "hint"})


def test_schemathesis_finds_no_server_error(box):
    furnish(box)
    address = open_web(box)
    options = [
        "--checks",
        "not_a_server_error,response_schema_conformance",
        "--max-examples",
        "8",
        "--seed",
        "1",
        "--phases",
        "coverage,fuzzing",
    ]
    command = [
        SCRIPTS / "schemathesis",
        "run",
        f"{address['url']}/openapi.json",
        "-H",
        f"Authorization: Bearer {address['token']}",
        *options,
    ]
    done = subprocess.run(command, cwd=box.root, env=box.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:]


def test_fifty_clients_lose_no_write(box):
    result = run_load(box, rounds=2)
    assert (result.errors, result.lost, result.written) == (0, 0, 100)
