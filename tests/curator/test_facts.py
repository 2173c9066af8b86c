import time
from datetime import UTC, datetime, timedelta

import pytest

from byheart.opening import assemble
from curator.config import Config
from curator.errors import BadUsage
from curator.home import Home
from curator.lifecycle import correcting, facts
from curator.lifecycle.revising import revise
from curator.model import Action


def add(box, value, since):
    return box.json("fact", "add", "staging", "listens on", value, "--since", since)["id"]


def holding(box):
    """By each door."""
    listed = [fact["object"] for fact in box.json("fact", "list")]
    given = [memory["fact"]["object"] for memory in box.json("context")["memories"]]
    assert listed == given == [hit["fact"]["object"] for hit in box.json("search", "staging", "--mode", "text")]
    return listed


def line(box):
    return [(f["object"], f["valid_from"][:4], (f["valid_to"] or "")[:4]) for f in box.json("fact", "list", "--all")]


def test_a_fact_that_is_dated_ahead_waits_and_the_one_before_it_holds(box):
    box.env["BYHEART_NO_SERVER"] = "1"
    add(box, "1111", "2025-01-01")
    future = add(box, "2222", "2099-01-01")
    assert holding(box) == ["1111"]
    assert "1111" in box.text("export", "--format", "markdown")
    box.json("forget", future)
    box.json("forget", add(box, "9999", "2098-01-01"), "--erase", "--yes")
    assert (holding(box), line(box)) == (["1111"], [("1111", "2025", "")])
    soon = datetime.now(UTC) + timedelta(seconds=1)
    add(box, "3333", soon.isoformat())
    time.sleep(max(0, (soon - datetime.now(UTC)).total_seconds()))
    assert holding(box) == ["3333"]


@pytest.mark.parametrize(
    ("text", "triple"),
    [
        ("staging listens on 7000", ["staging", "listens on", "7000"]),
        ("preview listens on 6432", ["preview", "listens on", "6432"]),
        ("staging answers at 6432", ["staging", "answers at", "6432"]),
        ("staging no longer listens on 6432", ["staging", "listens on", "staging no longer listens on 6432"]),
        ("Moved from 6432 to 7000.", ["staging", "listens on", "Moved from 6432 to 7000."]),
    ],
)
def test_rewording_a_fact_changes_its_triple(box, text, triple):
    box.json("edit", add(box, "6432", "2025-01-01"), text)
    assert [[f["subject"], f["predicate"], f["object"]] for f in box.json("fact", "list")] == [triple]


def test_no_undo_and_no_move_leaves_two_values_holding(box):
    first, _, _ = (add(box, value, f"{year}-01-01") for value, year in (("a", 2021), ("b", 2022), ("c", 2023)))
    box.json("undo", box.json("log")[1]["run"])
    assert line(box) == [("a", "2021", "2023"), ("c", "2023", "")]
    box.json("edit", first, "--global")
    box.json("forget", box.json("fact", "list")[0]["id"])
    add(box, "d", "2024-01-01")
    box.json("undo", box.json("log")[1]["run"])
    assert line(box) == [("a", "2021", "2023"), ("c", "2023", "2024"), ("d", "2024", "")]


def test_a_closed_fact_is_restored_once_its_wrong_successor_is_forgotten(box):
    right, wrong = add(box, "a", "2021-01-01"), add(box, "b", "2022-01-01")
    store = assemble(Home(box.home), Config()).store
    with pytest.raises(BadUsage, match="follows it"):
        correcting.restore(store, [right])
    correcting.forget(store, [wrong])
    correcting.restore(store, [right])
    assert line(box) == [("a", "2021", "")]


def test_the_line_stays_whole_when_a_fact_is_redated_ended_or_restored(box):
    first, second, third = (add(box, value, f"{year}-01-01") for value, year in (("a", 2021), ("b", 2022), ("c", 2023)))
    store = assemble(Home(box.home), Config()).store
    revise(store, [third], Action.EDITED, facts.corrected(None, datetime(2020, 1, 1, tzinfo=UTC)))
    assert line(box) == [("c", "2020", "2021"), ("a", "2021", "2022"), ("b", "2022", "")]
    revise(store, [second], Action.EDITED, facts.corrected(("web", "listens on", "b"), None))
    assert line(box) == [("c", "2020", "2021"), ("a", "2021", ""), ("b", "2022", "")]
    correcting.forget(store, [third])
    facts.end(store, second)
    assert [fact["id"] for fact in box.json("fact", "list")] == [first]
    correcting.restore(store, [third, second])
    assert line(box) == [("c", "2020", "2021"), ("a", "2021", ""), ("b", "2022", "")]
