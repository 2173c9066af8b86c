import re
import shlex

from byheart.config_file import settings
from curator.config import Config
from scripts.cli_reference import PATH, reference
from tests.support.sandbox import ROOT

DOCS = ROOT / "docs"


def test_the_command_reference_is_current():
    assert PATH.read_text() == reference(), "run python -m scripts.cli_reference"


def test_every_setting_is_documented():
    text = (DOCS / "configuration.md").read_text()
    assert [key for key in settings(Config()) if f"`{key}`" not in text] == []


def test_the_manuals_examples_run(box):
    (box.cwd / "AGENTS.md").write_text("- Never push to main.\n")
    (memory := box.root / ".claude/projects/-app/memory").mkdir(parents=True)
    (memory / "a.md").write_text("---\nname: A\ntype: user\n---\nLikes tabs.")
    box.json("curate", "--sample")
    pages = "".join(
        (DOCS / f"{name}.md").read_text() for name in ("curation", "agents", "recall", "giving", "upkeep", "data")
    )
    commands = re.findall(r"^byheart ([^>#\n]*)", "".join(re.findall(r"```sh\n(.*?)```", pages, re.S)), re.M)
    assert len(commands) > 20
    for command in commands:
        box.text(*shlex.split(command.replace("~", str(box.root))))
