import shutil

import pytest

from curator.config import PrivacyConfig
from curator.lifecycle.privacy import asks_for_privacy


@pytest.mark.parametrize(
    "prompt",
    [
        "Off the record: my manager is leaving",
        "this is off the record",
        "quick off-the-record question: may I say no?",
        "[off the record] my manager is leaving",
        "let's go off-the-record for a minute",
        "please keep my salary off the record",
        "can we take this conversation off the record?",
        "fix the build (off the record)",
        "strictly off the record I dislike the plan",
        "this is an off the record chat",
        '"off the record" - I am interviewing elsewhere',
        "I want to tell you something off the record",
    ],
)
def test_a_request_counts(prompt):
    assert asks_for_privacy(PrivacyConfig(), prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "strip the deleted flag off the record before saving it",
        "read the owner id off the record and pass it on",
        "take it off the record before saving",
        "keep the timestamp off the record type",
        "turn off the recorder when the call ends",
        "switch off the record button while uploading",
        "add an off-the-record mode to the chat app",
        'the label should read "off the record"',
        "what does off the record mean here?",
    ],
)
def test_a_mention_does_not(prompt):
    assert not asks_for_privacy(PrivacyConfig(), prompt)


@pytest.mark.parametrize("way", ["phrase", "variable"])
def test_a_restored_backup_still_knows_the_session(box, tmp_path, way):
    box.json("save", "Invoices are numbered per country.")
    talk = box.talk().user("off the record, please" if way == "phrase" else "hello there")
    if way == "phrase":
        box.curate()
    else:
        box.hook("UserPromptSubmit", session_id=talk.session, prompt="hello there", env={"BYHEART_OTR": "1"})
    box.json("backup", tmp_path / "backup.zip")
    box.close()
    shutil.rmtree(box.home)
    box.json("restore", tmp_path / "backup.zip", "--yes")
    talk.user("Never commit directly to main.")
    box.learn("Never commit directly to main.")
    assert box.texts() == ["Invoices are numbered per country."]
