import json

import zstandard

RULE = "Never commit directly to main."
OTHER = "Remember that invoices are numbered per country."


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def event(kind, **payload):
    return {"timestamp": "2026-01-01T10:00:00Z", "type": kind, "payload": payload}


def test_an_older_compressed_codex_rollout(box):
    def shell(call, command, status, output):
        return (
            event(
                "response_item",
                type="function_call",
                name="shell",
                call_id=call,
                arguments=json.dumps({"command": ["bash", "-lc", command]}),
            ),
            event(
                "response_item",
                type="function_call_output",
                call_id=call,
                output=json.dumps({"output": output, "metadata": {"exit_code": status}}),
            ),
        )

    text = lines(
        event("session_meta", id="abc", cwd=str(box.cwd)),
        event("response_item", type="message", role="user", content=[{"text": OTHER}]),
        event(
            "event_msg",
            type="user_message",
            message=f"# Context from my IDE\n{OTHER}\n## My request for Codex:\n{RULE}",
        ),
        *shell("1", "make all", 2, "error: CC is not set"),
        *shell("2", "CC=clang make all", 0, "ok"),
    )
    (folder := box.root / ".codex/sessions/2026/01/01").mkdir(parents=True)
    (folder / "rollout-1.jsonl.zst").write_bytes(zstandard.compress(text.encode()))
    assert {memory["source"]["session"] for memory in box.curate()["memories"]} == {"abc"}
    assert box.texts() == [RULE, "When `make all` fails with “error: CC is not set”, it works as `CC=clang make all`."]
    assert box.curate()["files"] == 0


def gemini_folder(box):
    (folder := box.root / ".gemini/tmp/app/chats").mkdir(parents=True)
    (folder.parent / ".project_root").write_text(str(box.cwd))
    return folder


def message(key, text):
    return {"id": key, "type": "user", "timestamp": "2026-01-01T10:00:00Z", "content": [{"text": text}]}


def test_in_gemini_the_last_copy_wins_and_a_rewind_takes_back(box):
    path = gemini_folder(box) / "session-1.jsonl"
    said = [
        message("1", "Never use tabs anywhere."),
        message("1", f"<hook_context>{OTHER}</hook_context>{RULE}"),
        message("2", OTHER),
    ]
    path.write_text(lines({"sessionId": "g1", "projectHash": "x"}, *said, {"$set": {}}, {"$rewindTo": "2"}))
    box.curate()
    assert box.texts() == [RULE]
    path.write_text(path.read_text() + lines(message("3", OTHER)))
    assert box.curate()["memories"][0]["source"] == {"agent": "gemini", "session": "g1"}


def test_an_older_gemini_document_is_read_again_only_where_it_grew(box):
    path = gemini_folder(box) / "session-1.json"
    for messages in ([message("1", RULE)], [message("1", RULE), message("2", OTHER)]):
        path.write_text(
            json.dumps(
                {"sessionId": "g1", "projectHash": "x", "lastUpdated": len(messages), "messages": messages}, indent=2
            )
        )
        report = box.json("curate", "--file", path)
        assert (report["added"], report["noop"], report["memories"][0]["project"]) == (1, 0, "app")
