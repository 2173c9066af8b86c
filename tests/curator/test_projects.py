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
