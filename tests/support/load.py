"""Many HTTP clients at once, with hooks beside them."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import requests

from tests.support.browser import open_web

CLIENTS = 50
FACT = "The staging database listens on port 6432."


@dataclass
class Result:
    requests: int
    written: int
    errors: int
    lost: int
    hooks: int
    hooks_answered: int
    slowest_hook_seconds: float


def run_load(box, rounds=2000, seconds=60):
    box.json("save", FACT)
    address = open_web(box)
    box.serve()
    end, written = time.monotonic() + seconds, []

    def client(number):
        statuses = []
        with requests.Session() as web:
            web.headers["Authorization"] = f"Bearer {address['token']}"
            for turn in range(rounds):
                if time.monotonic() < end:
                    text = f"Note {turn} of client {number}."
                    statuses.append(web.post(f"{address['url']}/memory/add", json={"text": text}).status_code)
                    written.append(text)
                    statuses += [
                        web.get(f"{address['url']}/memory/{path}").status_code for path in ("list", "search?q=client")
                    ]
        return statuses

    with ThreadPoolExecutor(CLIENTS) as pool:
        clients, hooks = [pool.submit(client, number) for number in range(CLIENTS)], []
        while not all(future.done() for future in clients):
            start = time.perf_counter()
            given = box.injected(
                "UserPromptSubmit", prompt="connect to the staging database", session_id=str(len(hooks))
            )
            hooks.append((time.perf_counter() - start, FACT in given))
            time.sleep(0.2)
    statuses = [status for future in clients for status in future.result()]
    errors, lost = sum(status != 200 for status in statuses), len(set(written) - set(box.texts()))
    return Result(
        len(statuses), len(written), errors, lost, len(hooks), sum(ok for _, ok in hooks), round(max(hooks)[0], 2)
    )
