"""From a key to the screen, in Chromium and in the terminal dashboard: python -m benchmarks.dashboards [MEMORIES]."""

import asyncio
import random
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from statistics import median

from benchmarks.measuring import cost, scratch
from byheart.opening import assemble
from byheart.tui.app import Dashboard
from curator.config import Config
from curator.home import Home
from curator.model import Category, Status
from tests.support.browser import Api, chromium, plant
from tests.support.workload import LESSONS, WORDS

ROUNDS = 5
times = defaultdict(list)


@contextmanager
def timed(name):
    start = time.perf_counter()
    yield
    times[name].append(1000 * (time.perf_counter() - start))


def fill(box, count):
    """Four projects, of habits and of facts, and a twentieth of guesses beside them."""
    rng = random.Random(0)

    def texts(n):
        return [f"{rng.choice(LESSONS)}, as with {' '.join(rng.choices(WORDS, k=4))}" for _ in range(n)]

    for project in ("app", "api", "web", "ops"):
        plant(box, project, *texts(count // 8), category=Category.PREFERENCE)
        plant(box, project, *texts(count // 8))
        plant(box, project, *texts(count // 80), status=Status.CANDIDATE)
    cost(box, "byheart", "index")


def in_the_browser(page, round_):
    def until(condition):
        page.wait_for_function(f"() => {condition}", polling="raf")

    def step(name, act, condition="!document.querySelector('main.waiting')"):
        with timed(name):
            act()
            until(condition)

    def keys(*pressed):
        return lambda: [page.keyboard.press(key) for key in pressed]

    def visit(address):
        return lambda: page.evaluate("(hash) => { location.hash = hash; dispatchEvent(new Event('moved')); }", address)

    def gone(n):
        return f"document.querySelectorAll('article.gone').length == {n}"

    step("Review", visit("review"))
    step("An answer", keys("r"), "document.querySelector('article.gone')")
    for view in ("overview", "log", "context?project=app", "memories"):
        step(view.partition("?")[0].capitalize(), visit(view))
    step("A search, half typed", visit(f"memories?q={'tes com bra dep mig'.split()[round_]}"))
    step("A search by meaning", visit(f"memories?q=keep the history tidy {round_}"))
    step("Page 150", visit("memories?page=150"))
    step("Forget", keys("j", "f"), gone(1))
    step("Undo", keys("u"), gone(0))
    keys("*", "*")()
    until("/,\\d{3} selected/.test(document.querySelector('.selection').textContent)")
    step("Forget all", keys("f"), gone(50))
    step("Undo that", keys("u"), gone(0))


async def in_the_terminal(box):
    app = Dashboard(assemble(Home(box.home), Config()), None, [])
    async with app.run_test(size=(80, 24)) as pilot:
        for _ in range(ROUNDS):
            for name, key in (("", "slash"), ("a letter", "t"), ("", "enter"), ("forget", "f"), ("", "escape")):
                with timed(name and f"Terminal: {name}"):
                    await pilot.press(key)


def main(count=10_000):
    with scratch() as box, chromium() as browser:
        fill(box, count)
        box.serve()
        api, page = Api(box), browser.new_page()
        with timed("The first page after the server starts"):
            page.goto(f"{api.url}/#token={api.token}")
            page.locator("article").first.wait_for()
        for round_ in range(ROUNDS):
            page.goto(f"{api.url}/#runs")
            in_the_browser(page, round_)
        with ThreadPoolExecutor() as pool:  # Playwright has this thread's event loop.
            pool.submit(asyncio.run, in_the_terminal(box)).result()
    for name in filter(None, times):
        print(f"{name}: {median(times[name]):,.0f} ms, at worst {max(times[name]):,.0f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
