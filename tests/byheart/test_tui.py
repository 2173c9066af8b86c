import asyncio

from textual import events

from byheart.opening import assemble
from byheart.tui.app import Dashboard
from curator.config import Config
from curator.home import Home
from curator.model import Status
from tests.support.browser import furnish, plant

HOSTILE = "[bold red]markup[/] [/nope] \x1b[31m"


def drive(box, script):
    """`script` is given a function that presses keys, and returns the screen's tabs, rows, detail and last line."""
    app = Dashboard(assemble(Home(box.home), Config()), None, [])

    async def run():
        async with app.run_test(size=(80, 24)) as pilot:

            async def press(*keys, at_once=False):
                for key in keys if at_once else ():
                    app.post_message(events.Key(key, key if len(key) == 1 else None))
                await pilot.press(*(() if at_once else keys))
                await pilot.pause()
                while any(not worker.is_finished for worker in app.workers):
                    await pilot.pause(0.05)
                rows = [str(option.prompt) for option in app.query_one("Listing").options]
                tabs, detail, told = (str(app.query_one(name).render()) for name in ("#tabs", "#detail", "#told"))
                return {"tabs": tabs, "rows": rows, "detail": detail, "told": told}

            await script(press)

    asyncio.run(run())


def test_a_search_stays_filtered_and_a_second_key_forgets_nothing_else(box):
    plant(box, "app", "The staging database is on 6432.", "The staging server sleeps at night.", "Use pnpm.")

    async def script(press):
        assert "nothing here to undo" in (await press("u"))["told"]
        screen = await press("slash", *"datab", "enter", "f", at_once=True)
        assert "Forgot “The staging database is on 6432”" in screen["told"]
        screen = await press("f")
        assert ("forgotten already" in screen["told"], len(screen["rows"])) == (True, 1)
        assert len(box.texts()) == 2
        box.json("save", "Captured meanwhile.")
        assert "Undone: Forgot" in (await press("u"))["told"]
        assert len(box.texts()) == 4
        assert "2 selected" in (await press("escape", "slash", *"stag", "enter", "asterisk"))["tabs"]
        assert "Forgot 2 memories" in (await press("f"))["told"]
        screen = await press("escape", "s", "s", "s", "space", "b")
        assert "Brought back" in screen["told"]

    drive(box, script)
    assert len(box.texts()) == 3


def test_the_review_answers_the_pair_that_is_shown(box):
    ports = [f"The port is {port}." for port in (9090, 8080, 7070)]
    plant(box, "app", *ports, at_odds=True)
    plant(box, "app", "A guess.", status=Status.CANDIDATE)

    async def script(press):
        screen = await press("tab", "j", "j", "a")
        assert ("Review 4" in screen["tabs"], "1 or 2" in screen["told"]) == (True, True)
        assert screen["detail"].index("1. The port is 7070") < screen["detail"].index("2. The port is 8080")
        assert "Review 1" in (await press("1", "a", "a", at_once=True))["tabs"]
        assert "accepted: A guess." in (await press("tab"))["detail"]
        assert "Undid run" in (await press("enter", "enter"))["told"]

    drive(box, script)
    assert box.texts() == [ports[2], ports[0]]


def test_the_dashboard_shows_adds_and_corrects(box):
    furnish(box)
    box.json("save", HOSTILE, "--global")

    async def script(press):
        assert "[bold red]markup[/] [/nope] \\x1b[31m" in (await press())["detail"]
        assert (await press("e", "enter"))["told"] == "Nothing was changed."
        detail = (await press("slash", *"6432", "enter"))["detail"]
        assert ("“the staging database moved" in detail, "It replaced" in detail) == (True, True)
        assert "cannot be empty" in (await press("e", "ctrl+u", "enter"))["told"]
        await press(*"On", "space", *"7000", "enter", "p")
        assert "global · " in (await press("g"))["detail"]
        await press("n", *"quo", "tab")
        assert "quota80\n" in (await press(*"ta81", "backspace", "0", "enter", at_once=True))["detail"]
        assert "Goal:" in (await press("tab", "tab", "tab", "j"))["detail"]
        assert "sample-shop" in (await press("tab", "j", "j", "enter"))["tabs"]

    drive(box, script)
    [memory] = [m for m in box.json("list", "--all-projects") if m["text"] == "On 7000"]
    assert (memory["pinned"], memory["project"]) == (True, None)
