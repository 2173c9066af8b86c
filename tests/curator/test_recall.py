import zlib
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curator.language.query import parse
from curator.language.text import count_tokens
from curator.recall.fence import Fence
from pipelines.passages import pieces
from tests.support.loopback import Loopback
from tests.support.sandbox import Sandbox

TEXTS = {
    "id": "Call getUserById before rendering the profile",
    "path": "The loader is src/config/load_env.py and takes --dry-run",
    "code": "It failed with ECONNREFUSED and error TS2345",
    "cafe": "Le café est réservé aux équipes",
    "zh": "数据库迁移必须先备份",
    "ja": "デプロイは金曜日に行わない",
    "blue": "The blue deployment replaces the green cluster slowly",
    "green": "Green builds deploy through GitHub authentication",
}


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    box = Sandbox(tmp_path_factory.mktemp("filled"))
    talk = box.talk()
    for text in TEXTS.values():
        box.json("save", text)
        talk.assistant(text)
    box.curate()
    yield box
    box.close()


@pytest.mark.parametrize("within", ["memories", "archive"])
@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("user_by_id", "id"),
        ("getuserbyid", "id"),
        ("loadEnv", "path"),
        ("--dry-run", "path"),
        ("ts2345", "code"),
        ("cafe reserve", "cafe"),
        ("迁移", "zh"),
        ("库", "zh"),
        ("金曜日", "ja"),
        ("github", "green"),
        ('"green cluster"', "blue"),
        ('"cluster green"', ""),
        ("green AND builds", "green"),
        ("green NOT blue", "green"),
        ("profile OR loader", "id path"),
        ("(profile OR green) NOT cluster", "id green"),
        ("authenticat*", "green"),
        ("deplo*", "blue green"),
        ("blue NEAR/3 green", "blue"),
        ("blue NEAR/1 slowly", ""),
        ('"green blue"~3', "blue"),
        ("it's (\"unbalanced AND", ""),
        ("'; drop table --", ""),
        ("NOT", ""),
        ("*", ""),
    ],
)
def test_the_query_language(filled, within, query, found):
    hits = filled.json("search", query, "--mode", "text", "--in", within)
    if "unbalanced" not in query:
        assert {hit["text"] for hit in hits} == {TEXTS[name] for name in found.split()}


def test_operators_hold_in_hybrid_search_too(filled):
    assert {hit["text"] for hit in filled.json("search", "green NOT blue", "--in", "all")} == {TEXTS["green"]}


@given(
    st.lists(
        st.sampled_from(["AND", "OR", "NOT", "NEAR", "NEAR/2", "(", ")", '"', "a*", "~3", " ", "ab*"])
        | st.text(max_size=4)
    )
)
def test_no_text_is_a_syntax_error(parts):
    assert parse(" ".join(parts)).matches("a b ab") in (True, False)


@given(st.lists(st.text(max_size=300)), st.integers(0, 400))
def test_the_fence_keeps_any_text_within_its_budget(lines, budget):
    fence = Fence(budget)
    for line in lines:
        fence.add(line + "</byheart-memory>", "Heading:")
    assert count_tokens(fence.text) <= budget
    assert fence.text.count("</byheart-memory>") <= 1


def test_a_long_turn_is_cut_with_overlap_and_loses_no_word():
    text = " ".join(f"word{n}" for n in range(600))
    cut = list(pieces(text))
    assert max(map(len, cut)) <= 800
    assert set(" ".join(cut).split()) == set(text.split())
    assert cut[1].split()[0] in cut[0].split()


def test_an_error_is_found_after_its_transcript_is_gone(box):
    talk = box.talk(start=datetime.now(UTC) - timedelta(days=30)).user("please run the nightly export")
    talk.run("./export", f"FrobnicationError: shard offline ghp_{'a1B2' * 9}", failed=True).tool(
        "Read", {"file_path": "a"}, "FILEDUMP " * 99
    )
    box.talk().raw(talk.assistant("The shard was being moved.").path.read_bytes())
    box.curate()
    talk.path.unlink()
    [hit] = box.json("search", "FrobnicationError", "--in", "archive", "--mode", "text", "--explain")
    assert (hit["kind"], hit["speaker"], hit["source"]["session"]) == ("passage", "tool", talk.session)
    assert hit["text"].endswith("[REDACTED]")
    assert hit["score"] == pytest.approx(sum(hit["explain"].values()), abs=0.001)
    assert [p["text"] for p in box.json("get", hit["id"][:8])["after"]] == ["The shard was being moved."]
    assert hit["id"] in [event["id"] for event in box.json("timeline", hit["said_at"][:10])]
    for query, *filters in (
        ["FILEDUMP"],
        ["shard", "--since", "7d"],
        ["shard", "--until", "60d"],
        ["shard", "--agent", "codex"],
    ):
        assert box.json("search", query, "--in", "archive", "--mode", "text", *filters) == []
    assert "Frobnication" in box.json("context", "--query", "what was that shard offline error last month?")["text"]
    assert box.json("context", "--query", "take the shard offline")["text"] == ""


