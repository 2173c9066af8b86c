"""The web app, in Chromium. Each test has a project of its own in one store."""

import gzip
import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from curator.model import Status
from tests.support.browser import CHROMIUM, Api, chromium, plant
from tests.support.sandbox import SHARED
from tests.support.transcripts import days_ago

HOSTILE = "<img src=x onerror=\"document.title='owned'\"> [bold red]markup[/] \x1b[31m"
expect.set_options(timeout=20_000)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@contextmanager
def signed_in(browser, api):
    trouble = []
    with browser.new_context(base_url=api.url, timezone_id="America/Los_Angeles", locale="en-US") as context:
        context.on("weberror", lambda error: trouble.append(error.error))
        context.on("request", lambda request: request.url.startswith(api.url) or trouble.append(request.url))
        page = context.new_page()
        page.goto(f"/#token={api.token}")
        expect(page.locator("h1")).to_be_visible()
        yield page
    assert trouble == []


@pytest.fixture
def page(browser, api):
    with signed_in(browser, api) as page:
        yield page


def visit(page, address, rows=None):
    page.goto(f"/#{address}")
    expect(page.locator(f"nav [aria-current][href^='#{address.partition('?')[0]}']")).to_be_visible()
    expect(page.locator("main.waiting")).to_have_count(0)
    if rows is not None:
        expect(page.locator("article")).to_have_count(rows)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


def told(page, text):
    expect(page.get_by_role("status")).to_contain_text(text)


def keys(page, *pressed):
    for key in pressed:
        page.keyboard.press(key)


def test_undo_takes_back_only_what_this_page_did(page, api):
    api.add("undo", "First.", "Second.")
    visit(page, "memories?project=undo", rows=2)
    keys(page, "Control+z")
    told(page, "nothing to undo")
    press(page, "Edit")
    press(page, "Save")
    told(page, "Nothing was changed")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    press(page, "Forget")
    told(page, "Forgot “Second”")
    api.add("undo", "Captured meanwhile.")
    press(page.get_by_role("status"), "Undo")
    told(page, "Undone")
    keys(page, "u")
    told(page, "nothing to undo")
    assert api.texts("undo") == ["Captured meanwhile.", "First.", "Second."]


@pytest.mark.parametrize(
    ("view", "label"), [("memories", "Forget"), ("review", "Accept: keep"), ("review", "Reject: forget")]
)
@pytest.mark.parametrize("is_slow", [False, True])
def test_a_second_click_meets_no_other_item(page, site, api, view, label, is_slow):
    status = Status.CANDIDATE if view == "review" else Status.ACTIVE
    plant(site[0], project := f"{label[:6]}-{is_slow}", "One.", "Two.", "Three.", status=status)
    visit(page, f"{view}?project={project}", rows=3)
    place = page.get_by_role("button", name=label, exact=True).first.bounding_box()
    plant(site[0], project, "Captured meanwhile.", status=status, confidence=1)
    page.mouse.click(place["x"] + 9, place["y"] + 9)
    if is_slow:
        expect(page.locator("article.gone")).to_have_count(1)
    page.mouse.click(place["x"] + 9, place["y"] + 9, click_count=1 if is_slow else 2)
    expect(page.locator("article.gone")).to_have_count(1)
    page.locator("main").focus()
    keys(page, "u")  # It waits for any write before it, so a second one would leave an item changed.
    told(page, "Undone")
    keys(page, "u")
    told(page, "nothing to undo")
    assert len(api.texts(project, status=status)) == 4


def test_a_second_click_does_not_press_what_has_taken_the_buttons_place(page, api):
    api.add("swap", "One.")
    visit(page, "memories?project=swap&status=all&only=own", rows=1)
    page.evaluate("""async () => {  // Timed in the page, so that a busy machine cannot part the two clicks.
        const clickAt = (button, timeStamp) => {
            const click = new MouseEvent("click", { bubbles: true, cancelable: true, detail: 1 });
            button.dispatchEvent(Object.defineProperty(click, "timeStamp", { value: timeStamp }));
        };
        clickAt(document.querySelector("article [data-key=f]"), 0);
        while (!document.querySelector("article [data-key=b]")) await new Promise(requestAnimationFrame);
        clickAt(document.querySelector("article [data-key=b]"), 700);
    }""")
    keys(page, "u")
    told(page, "Undone: Forgot")


