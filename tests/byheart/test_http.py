"""The HTTP API. Each test has a project of its own in one store."""

import subprocess
from datetime import UTC, datetime, timedelta

import pytest
import requests

from curator.model import Status
from tests.support.browser import furnish, open_web, plant
from tests.support.load import run_load
from tests.support.sandbox import SCRIPTS

PORTS = [f"The dev server runs on port {port}." for port in (9090, 8080, 7070)]


def test_every_write_returns_the_run_that_undoes_it_and_nothing_else(api):
    [key] = api.add("runs", "The build takes a minute.")
    fact = {"subject": "ci", "predicate": "runs on", "object": "arm"}
    writes = [
        ("POST", "add", {"text": "Another.", "project": "runs"}),
        ("PATCH", key, {"text": "The build takes an hour.", "pinned": True, "rule": True, "move_to": ""}),
        ("DELETE", key, {}),
        ("POST", "change", {"ids": [key], "action": "pin"}),
        ("POST", "facts", {"fact": fact, "project": "runs"}),
        ("POST", "handoff", {"project": "runs", "sections": {"next": "Ship."}}),
    ]

    def seen():
        return api("GET", "list", project="runs"), api("GET", "handoff", project="runs")

    for n, (method, path, fields) in enumerate(writes):
        before, run = seen(), api(method, path, **fields)["run"]
        [between] = api.add("elsewhere", f"Captured meanwhile, {n}.")
        assert seen() != before
        assert api("POST", "undo", run=run)["undone_by"]
        assert (seen(), api("GET", between)["status"]) == (before, "active")
    assert api("PATCH", key, text="The build takes a minute.")["run"] is None


def test_a_run_is_undone_once_and_an_undo_can_be_undone(api):
    [key] = api.add("twice", "Deploys go out on Tuesdays.")
    run = api("DELETE", key)["run"]
    undo = api("POST", "undo", run=run)["undone_by"]
    again = api("DELETE", key)["run"]
    assert api("POST", "undo", run=run)["undone_by"] is None
    assert api.texts("twice") == []
    api("POST", "undo", run=again)
    api("POST", "undo", run=undo)
    undone = {one["line"]["run"]: one["line"]["undone"] for one in api("GET", "log", project="twice")["items"]}
    assert (undone[run], undone[undo], undone[again]) == (False, True, True)


@pytest.mark.parametrize(("kept", "against"), [(a, b) for a in range(3) for b in range(3) if a != b])
def test_an_answer_settles_the_pair_that_it_names(site, api, kept, against):
    ids = plant(site[0], project := f"ports-{kept}{against}", *PORTS, at_odds=True)
    run = api("POST", f"{ids[kept]}/review", accept=True, kind="conflict", others=[ids[against]])["run"]
    assert api.texts(project, status="superseded") == [PORTS[against]]
    api("POST", f"{ids[kept]}/review", 409, accept=True, kind="conflict", others=[ids[against]])
    api("POST", "undo", run=run)
    assert api("GET", "review", project=project)["total"] == 3
    site[0].json("review", "reject", ids[kept], "--against", ids[against][:8])
    pairs = [{item["id"], item["others"][0]["id"]} for item in api("GET", "review", project=project)["items"]]
    assert (len(pairs), {ids[kept], ids[against]} in pairs) == (2, False)


def test_an_offer_that_was_turned_down_is_back_after_an_undo(api):
    [key] = api.add("offer", "Never run npm publish.")
    answer = {"id": key, "accept": False, "kind": "rule", "others": []}
    api("POST", "review", 409, answers=[answer], was={key: "Never run terraform apply."})
    run = api("POST", "review", answers=[answer], was={key: "Never run npm publish."})["run"]
    assert api("GET", "review", project="offer")["total"] == 0
    api("POST", "undo", run=run)
    assert [api("GET", "review", project="offer", kind=kind)["total"] for kind in ("rule", "stale")] == [1, 0]


def test_an_undo_says_what_a_later_change_kept_from_it(api):
    [key] = api.add("later", "One.")
    run = api("PATCH", key, text="Two.")["run"]
    api("PATCH", key, text="Three.")
    assert (api("POST", "undo", run=run)["changed_since"], api.texts("later")) == (1, ["Three."])


def test_the_address_outlasts_a_server(box):
    box.json("save", "A memory.")
    first = open_web(box)
    box.json("server", "stop")
    second = open_web(box)
    assert (second["url"], second["token"] == first["token"]) == (first["url"], False)


