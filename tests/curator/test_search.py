import asyncio
import json
import shlex
from datetime import UTC, datetime, timedelta

import mcp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curator.index.onnx_embedder import MINILM, OnnxEmbedder
from curator.language.matching import coverage, is_exact, words_of
from tests.support.loopback import Loopback
from tests.support.sandbox import SCRIPTS, Sandbox

MEMORIES = (
    "Use pnpm here, never npm.",
    "The staging database listens on port 6432.",
    "Retry a failed upload 2 times before giving up.",
    "Money is stored as integer cents.",
    "Node is pinned to 20.11.1 until the build image is updated.",
    "Commit 9f3c2ab1 broke the nightly export.",
    "The loader is in src/config/load_env.py.",
    "Never deploy on a Friday. " + "The people who could roll it back have gone home by then. " * 8,
)
SAID = "We dedupe Stripe webhooks by their event id, in the processed_events table."


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    box = Sandbox(tmp_path_factory.mktemp("filled"))
    for text in MEMORIES:
        box.json("save", text)
    box.talk().assistant(SAID).assistant("Step 2 of 3 is done, and 1 is left.")
    box.talk().assistant("The staging certificate was renewed by hand.")
    box.curate()
    yield box
    box.close()


def found(box, *args):
    return [hit["text"] for hit in box.json("search", *args)]


@pytest.mark.parametrize(
    ("query", "text", "held"),
    [
        ("hunter2", "retry 2 times", False),
        ("hunter2", "the hunter has 2 dogs", False),
        ("hunter2", "password=Hunter2", True),
        ("getUserById", "get the user", False),
        ("getUserById", "get_user_by_id(7)", True),
        ("v1.2.3", "step 3 of 2, or 1", False),
        ("v1.2.3", "release 1.2.3", True),
        ("1.2.3", "release 1.2.30", False),
        ("a1b2c3", "plan b, step 2", False),
        ("src/auth/token.py", "src/cart/total.py", False),
        ("src/auth/token.py:12", "see token.py", True),
        ("--dry-run", "run the tests", False),
        ("rate-limit", "limit the rate", True),
        ("e-mail", "send an email", True),
    ],
)
def test_a_text_holds_an_identifier_only_whole(query, text, held):
    assert coverage(words_of(query), text) == held


@given(st.text())
def test_any_query_can_be_matched(query):
    assert 0 <= coverage(words_of(query), "a b 1.2") <= 1
    assert not is_exact(query, "")


@pytest.mark.parametrize("mode", ["hybrid", "text", "vector"])
@pytest.mark.parametrize("query", ["hunter2", "20.3.1", "4be71d09", "src/cart/total.py", "kubernetes ingress", "pizza"])
def test_nothing_is_found_where_nothing_bears_on_the_query(filled, query, mode):
    assert found(filled, query, "--in", "all", "--mode", mode) == []


@pytest.mark.parametrize(
    ("query", "memory"), [("which package manager", 0), ("how do we represent prices", 3), ("pnpm staging", 0)]
)
def test_a_paraphrase_or_one_of_two_words_is_still_found(filled, query, memory):
    assert MEMORIES[memory] in found(filled, query)


@pytest.mark.parametrize("query", ["stripe dedupe", "--stripe 'dedupe'", "staging certificate"])
def test_the_command_that_points_to_the_archive_finds_it(filled, query):
    pointer = filled.text("search", "--since", "7d", "--", query).splitlines()[-1]
    _, *command = shlex.split(pointer.removeprefix("The archive has a match: "))
    assert query.split()[-1].strip("'") in filled.text(*command)


def test_json_stays_one_array_and_the_pointer_goes_beside_it(filled):
    done = filled.invoke("search", "--batch", "--json", stdin="stripe dedupe\npizza\nstaging database\n")
    assert [len(json.loads(row)) for row in done.stdout.splitlines()] == [0, 0, 1]
    assert done.stderr == "The archive has a match: byheart search --in archive 'stripe dedupe'\n"
    assert "archive" not in filled.text("search", "pizza")