def test_review_is_the_front_door_and_one_key_answers_each(page, site, api):
    expect(page.locator("h1")).to_have_text("Review")
    ports = [f"The port is {port}." for port in (9090, 8080, 7070)]
    plant(site[0], "door", *ports, at_odds=True)
    plant(site[0], "door", "A good guess.", status=Status.CANDIDATE, confidence=0.9)
    plant(site[0], "door", "A poor guess.", status=Status.CANDIDATE)
    plant(site[0], "door", "See gone.py.", stale="gone.py is gone")
    visit(page, "review?project=door", rows=6)
    expect(page.locator(".badge")).to_have_text("6 waiting")
    keys(page, "j", "j")
    expect(page.locator("article:focus")).to_contain_text(re.compile("7070.*8080"))
    keys(page, "1", "a", "r", "a")
    expect(page.locator(".badge")).to_have_text("1 waiting")
    assert api.texts("door") == ["A good guess.", "See gone.py.", ports[2], ports[0]]
    keys(page, "u")
    expect(page.locator("article:focus")).to_contain_text("See gone.py.")


def test_a_habit_is_shown_with_each_time_that_it_was_said(page, site):
    box, said = site[0], "Always run the linter before you commit."
    for day in (1, 2):
        box.talk(box.repo("habit"), start=days_ago(day)).user(said).assistant("I will lint first.")
        box.learn(said)
    visit(page, "review?project=habit", rows=1)
    expect(page.locator(".said")).to_have_count(2)
    page.get_by_role("link", name="conversation").first.click()
    expect(page.locator("#panel")).to_contain_text("I will lint first.")
    expect(page.locator("#panel mark")).to_have_text(said)


def test_an_edit_is_refused_or_kept_whole(page, api):
    api.add("edit", "Short.")
    long = ("This goes on and on. " * 110)[:2296] + "!"
    visit(page, "memories?project=edit", rows=1)
    keys(page, "j", "e")
    page.get_by_label("Text").fill("")
    keys(page, "Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("cannot be empty")
    page.get_by_label("Text").fill(long)
    press(page, "Save")
    told(page, "All of it is kept")
    expect(page.locator("article")).to_contain_text("This goes on")
    keys(page, "e")
    expect(page.get_by_label("Text")).to_have_value(long)
    page.get_by_label("Text").fill(HOSTILE)
    press(page, "Save")
    expect(page.locator("article")).to_contain_text("<img src=x")
    assert ("owned" in page.title(), api("GET", "list", project="edit")["items"][0]["detail"]) == (False, None)


def test_many_are_selected_forgotten_restored_and_made_global(page, site, api):
    plant(site[0], "many", *(f"Junk number {n}." for n in range(120)), "A keeper.")
    visit(page, "memories?project=many", rows=50)
    keys(page, "/", *"jun", "Enter")
    expect(page.locator("article:focus mark")).to_have_text("Jun")
    expect(page.locator(".summary")).to_contain_text("120 matches")
    keys(page, "*", "*")
    expect(page.get_by_role("toolbar")).to_contain_text("120 selected")
    keys(page, "f")
    told(page, "Forgot 120 memories")
    assert api.texts("many") == ["A keeper."]
    visit(page, "memories?project=many&status=forgotten", rows=50)
    keys(page, "j", "x", "j", "x", "b")
    told(page, "Restored 2 memories")
    visit(page, "memories?project=many&q=keeper", rows=1)
    press(page, "Make global")
    expect(page.locator("article")).to_contain_text("global ·")
    visit(page, "log?project=many")
    page.get_by_role("link", name="Undo…").first.click()
    expect(page.locator("#panel")).to_contain_text("goes back to many")
    press(page, "Undo this run")
    expect(page.locator("article").nth(1)).to_contain_text("undone")
    assert len(api.texts("many")) == 3


def test_the_page_the_scroll_and_the_focus_outlast_an_action_and_the_address_a_new_tab(page, site):
    plant(site[0], "place", *(f"Note number {n}." for n in range(130)))
    visit(page, "memories?project=place&q=note", rows=50)
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".pager")).to_contain_text("Page 2 of 3")
    row = page.locator("article").nth(30)
    row.focus()
    text, top = row.locator("a.text").text_content(), row.bounding_box()["y"]
    keys(page, "p")
    expect(row).to_contain_text("pinned")
    keys(page, "f")
    expect(row).to_contain_text("Forgotten.")
    expect(row).to_be_focused()
    assert (row.bounding_box()["y"], page.evaluate("scrollY") > 0) == (top, True)
    keys(page, "u")
    expect(row).not_to_contain_text("Forgotten.")
    keys(page, "Enter")
    expect(page.locator("#panel")).to_contain_text(text)
    tab = page.context.new_page()
    tab.goto(page.url)
    expect(tab.locator("#panel")).to_contain_text(text)
    expect(tab.locator(".pager")).to_contain_text("Page 2 of 3")
    expect(tab.locator("input[type=search]")).to_have_value("note")
    page.go_back()
    expect(page.locator("#panel")).to_be_hidden()
    expect(row).to_be_focused()


