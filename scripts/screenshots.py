"""Make the README's screenshot and terminal example from the sample: python -m scripts.screenshots [FOLDER].

With a folder, it also shoots every page there, in both themes and at phone width.
"""

import re
import sys
from pathlib import Path

from benchmarks.measuring import scratch
from tests.support.browser import chromium, furnish, open_web

ROOT = Path(__file__).resolve().parents[1]
PAGES = ["overview", "memories", "review", "sessions", "context", "rules", "facts", "archive", "recall", "runs"]


def shoot(browser, address, name, path, width=1180, theme="light"):
    page = browser.new_page(viewport={"width": width, "height": 760}, color_scheme=theme)
    page.goto(f"{address['url']}/#token={address['token']}")
    page.get_by_label("Project").select_option("" if name == "overview" else "sample-shop")
    page.goto(f"{address['url']}/#{'memories' if name == 'receipt' else name}")
    page.wait_for_timeout(400)
    if name == "receipt":
        page.get_by_role("button", name="moved to port").click()
        page.locator("dialog h2").first.wait_for()
    page.screenshot(path=path)
    page.close()


with scratch() as box, chromium() as browser:
    box.json("curate", "--sample")
    example = ["search", "staging", "--project", "sample-shop", "--limit", "1"]
    key = box.json(*example)[0]["id"][:8]
    why = box.text("why", key).partition("\n\nHistory")[0].rpartition("\n")[0].partition("\n\n")[2]
    block = f"```console\n$ byheart {' '.join(example)}\n{box.text(*example)}$ byheart why {key}\n{why}\n```"
    readme = ROOT / "README.md"
    readme.write_text(re.sub(r"```console\n.*?```", lambda _: block, readme.read_text(), count=1, flags=re.S))
    address = open_web(box)
    shoot(browser, address, "overview", ROOT / "docs/screenshot.png")
    for folder in sys.argv[1:]:
        furnish(box)
        for name in [*PAGES, "receipt"]:
            for width, theme in ((1180, "light"), (1180, "dark"), (390, "light")):
                shoot(browser, address, name, Path(folder, f"{width}-{theme}-{name}.png"), width, theme)