def test_an_agent_is_pointed_to_the_archive_and_told_what_was_cut(filled):
    async def session():
        command = str(SCRIPTS / "byheart")
        server = mcp.StdioServerParameters(command=command, args=["mcp"], env=filled.env, cwd=filled.cwd)
        async with mcp.Client(server) as client:

            async def search(query, **options):
                return (await client.call_tool("search", {"query": query, **options})).content[0].text

            assert await search("pizza") == "Nothing found."
            assert (await search("stripe dedupe")).endswith("search with archive=true.")
            assert SAID in await search("stripe dedupe", archive=True)
            assert "cut short" in await search("friday")
            assert "cut short" not in await search("pnpm")

    asyncio.run(session())


@pytest.mark.parametrize("within", ["memories", "archive", "all"])
def test_an_exact_match_comes_before_many_closer_ones(box, within):
    exact = "Among the many other things that went on in the long afternoon, a worker logged pool timeout and left."
    others = [f"Timeout of pool {n}: the pool had a timeout." for n in range(120)]
    talk = box.talk()
    for text in (*others, exact):
        talk.assistant(text)
    box.curate()
    (path := box.root / "export.json").write_text(json.dumps({"results": [{"memory": text} for text in others[:60]]}))
    box.json("import", path)
    if within == "memories":
        box.json("save", exact)
    assert found(box, "pool timeout", "--in", within, "--limit", 1) == [exact]


def test_what_was_said_on_a_named_day_is_found_among_better_matches(box):
    talk = box.talk(start=datetime.now(UTC) - timedelta(days=60))
    for n in range(120):
        talk.assistant(f"The cache was flushed, and the cache {n} refilled.")
    then = datetime.now(UTC) - timedelta(days=20)
    box.talk(start=then).assistant(said := "After a long look at all the graphs we doubled the size of that cache.")
    box.curate()
    box.configure('[embeddings]\nprovider = "none"')
    assert found(box, f"what about the cache on {then:%Y-%m-%d}", "--in", "archive")[0] == said


def test_a_question_about_a_time_needs_no_topic(box):
    box.talk(start=datetime.now(UTC) - timedelta(hours=30)).assistant(SAID)
    box.curate()
    assert found(box, "what did we do yesterday", "--in", "archive") == [SAID]


class HighCosines(Loopback):
    """MiniLM's vectors with a large part in common, as E5's and Gemini's have."""

    def __init__(self, folder):
        self.model = OnnxEmbedder(MINILM, folder / "failed")
        super().__init__()

    def handle(self, method, path, headers, body):
        return 200, {"embeddings": [np.append(row, 2.0).tolist() for row in self.model.embed(body["input"])]}, {}


def test_a_model_whose_cosines_start_high_also_finds_nothing(box):
    with HighCosines(box.root) as server:
        box.configure(f'[embeddings]\nprovider = "ollama"\nurl = "{server.url}"')
        for text in MEMORIES[:4]:
            box.json("save", text)
        assert found(box, "kubernetes ingress") == []
        assert found(box, "how do we represent prices") == [MEMORIES[3]]


def test_with_no_model_one_word_of_a_long_question_is_not_enough(box):
    box.configure('[embeddings]\nprovider = "none"')
    box.json("save", MEMORIES[1])
    assert found(box, "which port city ships our bananas to Norway") == []
    assert found(box, "which port does staging use") == [MEMORIES[1]]


@pytest.mark.parametrize("query", ["9f3c2ab", "9f3c2ab*", "9F3C2AB1", "9f3c2ab1d4e5f60718293a4b5c6d7e8f90a1b2c3"])
def test_a_hash_is_found_by_its_start_and_in_full(box, query):
    box.configure('[embeddings]\nprovider = "none"')
    for text in (MEMORIES[5], "Commit 9f3d0001 is fine."):
        box.json("save", text)
    assert found(box, query) == [MEMORIES[5]]