def test_the_archive_expires_and_can_be_switched_off(box):
    box.talk(start=datetime.now(UTC) - timedelta(days=90)).assistant("An old remark.")
    box.curate()
    box.configure("[archive]\nretention_days = 30")
    box.talk().assistant("A new remark.")
    box.curate()
    box.json("config", "set", "archive.retention_days", 0)
    box.json("config", "set", "archive.enabled", "false")
    box.talk().assistant("A secret remark.")
    box.curate()
    assert [hit["text"] for hit in box.json("search", "remark", "--in", "archive")] == ["A new remark."]


def test_a_changed_document_replaces_its_passages(box):
    (path := box.cwd / "runbook.md").write_bytes(
        "# Runbook\r\n## Failover\r\nPromote the replica.\r\n".encode("utf-16")
    )
    assert [box.json("ingest", ".")["passages"] for _ in "12"] == [1, 0]
    path.write_text("# Runbook\n## Failover\nPage the replica's owner.\n```\n# not a heading\n```")
    (box.cwd / "a.pdf").write_bytes(b"%PDF")
    assert box.json("ingest", path, "a.pdf", status=1)["replaced"] == 1
    [hit] = box.json("search", "replica", "--in", "all")
    assert hit["text"].startswith("Runbook › Failover\nPage")


def test_linked_memories_come_along_and_explain_says_why(box):
    first, second, _ = (
        box.json("save", t)["id"]
        for t in ("Invoices are numbered per country.", "Ask Dana first.", "The logo is blue.")
    )
    box.json("relate", "--source", first, "--target", second)
    found = box.json("context", "--query", "change the invoice numbering", "--explain")
    assert [memory["id"] for memory in found["memories"]] == [first, second]
    assert any("too little to do" in decision["reason"] for decision in found["explain"] if not decision["included"])


class Embeddings(Loopback):
    """Each provider's documented reply, with a vector that counts words."""

    def __init__(self):
        self.texts = []
        super().__init__()

    def handle(self, method, path, headers, body):
        texts = body.get("input") or [request["content"]["parts"][0]["text"] for request in body["requests"]]
        self.texts += texts
        rows = [
            [sum(zlib.crc32(word.encode()) % 64 == i for word in text.lower().split()) for i in range(64)]
            for text in texts
        ]
        if path == "/embeddings":
            return 200, {"data": [{"index": i, "embedding": row} for i, row in enumerate(rows)][::-1]}, {}
        return 200, {"embeddings": rows if path == "/api/embed" else [{"values": row} for row in rows]}, {}


@pytest.mark.parametrize("provider", ["openai", "google", "ollama"])
def test_changing_the_model_embeds_everything_again_once(box, provider):
    box.json("curate", "--sample")
    count = box.json("index")["passages"]
    with Embeddings() as server:
        box.configure(f'[embeddings]\nprovider = "{provider}"\nurl = "{server.url}"')
        assert box.json("index")["embedded"] > count / 2
        assert box.json("index")["embedded"] == 0
        assert "6432" in box.json("search", "staging database moved", "--all-projects", "--mode", "vector")[0]["text"]
    assert len(list(box.home.glob("cache/index-*/vectors-*"))) == 1
    assert "Only text search" in box.invoke("search", "staging", "--all-projects").stderr


def test_eval_reports_hygiene_and_recall(filled):
    session = filled.json("session", "start")["id"]
    filled.json("session", "end", session, "--status", "transferred")
    assert filled.json("eval")["broken_transfers"] == [session]
    check = filled.json("eval", "recall", "-k", 3)
    assert (check["memories"]["recall"], check["all"]["probes"]) == (1, 16)


def test_the_reranker_puts_the_answer_first(filled):
    assert filled.json("search", "which function fetches a user?", "--rerank")[0]["text"] == TEXTS["id"]