def test_no_key_reaches_a_row_that_is_not_meant(page, site, api):
    ids = plant(site[0], "aim", *(f"Note {word}." for word in "abcdefghijkl"))
    visit(page, "memories?project=aim", rows=12)
    keys(page, "j", "x", "j", "x", "j", "f", "f")
    told(page, "Forgot 2 memories")
    keys(page, "Alt+u", "j")
    expect(page.locator("article:focus")).to_contain_text("Note j.")
    api("PATCH", ids[9], text="Reworded elsewhere.")
    keys(page, "f")
    told(page, "changed meanwhile")
    expect(page.locator("article:focus")).to_contain_text("Reworded elsewhere.")
    page.evaluate("scrollTo(0, document.activeElement.getBoundingClientRect().bottom + scrollY - 6)")
    keys(page, "f")
    expect(page.locator("article:focus")).to_be_in_viewport(ratio=0.9)
    keys(page, "/", *"elsew")
    expect(page.locator("article")).to_have_count(1)
    page.get_by_role("navigation").get_by_text("Memories").click()
    expect(page.get_by_role("searchbox")).to_have_value("")
    assert len(api.texts("aim")) == 10


def test_typed_words_outlast_an_escape_and_another_writer(page, api):
    [key] = api.add("draft", "First.")
    visit(page, "memories?project=draft", rows=1)
    keys(page, "j", "e", *" Mine.", "Escape")
    expect(page.get_by_role("alert")).to_contain_text("not saved")
    api("PATCH", key, text="Theirs.")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("“Theirs.” Nothing was done. Save again")
    press(page, "Save")
    told(page, "Saved")
    assert api.texts("draft") == ["First. Mine."]


