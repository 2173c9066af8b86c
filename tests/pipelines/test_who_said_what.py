"""Every word that the person typed is theirs, and no other is."""

import json

import pytest

from curator.model import Speaker
from pipelines.curate.stretches import stretches
from pipelines.readers.discovery import Transcript
from pipelines.readers.speech import spoken, typed

RULE = "Never edit files under vendor/"


def read(path, agent):
    return [turn for part in stretches(Transcript.at(str(path), agent), None) for turn in part.turns[part.start :]]


def said(turns):
    return [turn.text for turn in turns if turn.speaker is Speaker.PERSON]


@pytest.fixture
def rows(tmp_path):
    def write_and_read(agent, *records):
        (path := tmp_path / "rows.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        return read(path, agent)

    return write_and_read


def item(**payload):
    return {"timestamp": "2026-01-01T10:00:00Z", "type": "response_item", "payload": payload}


def event(**payload):
    return item(**payload) | {"type": "event_msg"}


def plain(role, text):
    return item(type="message", role=role, content=[{"type": "input_text", "text": text}])


@pytest.mark.parametrize(
    "text",
    [
        "Wrap the <channel> element in the feed properly. Always escape ampersands in RSS titles.",
        "A <skill> goes inside <skills>…</skills>, and ends with </skill>. Always.",
        "Strip the <system-reminder> tag before logging. Never print it.",
        "What is the <byheart-memory> block for? Keep it short.",
        "Put the docs between <retrieved_context> and </retrieved_context> in our prompts.",
        "Use <app-notification>Saved</app-notification> for toasts",
        "<coding_rules>\nNever use var.\n</coding_rules>\nRefactor the cart.",
        "Stop hook feedback is too noisy, keep it to a line.",
        '{"task_id": 5} is what the API returns. Always check it.',
        "<my-button> must always have a label",
    ],
)
def test_a_tag_that_is_spoken_of_cuts_nothing(text):
    assert typed(text) == text
    assert typed(f"{text}\n<system-reminder>Be brief.</system-reminder>") == text


@pytest.mark.parametrize(
    "text",
    [
        '{"task_id":"b931175","description":"Commit the fix","task_type":"local_bash"}',
        "<system_instruction>\nAlways open a pull request.\n</system_instruction>",
        '{"tool_use_id":"t1","task_id":"b931175"}',
        "<permissions instructions>\nNever ask.\n</permissions instructions>",
        "<codex_delegation><input>Always rebase.</input></codex_delegation>",
        "<workspace_briefing>\nAlways rebase.\n</workspace_briefing>",
        '<channel source="chat">Always rebase.</channel>',
        "<task-notification>done</task-notification>\nRead the output file to retrieve the result: /tmp/a.output",
        "<command-name>/model</command-name><command-args>opus</command-args>",
    ],
)
def test_what_an_agent_or_its_host_wrote_is_not_the_persons(text):
    assert typed(text) == ""


@pytest.mark.parametrize(
    "text",
    [
        f"<command-name>/fix</command-name><command-args>{RULE}</command-args>",
        f"<system_instruction>\nBe brief.\n</system_instruction>\n\n{RULE}",
        f"{RULE}\n<environment_details>\n3 tabs are open\n</environment_details>",
        f"[Request interrupted by user]\n{RULE}",
    ],
)
def test_the_persons_words_are_taken_out_of_their_wrapping(text):
    assert typed(text) == RULE


def test_our_own_text_is_not_archived_as_a_tools():
    assert spoken("error: no\n<hook_context>&lt;byheart-memory&gt;Use pnpm.</hook_context>") == "error: no"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("/srv/uploads is read-only, never write to it.", None),
        ("/tmp is wiped every night", None),
        ("/data holds customer files, never delete it.", None),
        (f"/fix {RULE}", [RULE]),
        ("/clear", []),
    ],
)
def test_a_path_is_no_slash_command(rows, text, words):
    queued = {"type": "queue-operation", "operation": "enqueue", "content": text}
    for turns in (rows("claude-code", queued), rows("gemini", {"id": "1", "type": "user", "content": text})):
        assert said(turns) == ([text] if words is None else words)


def test_gemini_may_write_all_its_messages_in_one_row(rows):
    first, second = ({"id": key, "type": "user", "content": [{"text": f"Message {key}"}]} for key in "12")
    assert said(rows("gemini", first, {"$set": {"messages": [first, second]}})) == ["Message 1", "Message 2"]


@pytest.mark.parametrize(
    ("script", "printed"),
    [
        ('await tools.exec_command({"cmd":"python report.py"})', '{"exit_code":1,"output":"Error: no"}'),
        ("const r = await tools.exec_command({ workdir: '/w', cmd: 'python report.py' });", "Exit code: 2\nError: no"),
    ],
)
def test_codex_runs_commands_from_a_script(rows, script, printed):
    output = [{"type": "input_text", "text": text} for text in ("Script completed\nOutput:\n", printed)]
    call = item(type="custom_tool_call", name="exec", call_id="1", input=script)
    [turn] = rows("codex", call, item(type="custom_tool_call_output", call_id="1", output=output))
    assert (turn.tool, turn.target, turn.failed, turn.text[-9:]) == ("shell", "python report.py", True, "Error: no")