def test_adding_a_rule_again_keeps_it_and_only_an_edit_lifts_its_block(api):
    [key] = api.add("rules", "No force pushes.", rule=True, command="git push --force", enforcement="block")
    again = api("POST", "add", text="no force pushes", project="rules", rule=True, enforcement="remind")
    assert (again["id"], again["blocks"], again["run"]) == (key, True, None)
    assert [rule["id"] for rule in api("GET", "rules/fitting", project="rules", command="git push -f")["items"]] == [
        key
    ]
    api("POST", "add", 409, text="No force pushes.", project="rules", rule=True, command="git push --mirror")
    assert "needs a command" in api("PATCH", key, 400, command=" ")["error"]
    assert "needs a command" in api("POST", "add", 400, text="Ask.", rule=True, enforcement="ask")["error"]
    changed = api("PATCH", key, enforcement="ask")
    assert (changed["blocks"], changed["asks"], changed["command"]) == (False, True, "git push --force")
    assert api("PATCH", key, rule=False)["command"] == ""


def test_a_global_rule_is_not_added_again_for_a_project(api):
    made = api("POST", "add", text="Leave prod alone.", rule=True, command="ssh prod", enforcement="block")
    assert api.add("rules", "Leave prod alone.", rule=True) == [made["id"]]
    api("POST", "undo", run=made["run"])


def test_an_edit_is_taken_whole_or_refused_whole(api):
    [key] = api.add("edits", "Short.")
    for empty in ("", " \n", "\u200b", "<private>all of it</private>"):
        api("PATCH", key, 400, text=empty)
        api("PATCH", key, 400, text=empty, pinned=True, was="Short.")
    assert api("PATCH", key, text="", importance=0.3)["importance"] == 0.3
    assert "changed meanwhile" in api("PATCH", key, 409, text="Mine.", was="What I saw.")["error"]
    assert (api("GET", key)["text"], api("GET", key)["pinned"]) == ("Short.", False)
    long = "The wording goes on. " * 110
    assert api("PATCH", key, text=long)["detail"] == long.strip()


def test_a_forgotten_or_replaced_memory_comes_back_unless_another_says_it(site, api):
    old, new, gone = api.add("back", "Node 18 is used.", "Node 22 is used.", "Tabs, not spaces.")
    site[0].json("supersede", "--old", old, "--new", new)
    api("DELETE", gone)
    [twin] = api.add("back", "Tabs, not spaces.")
    assert twin[:8] in api("POST", "change", 409, ids=[old, gone], action="restore")["error"]
    assert api("GET", old)["status"] == "superseded"
    api("POST", "change", ids=[old], action="restore")
    site[0].json("evolve", "--project", "back")
    assert (len(api.texts("back")), api("GET", "review", project="back")["total"]) == (3, 0)


def test_namesakes_that_are_made_global_together_keep_a_uri_each(api):
    ids = api.add("one", "Squash before merging.") + api.add("other", "Squash before merging.")
    moved = api("POST", "change", ids=ids, action="move")
    assert (len({m["uri"] for m in moved["items"]}), {m["project"] for m in moved["items"]}) == (2, {None})
    api("POST", "undo", run=moved["run"])


def test_a_search_matches_a_word_half_typed_and_a_wider_status_never_finds_less(site, api):
    api.add("typing", "The staging database is on 6432.", "Exports are gzipped.", "Das Büro nutzt PostgreSQL.")
    plant(site[0], "typing", "Staging was on 5432.", status=Status.FORGOTTEN)

    def found(q, **filters):
        result = api("GET", "browse", project="typing", q=q, **filters)
        return ["|".join(item["text"]) for item in result["items"][: result["matches"]]], result["total"]

    assert found("datab stag")[0] == ["The |stag|ing |datab|ase is on 6432."]
    assert found("buro sql")[0] == ["Das |Büro| nutzt Postgre|SQL|."]
    assert found("port")[0] == []
    assert found("«gzipped»!")[0] == ["Exports are |gzipped|."]
    assert found("zzyzx quux") == ([], 0)
    assert len(found('staging NOT "5432"', status="all")[0]) == 1
    for q in ("s", "stagi", "where is the test database", '"staging database"', "(", "*", "\\"):
        assert found(q, status="all")[1] >= found(q)[1]
    assert found("where is the test database")[1] > 0


