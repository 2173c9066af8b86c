"""A file that has changed, other tools' own shapes, and the rank of their records."""

import json

import pytest
from msgspec.structs import replace

from byheart.opening import open_unattended
from curator.clock import now
from curator.home import Home
from curator.model import Action, Category, Change, Run, Source
from curator.model.making import new_memory

PORT, LINT, LOGS = "The staging port is 5432.", "Run the linter every time.", "Logs go to standard error."


@pytest.fixture(autouse=True)
def without_vectors(box):
    box.configure('[embeddings]\nprovider = "none"')


def bring(box, content, *options, name="AGENTS.md"):
    (path := box.cwd / name).parent.mkdir(exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return box.json("import", path, *options)


def bullets(*texts):
    return "".join(f"- {text}\n" for text in texts)


def id_of(box, text):
    return next(memory["id"] for memory in box.json("list", "--all-projects") if memory["text"] == text)


def as_the_last_release_did(box, tool, project, *texts):
    store = open_unattended(Home(box.home)).store
    memories = [new_memory(text, Category.ENTITY, project, now(), identity=f"{tool}:") for text in texts]
    store.commit(
        Run.new("import"), lambda _: [Change(replace(m, source=Source(tool)), Action.IMPORTED) for m in memories]
    )


def test_a_changed_file_replaces_what_it_said_and_a_dry_run_shows_how(box):
    bring(box, bullets(PORT, LINT))
    report = bring(box, bullets(LOGS, LINT), "--dry-run")
    assert [[memory["text"] for memory in report[key]] for key in ("memories", "retired")] == [[LOGS], [PORT]]
    shown = box.text("import", box.cwd / "AGENTS.md", "--dry-run")
    assert LOGS in shown and PORT in shown and box.texts() == [LINT, PORT]
    assert bring(box, bullets(LOGS, LINT))["replaced"] == 1
    assert box.texts() == [LOGS, LINT]
    box.json("undo")
    assert box.texts() == [LINT, PORT]
    bring(box, bullets(LINT))
    bring(box, bullets(LINT, PORT))
    assert box.texts() == [LINT, PORT]


def test_what_the_person_edited_pinned_saved_or_forgot_outlasts_its_file(box):
    saved = "Dates are always in UTC."
    bring(box, bullets(PORT, LINT, LOGS, saved))
    box.json("edit", id_of(box, PORT), "The staging port is 6432.")
    box.json("pin", id_of(box, LINT))
    box.json("forget", id_of(box, LOGS))
    box.json("save", saved)
    for content in ("## Backend\n" + bullets(PORT, LOGS), ""):
        assert bring(box, content)["added"] == 0
        assert box.texts() == [saved, LINT, "The staging port is 6432."]


def test_a_memory_stays_while_another_file_or_project_has_it(box):
    bring(box, bullets(PORT), name="CLAUDE.md")
    bring(box, bullets(PORT, LINT))
    bring(box, bullets(PORT, LINT), "--project", "other")
    bring(box, bullets(LOGS))
    assert box.texts() == [LOGS, LINT, PORT, PORT]
    bring(box, "", name="CLAUDE.md")
    assert [memory["text"] for memory in box.json("list")] == [LOGS]


def test_a_file_in_a_subfolder_is_for_that_folder_and_a_folder_drops_its_gone_files(box):
    bring(box, bullets(LINT), name="web/AGENTS.md")
    assert box.texts() == [f"In web/: {LINT}"]
    (box.cwd / "web/AGENTS.md").unlink()
    assert box.json("import", box.cwd / "web")["replaced"] == 1
    assert "holds nothing" in box.fails("import", box.cwd / "web")


def test_what_the_last_release_imported_is_corrected_and_not_doubled(box):
    as_the_last_release_did(
        box, "markdown", "app", PORT, LINT, LOGS, "See docs/a.md for details.", "From another file."
    )
    box.json("forget", id_of(box, LOGS))
    for _ in range(2):
        bring(box, f"{bullets(PORT)}## Never\n{bullets(LINT, LOGS)}## More\nSee docs/a.md for details.")
        assert box.texts() == ["From another file.", f"Never: {LINT}", PORT]
    bring(box, "")
    assert box.texts() == ["From another file."]


@pytest.mark.parametrize(("words", "is_whole"), [(120, True), (300, False), (600, False)])
def test_a_brief_gives_a_long_rule_with_its_exception_or_says_that_it_is_cut(box, words, is_whole):
    bring(box, f"## Web\nSquash {'each ' * words}time.\n\nExcept for releases.")
    brief = box.json("context")["text"]
    assert "Web: Squash" in brief
    assert ("Except for releases." in brief, "cut short" in brief) == (is_whole, not is_whole)


def test_an_export_follows_its_records_but_one_page_drops_nothing(box):
    bring(box, [{"id": 1, "memory": PORT}, {"id": 2, "memory": LINT}], name="m.json")
    [old] = bring(box, [{"id": 1, "memory": LOGS}, {"id": 2, "memory": LINT}], name="m.json")["retired"]
    assert old["superseded_by"] == id_of(box, LOGS)
    assert bring(box, [{"memory": f"Note {n}."} for n in range(20)], name="m.json")["replaced"] == 0


def test_zeps_edges_take_their_nodes_names_and_never_a_uuid(box):
    edge = {"uuid": "e", "name": "USES", "fact": "Shop uses Redis.", "source_node_uuid": "a1", "target_node_uuid": "b2"}
    report = bring(box, [edge], name="z.json")
    assert (report["memories"][0]["fact"], "nodes" in report["warnings"][0]) == (None, True)
    nodes = [{"uuid_": "a1", "name": "Shop"}, {"uuid": "b2", "name": "Redis"}]
    bring(box, {"edges": [edge], "nodes": nodes}, name="z.json")
    assert [m["fact"] for m in box.json("list")] == [{"subject": "Shop", "predicate": "USES", "object": "Redis"}]
    bring(box, [*nodes, edge | {"invalid_at": "2025-01-01"}], name="z.json")
    assert box.texts() == []


def test_claude_mems_json_export_puts_a_worktree_into_its_parent(box):
    as_the_last_release_did(box, "claude-mem", "app/fix", "One")
    rows = [
        {"id": 1, "project": "app/fix", "title": "One", "facts": '["a"]'},
        {"id": 2, "project": "old/fix", "merged_into_project": "shop", "title": "Two", "facts": ["b"]},
    ]
    assert bring(box, {"observations": rows, "sessions": []}, name="c.json")["format"] == "claude-mem"
    listed = sorted((m["text"], m["project"], m["detail"]) for m in box.json("list", "--all-projects"))
    assert listed == [("One", "app", "- a"), ("Two", "shop", "- b")]


def test_vibecodys_project_is_a_path_or_a_repository(box):
    box.git("remote", "add", "origin", "git@github.com:acme/storefront.git")
    box.json("save", PORT)
    places = {
        str(box.cwd / "."): "app",
        "acme/storefront": "app",
        "git@github.com:acme/storefront": "app",
        "rival/app": "rival-app",
        "/Users/kim/code/blog/": "blog",
        "C:\\code\\game": "game",
        "plain": "plain",
    }
    report = bring(box, [{"content": place, "project_id": place} for place in places], name="v.json")
    assert {memory["text"]: memory["project"] for memory in report["memories"]} == places


def test_openmemorys_categories_become_tags_and_what_is_paused_stays_out(box):
    memories = [{"content": PORT, "category_ids": ["c1", "gone"]}, {"content": LINT, "state": "paused"}]
    report = bring(box, {"memories": memories, "categories": [{"id": "c1", "name": "work"}]}, name="o.json")
    assert [(memory["text"], memory["tags"]) for memory in report["memories"]] == [(PORT, ["work"])]
    assert report["skipped"][0]["reason"] == "it was paused"


def test_another_tools_records_rank_below_the_persons_words(box):
    own = "Deploy the billing service with the release script."
    box.json("save", own, "--importance", 0.3)
    records = [{"content": f"Deploy billing service, run {n}.", "salience": 1} for n in range(60)]
    bring(box, records, name="o.json")
    assert box.json("search", "deploy billing service")[0]["text"] == own
    assert box.json("context", "--query", "deploy the billing service")["memories"][0]["text"] == own
    brief = box.json("context")
    assert brief["memories"][0]["text"] == own and "imported from openmemory" in brief["text"]


def test_consolidation_never_lets_another_tools_record_replace_the_persons_words(box):
    own = "Use pnpm for installs."
    box.json("save", own)
    bring(box, [{"memory": "Use pnpm for the installs."}], name="m.json")
    box.json("evolve")
    assert box.texts() == [own]


def test_ingesting_a_folder_drops_the_files_that_have_gone(box):
    for name in ("docs/a.md", "docs/sub/b.md", "docs/c.log", "docs2/d.md"):
        (path := box.cwd / name).parent.mkdir(exist_ok=True)
        path.write_text(f"The walrus of {name}.")
    box.json("ingest", "docs", "docs2", "docs/c.log")
    (box.cwd / "docs/sub/b.md").unlink()
    (box.cwd / "docs2/d.md").unlink()
    assert box.json("ingest", "docs")["removed"] == 1
    assert sorted(hit["origin"][-4:] for hit in box.json("search", "walrus", "--in", "archive")) == [
        ".log",
        "a.md",
        "d.md",
    ]