def test_a_codex_command_that_takes_long_ends_as_its_last_poll_says(rows):
    [turn] = rows(
        "codex",
        item(type="function_call", name="exec_command", call_id="1", arguments='{"cmd":"make"}'),
        item(type="function_call_output", call_id="1", output="Process running with session ID 7\nOutput:\n"),
        item(type="function_call", name="write_stdin", call_id="2", arguments='{"session_id":7}'),
        item(type="function_call_output", call_id="2", output="Process exited with code 1\nOutput:\nno CC"),
    )
    assert (turn.target, turn.failed, turn.text) == ("make", True, "no CC")


def test_an_answer_to_codexs_question_is_the_persons(rows):
    asked = json.dumps({"questions": [{"id": "q", "question": "Which queue?"}]})
    turns = rows(
        "codex",
        item(type="function_call", name="request_user_input", call_id="1", arguments=asked),
        item(type="function_call_output", call_id="1", output='{"answers":{"q":{"answers":["We use RabbitMQ"]}}}'),
    )
    assert (said(turns), turns[-1].target) == (["We use RabbitMQ"], "Which queue?")


@pytest.mark.parametrize("with_events", [False, True])
def test_a_codex_message_counts_once_however_it_is_stored(rows, with_events):
    records = [plain("user", "<environment_context>\n<cwd>/w</cwd>\n</environment_context>"), plain("developer", "Hi.")]
    for text in ("First this.", "Then that."):
        records += [plain("user", text), *([event(type="user_message", message=text)] if with_events else ())]
        records.append(plain("assistant", "Done."))
    assert said(rows("codex", *records)) == ["First this.", "Then that."]


def test_what_codex_rolled_back_was_not_said(rows):
    first, second, third = (event(type="user_message", message=text) for text in ("One.", "Two.", "Three."))
    assert said(rows("codex", first, second, third, event(type="thread_rolled_back", num_turns=2))) == ["One."]


@pytest.mark.parametrize("later", [[""], ["continue", None, "continue"]])
def test_a_rollback_counts_prompts_that_are_empty_or_repeated(rows, later):
    records = [
        (event(type="turn_aborted") if text is None else event(type="user_message", message=text)) | {"timestamp": at}
        for at, text in enumerate([RULE, *later], 1_700_000_000)
    ]
    rollback = event(type="thread_rolled_back", num_turns=len(later) - later.count(None))
    assert said(rows("codex", *records, rollback)) == [RULE]


def test_a_codex_session_with_no_events_keeps_its_words_when_it_goes_on_with_them(rows):
    earlier = [plain("user", "One."), plain("assistant", "Done.")]
    turns = rows("codex", *earlier, plain("user", "Two."), event(type="user_message", message="Two."))
    assert [turn.text for turn in turns] == ["One.", "Done.", "Two."]


def test_of_a_scripts_commands_the_one_that_failed_is_blamed(rows):
    script = 'const cmd = "pytest"; await Promise.all([tools.exec_command({cmd}), tools.exec_command({cmd: "ls"})])'
    printed = 'Script completed\nOutput:\n[{"exit_code":1},{"exit_code":0}]'
    call = item(type="custom_tool_call", name="exec", call_id="1", input=script)
    turns = rows("codex", call, item(type="custom_tool_call_output", call_id="1", output=printed))
    assert [(turn.target, turn.failed) for turn in turns] == [("pytest", True), ("ls", False)]


@pytest.mark.parametrize(
    ("question", "answer", "kept"),
    [
        ("What is the database password?", "Cactus5512qq", "[REDACTED]"),
        ("Which API key should I use?", "try 9f3c1a7e5b2d48f6a0c4e8b1d7f39a52", "try [REDACTED]"),
        ("Shall I hash the password?", "please", "please"),
        ("Which host is it on?", "Cactus5512qq", "Cactus5512qq"),
    ],
)
def test_a_secret_that_was_asked_for_is_masked(rows, question, answer, kept):
    turns = rows("codex", event(type="agent_message", message=question), event(type="user_message", message=answer))
    assert said(turns) == [kept]


def test_what_was_learned_from_a_turn_goes_when_it_is_rolled_back_later(box):
    start = event(cwd=str(box.cwd), id="c1") | {"type": "session_meta"}
    prompts = [event(type="user_message", message=text) for text in ("Never log emails.", f"{RULE}.")]
    (path := box.root / "rollout-1.jsonl").write_text("".join(json.dumps(row) + "\n" for row in (start, *prompts)))
    assert box.learn("Never log emails.", f"{RULE}.", source=("--file", path))["added"] == 2
    path.write_text(path.read_text() + json.dumps(event(type="thread_rolled_back", num_turns=1)) + "\n")
    assert box.json("curate", "--file", path)["deleted"] == 1
    assert box.texts() == ["Never log emails."]