def test_the_overview_is_of_the_chosen_project_and_of_the_readers_days(site, api):
    box = site[0]
    api.add("app", "Run the linter before each commit.")
    plant(box, "app", "Recurring topics: linting.", derived=True)
    box.hook("SessionStart")
    box.hook("SubagentStart", agent_id="helper")
    own, other = (api("GET", "overview", project=name) for name in ("app", "sample-shop"))
    assert [memory["text"] for memory in own["recent"]] == ["Run the linter before each commit."]
    assert (own["given"]["sessions"], own["given"]["most_given"][0]["sessions"], own["connected"]) == (2, 2, [])
    assert (other["given"]["sessions"], sum(day["injected_tokens"] for day in other["days"])) == (0, 0)
    assert own["status"]["memories"]["active"] == 2
    for hours in (-12, 12):
        today = api("GET", "overview", project="app", utc_offset=60 * hours)["days"][-1]
        assert (today["day"], today["learned"]) == (str((datetime.now(UTC) + timedelta(hours=hours)).date()), 1)
    box.json("setup", "--apply")
    assert "claude-code" in api("GET", "overview")["connected"]


def test_the_preview_stands_on_a_branch_and_explains_every_line(site, api):
    box, folder = site[0], site[0].repo("preview")
    (folder / "CLAUDE.md").write_text("- Always write the changelog first.\n")
    box.json("save", "Always write the changelog first.", cwd=folder)
    plant(box, "preview", "The flags live in flags.py.", branch="feature")
    for branch in ("main", "feature"):
        api("POST", "handoff", project="preview", branch=branch, sections={"next": f"Work on {branch}."})
    assert api("GET", "branches", project="preview")["names"] == ["main", "feature"]
    main, feature = (api("GET", "context", project="preview", branch=b, explain=True) for b in ("main", "feature"))
    assert main["text"] == box.json("context", cwd=folder)["text"]
    assert sorted(one["reason"] for one in main["explain"]) == [
        "CLAUDE.md says it already",
        "it is about code that only the branch feature has",
    ]
    assert "flags.py" in feature["text"]
    assert feature["explain_notes"][0]["text"] == "next: Work on feature."
    for method in ("GET", "POST"):
        prompt = "lorem ipsum " * 7500 + "where do the flags live?"
        assert "text" in api(method, "context", project="preview", branch="feature", query=prompt)


def test_a_handoff_is_not_written_over_a_version_that_was_not_seen(api):
    api.add("notes", "A memory.")
    first = api("POST", "handoff", project="notes", branch="main", sections={"goal": "A", "next": "B"})["version"]
    assert api("POST", "handoff", project="notes", version=first, sections={"goal": "C"})["sections"] == {"goal": "C"}
    api("POST", "handoff", 409, project="notes", version=first, sections={"goal": "D"})
    api("POST", "handoff", 409, project="notes", branch="main", sections={"goal": "D"})
    [shown] = api("GET", "handoff/current", project="notes")["items"]
    assert (shown["current"]["sections"], len(shown["earlier"])) == ({"goal": "C"}, 1)


def test_a_write_tells_of_the_shared_file_that_it_changed(site, api):
    key = site[0].json("save", "Money is in cents.", cwd=site[0].repo("team"))["id"]
    path = api("POST", f"{key}/share")["path"]
    assert api("DELETE", key)["notices"] == [f"Deleted {path}. Commit that for your team."]


def test_only_a_bare_liveness_answer_needs_no_token(site):
    url, signed = site[1].url, {"Authorization": f"Bearer {site[1].token}"}
    assert requests.get(f"{url}/health").json() == {"status": "ok"}
    assert requests.get(f"{url}/health", headers=signed).json()["memory"]["drawer_count"] > 0
    for path in ("/memory/list", "/openapi.json", "/nowhere"):
        assert requests.get(url + path).status_code == 401
    for header in ({"Origin": "https://example.com"}, {"Origin": "null"}, {"Host": "example.com"}):
        assert requests.get(f"{url}/memory/list", headers=signed | header).status_code == 403
    for body, status in ((b"x" * ((16 << 20) + 1), 413), (b"[", 400), (b"{}", 422)):
        reply = requests.post(f"{url}/memory/add", body, headers=signed)
        assert (reply.status_code, set(reply.json())) == (status, {"error", "hint"})


def test_schemathesis_finds_no_server_error(box):
    furnish(box)
    address = open_web(box)
    options = [
        "--checks",
        "not_a_server_error,response_schema_conformance",
        "--max-examples",
        "12",
        "--seed",
        "1",
        "--phases",
        "fuzzing",
    ]
    command = [
        SCRIPTS / "schemathesis",
        "run",
        f"{address['url']}/openapi.json",
        "-H",
        f"Authorization: Bearer {address['token']}",
        *options,
    ]
    done = subprocess.run(command, cwd=box.root, env=box.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:]


def test_fifty_clients_lose_no_write(box):
    result = run_load(box, rounds=2)
    assert (result.errors, result.lost, result.written) == (0, 0, 100)
