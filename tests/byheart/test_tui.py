import asyncio

from textual.widgets import OptionList

from byheart.opening import assemble
from byheart.tui import Dashboard
from curator.config import Config
from curator.home import Home
from tests.support.browser import furnish

HOSTILE = "[bold red]markup[/] [/nope] \x1b[31m"


def test_the_dashboard_finds_and_corrects_from_the_keyboard(box):
    furnish(box)
    box.json("save", HOSTILE, "--global")
    app = Dashboard(assemble(Home(box.home), Config()), None)

    async def drive():
        async with app.run_test(size=(80, 24)) as pilot:

            async def press(*keys):
                for key in keys:
                    await pilot.press(key)
                    await pilot.pause(0.2)
                    await app.workers.wait_for_complete()
                await pilot.pause()
                return str(app.query_one("#detail").render())

            assert "[bold red]markup[/] [/nope] \\x1b[31m" in await press("k", "j", "k")
            detail = await press("slash", *"6432", "enter")
            assert "“the staging database moved" in detail
            assert "added: stated by the person" in detail
            assert "On 7000." in await press(
                "e", *"On", "space", *"7000.", "enter", "escape", "slash", *"7000", "enter"
            )
            assert "pinned" in await press("p")
            await press("escape", "f")
            assert HOSTILE not in [m.text for m in app._parts.store.read().memories_of(None) if m.live]
            assert "markup" in await press("u", "k")
            assert "Nothing waits" in await press("tab", "a")
            assert "Goal:" in await press("tab", "j")
            await press("tab", "j", "enter")
            assert (app.pane, app.query_one(OptionList).option_count) == ("Memories", 4)

    asyncio.run(drive())
    assert "The export runs nightly." in box.texts()