def test_rules_facts_and_handoffs_are_made_and_changed(page, api):
    api.add("controls", "A memory.")
    page.reload()
    visit(page, "rules?project=controls", rows=0)
    for command in ("git push --force", ""):
        press(page, "Add a rule")
        page.get_by_label("Text").fill("No force pushes.")
        if command:
            page.get_by_label("Command to watch for").fill(command)
            page.get_by_label("Before that command").select_option("block")
        press(page, "Add")
        told(page, "Saved the rule" if command else "stays as it is")
    page.get_by_role("searchbox").fill("git push -f")
    expect(page.locator(".verdict")).to_contain_text("blocked")

    visit(page, "facts?project=controls", rows=0)
    press(page, "Add a fact")
    for label, value in {"Subject": "db", "Predicate": "is on", "Object": "5432", "True since": "2025-01-10"}.items():
        page.get_by_label(label).fill(value)
    press(page, "Add")
    press(page, "Edit")
    page.get_by_label("Object").fill("6432")
    press(page, "Save")
    expect(page.locator("article")).to_contain_text("db is on 6432holdsJan 10, 2025 to now")
    press(page, "It has changed")
    page.get_by_label("Object").fill("7000")
    page.get_by_label("True since").fill("2099-05-01")
    press(page, "Add")
    expect(page.locator("article .tag")).to_have_text(["holds until May 1, 2099", "from May 1, 2099"])

    visit(page, "handoffs?project=controls", rows=0)
    for opening, text in (("Write a handoff", "Ship it."), ("Edit", "Test it.")):
        press(page, opening)
        page.get_by_label("Next").fill(text)
        press(page, "Save")
        expect(page.locator("article dd").first).to_have_text(text)
    page.get_by_text("1 earlier version").click()
    press(page, "Restore")
    expect(page.locator("article dd").first).to_have_text("Ship it.")


def test_the_sample_is_traced_previewed_and_checked(page):
    main, panel = page.locator("main"), page.locator("#panel")
    visit(page, "memories?project=sample-shop&q=6432")
    main.locator("a.text").first.click()
    expect(panel).to_contain_text(re.compile("It replaced.*5433.*moved to port 6432"))
    visit(page, "facts?project=sample-shop", rows=2)
    expect(main).to_contain_text("Jan 10, 2025 to Mar 2, 2026")
    visit(page, "archive?project=sample-shop&q=ECONNREF")
    main.locator("a.text").first.click()
    expect(panel).to_contain_text("need Redis")
    visit(page, "overview?project=sample-shop")
    expect(main).to_contain_text("No agent is connected")
    expect(main).not_to_contain_text("captured")
    visit(page, "context?project=sample-shop")
    expect(main.locator("pre")).to_contain_text("Handoff")
    page.get_by_label("Prompt").fill("npm install zod. " + "lorem ipsum " * 7500)
    expect(main).to_contain_text("The prompt has 90,016 characters")
    page.get_by_label("Prompt").fill("npm install zod")
    expect(main).to_contain_text("which also has “npm”")
    visit(page, "recall?project=sample-shop")
    press(page, "Run the check")
    expect(main).to_contain_text("probes")
    visit(page, "runs")
    main.get_by_text("The end of its log").click()
    expect(main.get_by_text("14 passed")).to_be_visible()


def test_without_a_token_the_page_says_how_to_get_one(page):
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.locator("main")).to_contain_text("You are not signed in. Run byheart web")


@pytest.mark.skipif(not (SHARED / "histories").is_dir(), reason="the real histories are not here")
def test_every_page_of_a_real_history_fits_a_phone(browser, box):
    for path in sorted((SHARED / "histories/cipher-box/sessions").glob("*.claude.*"))[:12]:
        (folder := box.root / ".claude/projects/real").mkdir(parents=True, exist_ok=True)
        (folder / f"{path.name.split('.')[2]}.jsonl").write_bytes(gzip.decompress(path.read_bytes()))
    box.curate("--project", "real")
    with signed_in(browser, Api(box)) as page:
        page.set_viewport_size({"width": 360, "height": 700})
        views = [link.get_attribute("href")[1:] for link in page.locator("nav a").all()]
        assert len(views) == 12
        for view in views:
            visit(page, f"{view}?project=real&q=the&status=all")
            if view in ("review", "memories", "sessions", "archive"):
                page.locator("article a.text").first.click()
                expect(page.locator("#panel h2, #panel h3").first).to_be_visible()
            widths = "[document.documentElement, document.querySelector('#panel')].map((e) => e.scrollWidth)"
            assert max(page.evaluate(widths)) <= 360, view
