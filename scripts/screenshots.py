"""Make the README's screenshot and terminal example from the sample: python -m scripts.screenshots [FOLDER].

With a folder, it also shoots every page there, in both themes and at phone width.
"""

import re
import sys
from pathlib import Path

from benchmarks.measuring import scratch
from tests.support.browser import chromium, furnish, open_web

ROOT = Path(__file__).resolve().parents[1]


def shoot(browser, address, view, path, width=1180, theme="light"):
    with browser.new_context(viewport={"width": width, "height": 760}, color_scheme=theme) as context:
        page = context.new_page()
        page.goto(f"{address['url']}/#token={address['token']}")
        page.locator("h1").wait_for()
        page.goto(f"{address['url']}/#{view}")
        page.wait_for_timeout(800)
        page.screenshot(path=path)
        return [link.get_attribute("href")[1:] for link in page.locator("nav a").all()]


with scratch() as box, chromium() as browser:
    box.json("curate", "--sample")
    example = ["search", "staging", "--project", "sample-shop", "--limit", "1"]
    key = box.json(*example)[0]["id"][:8]
    why = box.text("why", key).partition("\n\nHistory")[0].rpartition("\n")[0].partition("\n\n")[2]
    block = f"```console\n$ byheart {' '.join(example)}\n{box.text(*example)}$ byheart why {key}\n{why}\n```"
    readme = ROOT / "README.md"
    readme.write_text(re.sub(r"```console\n.*?```", lambda _: block, readme.read_text(), count=1, flags=re.S))
    address = open_web(box)
    views = shoot(browser, address, "memories?project=sample-shop", ROOT / "docs/screenshot.png")
    for folder in sys.argv[1:]:
        furnish(box)
        for view in views:
            for width, theme in ((1180, "light"), (1180, "dark"), (390, "light")):
                name = f"{width}-{theme}-{view.partition('?')[0]}.png"
                shoot(browser, address, view, Path(folder, name), width, theme)
