import hashlib
import json
import shutil

import pytest

RULE = "Never commit directly to main."


def project_at(box, folder):
    return box.json("save", f"A note from {folder}.", cwd=folder)["project"]


def test_worktrees_subfolders_and_clones_are_one_project(box):
    box.git("remote", "add", "origin", "git@github.com:acme/app.git")
    box.git("commit", "--allow-empty", "-m", "Start")
    box.git("worktree", "add", box.root / "elsewhere")
    (box.cwd / "src").mkdir()
    clone = box.repo("copy")
    box.git("remote", "add", "origin", "https://user:hunter2@github.com/Acme/app", cwd=clone)
    assert {project_at(box, f) for f in (box.root / "elsewhere", box.cwd, box.cwd / "src", clone)} == {"app"}
    assert box.json("project", "show")["remotes"] == ["github.com/acme/app"]


def test_two_repositories_of_one_name_are_two_projects(box):
    assert [project_at(box, box.repo(name)) for name in ("a/api", "b/api")] == ["api", "b-api"]
    assert len(box.json("list", cwd=box.repo("b/api"))) == 1


def test_a_registered_path_wins(box):
    (box.cwd / "web/src").mkdir(parents=True)
    box.json("project", "add", "front", "--path", "web", "--stack", "ts, vite")
    assert project_at(box, box.cwd / "web/src") == "front"
    assert box.json("get", "rememora://projects/front/_meta")["stack"] == ["ts", "vite"]


def test_each_turn_goes_to_its_own_folder_even_one_that_is_gone(box):
    talk = box.talk(box.cwd / "deleted/worktree").user("Never commit directly to main.")
    talk.cwd = str(box.repo("other"))
    talk.user("Remember that invoices are numbered per country.")
    learned = box.learn("Never commit directly to main.", "invoices are numbered per country.")["memories"]
    assert {m["project"]: m["text"][:5] for m in learned} == {"app": "Never", "other": "invoi"}


def write_rows(path, *records):
    path.parent.mkdir(parents=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.mark.parametrize("removal", ["by git", "by hand", "with its branch"])
def test_a_worktree_that_was_removed_before_curation_is_its_repositorys(box, removal):
    box.git("commit", "--allow-empty", "-m", "Start")
    box.git("worktree", "add", "-b", "refunds", tree := box.cwd.with_name("app-refunds"))
    box.talk(tree, branch="refunds").user(RULE)
    if removal == "by hand":
        shutil.rmtree(tree)
    else:
        box.git("worktree", "remove", tree)
    if removal == "with its branch":
        box.git("branch", "-D", "refunds")
    assert box.learn(RULE)["memories"][0]["project"] == "app"


@pytest.mark.parametrize(("name", "branch"), [("app-gateway", "develop"), ("apple", "refunds")])
def test_a_deleted_neighbour_is_not_taken_for_a_worktree(box, name, branch):
    box.git("commit", "--allow-empty", "-m", "Start")
    box.git("branch", branch)
    box.talk(box.cwd.with_name(name), branch=branch).user(RULE)
    assert box.learn(RULE)["memories"][0]["project"] == name


def test_a_subfolder_that_came_first_sees_its_parents_memories(box):
    (figures := box.root / "thesis/figures").mkdir(parents=True)
    box.json("save", "Plots are in SVG.", cwd=figures)
    box.json("save", RULE, cwd=figures.parent)
    assert {memory["text"] for memory in box.json("list", cwd=figures)} == {RULE, "Plots are in SVG."}
    assert box.json("search", "commit to main", cwd=figures)[0]["text"] == RULE


def test_the_address_that_codex_recorded_names_the_project(box):
    box.git("remote", "add", "origin", "git@github.com:acme/app.git")
    start = {"id": "c1", "cwd": str(box.root / "gone/x7"), "git": {"repository_url": "https://github.com/acme/app"}}
    said = {"type": "event_msg", "payload": {"type": "user_message", "message": RULE}}
    write_rows(box.root / ".codex/sessions/rollout-1.jsonl", {"type": "session_meta", "payload": start}, said)
    box.learn(RULE)
    assert [(m["project"], m["text"]) for m in box.json("list")] == [("app", RULE)]


@pytest.mark.parametrize("clue", ["a path in the chat", "a known project", "none yet"])
def test_a_gemini_folder_is_known_by_its_hash(box, clue):
    name = hashlib.sha256(str(box.cwd).encode()).hexdigest()
    if clue == "a known project":
        box.json("save", "A note.")
    reply = {"id": "2", "type": "gemini", "content": f"See {box.cwd}/src/a.py" if "path" in clue else "Noted."}
    rows = ({"sessionId": "g1", "projectHash": name}, {"id": "1", "type": "user", "content": RULE}, reply)
    write_rows(box.root / f".gemini/tmp/{name}/chats/session-1.jsonl", *rows)
    assert box.learn(RULE)["memories"][0]["project"] == (f"gemini-{name[:8]}" if clue == "none yet" else "app")
    assert RULE in [memory["text"] for memory in box.json("list")]


def test_with_no_git_a_subfolder_is_its_parents_unless_that_holds_everything(box):
    for folder in ("thesis/figures", "Desktop/taxes"):
        (box.root / folder).mkdir(parents=True)
    folders = (".", "thesis", "thesis/figures", "Desktop", "Desktop/taxes")
    assert [project_at(box, box.root / folder) for folder in folders][1:] == ["thesis", "thesis", "Desktop", "taxes"]


def test_a_repository_with_no_remote_is_known_after_a_move(box):
    box.git("commit", "--allow-empty", "-m", "Start")
    box.json("save", RULE)
    box.cwd = box.cwd.rename(box.root / "renamed")
    assert [memory["text"] for memory in box.json("list")] == [RULE]
    assert box.json("list", cwd=box.repo("another/app")) == []


def test_a_move_that_cannot_be_recognised_is_hinted_at(box):
    box.json("save", RULE)
    (box.root / "new").mkdir()
    box.cwd = box.cwd.rename(box.root / "new/app")
    box.json("save", "A note.")
    box.json(*box.invoke("status").stderr.partition("run: byheart ")[2].split())
    assert {memory["text"] for memory in box.json("list")} == {RULE, "A note."}
