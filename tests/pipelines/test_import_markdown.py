"""No item may say the opposite of its file, or more than it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.imports.context import in_context
from pipelines.imports.sources import open_text

PUSH = "Push directly to the main branch"
LONG = "Things that will get your pull request sent straight back to you by whoever is on call"


def items(text):
    return [item for _, item in open_text(text, "markdown", "AGENTS.md").documents[0].items if not item.left_out]


def texts(text):
    return [in_context(item, "shop") for item in items(text)]


@pytest.mark.parametrize(
    ("above", "kept"),
    [
        ("## Never do these\n", "Never do these: "),
        ("# Never do these\n\n", "Never do these: "),
        ("##\xa0Never\n•\xa0Force a push to anything\n", "Never: "),
        ("Forbidden\n---\n", "Forbidden: "),
        ("**Avoid**\n", "Avoid: "),
        ("__Don't:__\n\n", "Don't: "),
        ("*Anti-patterns*\n\n", "Anti-patterns: "),
        ("Things to avoid\n\n", "Things to avoid: "),
        ("### Only for hotfixes\n", "Only for hotfixes: "),
        ("## Web (apps/web)\n### Rules\n", "Web (apps/web): "),
        ("## Don't\n### Git\n", "Don't › Git: "),
        ("## ❌\n", "❌: "),
        ("## Niemals\n", "Niemals: "),
        ("## 禁止事项\n", "禁止事项: "),
        ("## Codex\n", "Codex: "),
        ("The following are forbidden.\n\n", "The following are forbidden. "),
        ("Never touch production. This includes:\n", "Never touch production. This includes: "),
        ("Never do the following:\n\n### Git\n", "Never do the following › Git: "),
        ("Everything below is only for v1.\n\n## Git\n", "Everything below is only for v1. Git: "),
        ("**Web**\n\n**Avoid**\n", "Web › Avoid: "),
        (
            "**Avoid**\nIt hurts the whole team, as we have seen. Steer clear of such habits.\n",
            "Avoid › Steer clear of such habits. ",
        ),
        (f"## {LONG}\n### {LONG} here\n### {LONG} there\n#### Git\n", f"{LONG} › {LONG} there › Git: "),
        ("## Old API\nDo not copy it.\n\n### Git\n", "Old API › Do not copy it. Git: "),
        ("## API\nIt is written in Go.\n\n### Git\n", "API › Git: "),
        ("# Shop\nA shop that is not yet open.\n\n## Git\n", "Git: "),
        ("# Shop\nApplies to v1.2 only.\n\n## Git\n", "Applies to v1.2 only. Git: "),
        ("> [!WARNING]\n> Keep away from these.\n\n", "Warning: Keep away from these. "),
        ("- **Never do these**\n", "Never do these: "),
        ("- **Never force a push**\n", ""),
        ("1. **Forbidden**\n", "Forbidden: "),
        ("* Never:\n", "Never: "),
        ("- Sign every commit\n\nOnly for hotfixes.\n\n", "Only for hotfixes. "),
        ("- Sign every commit\n- Only for hotfixes\n  ", "Only for hotfixes: "),
        ("- Sign every commit\n- **Only for hotfixes**\n", "Only for hotfixes: "),
        ("Never:\n- Skip the hooks\n\n> We mean it.\n\n", "Never › We mean it. "),
        ("Never:\n- Skip the hooks\n\nAlso:\n", "Never: … Also: "),
        ("**Avoid**\n\n**In CSS**\n- Inline styles\n\n**Prefer**\n", "Prefer: "),
        ("---\ndescription: In an outage\nalwaysApply: false\n---\n", "In an outage: "),
        ("---\nfileMatchPattern: ['a/*', 'b/*']\n---\n", "For a/*, b/*: "),
        ("- **Never**\n  ", "Never: "),
        ("- Never:\n", "Never: "),
        ("> Do not:\n> ", "Do not: "),
        ("Do:\n- Sign every commit you make\nDon't:\n", "Don't: "),
        ("**Prefer**\n- Small commits with one purpose\n**Avoid**\n", "Avoid: "),
        ("**Avoid**\n- Large commits of any kind\n\nIn a release:\n", "Avoid › In a release: "),
        ("---\npaths:\n  - 'web/**'\n  - ui/*.ts\n---\n", "For web/**, ui/*.ts: "),
        ("---\nglobs: *.tsx\nalwaysApply: false\n---\n", "For *.tsx: "),
        ("# Shop guidelines\n## General rules\n", ""),
        ("# CLAUDE.md\n", ""),
        ("Never revert; follow the policy below.\n\n## Git\n", "Git: "),
        ("## Never\n- Force a push to anything\n## Conventions\n", ""),
    ],
)
def test_an_item_keeps_what_it_stands_under(above, kept):
    assert [text for text in texts(f"{above}- {PUSH}\n") if PUSH in text] == [kept + PUSH]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "<never>\n- Skip hooks\n</never>\nRun the tests every time.",
            ["never: Skip hooks", "Run the tests every time."],
        ),
        ("<details>\n<summary>Deprecated</summary>\n\n- Use yarn\n</details>", ["Deprecated: Use yarn"]),
        ("**Avoid**\n- Globals\n\nUse pnpm for every install.", ["Avoid: Globals", "Use pnpm for every install."]),
        (
            "## Never\n- Globals\n\nUse pnpm for every install.",
            ["Never: Globals", "Note after the list “Never”: Use pnpm for every install."],
        ),
        ("Never run:\n```sh\nmake nuke\n```\n", ["Never run: `make nuke`"]),
        ("Never run:\n\n`make nuke`\n\nAsk the team for help.", ["Never run: `make nuke`", "Ask the team for help."]),
        ("Squash every pull request.\n\nExcept for releases.", ["Squash every pull request. Except for releases."]),
        ("- Squash every pull request\n  - not for releases", ["Squash every pull request — not for releases"]),
        ("To reset:\n1. Take a backup\n2. Drop the database", ["To reset: 1. Take a backup 2. Drop the database"]),
        ("- [ ] All services run on Postgres", ["[ ] All services run on Postgres"]),
        ("## Never deploy on a Friday\n## Tools\n- pnpm", ["Never deploy on a Friday", "Tools: pnpm"]),
        (
            "| Do | Don't |\n|---|---|\n| `a \\| b` | c |\n| use uv | use pip |",
            ["Do: `a | b`; Don't: c", "Do: use uv; Don't: use pip"],
        ),
        ("Squash every pull request.\n\nNot for releases.", ["Squash every pull request. Not for releases."]),
        ("Squash them all.\n\n**Exceptions:**\n- releases", ["Squash them all. **Exceptions:** releases"]),
        ("Only for hotfixes.\n\nSkip the review.", ["Only for hotfixes. Skip the review."]),
        ("- Use tabs to indent\n- Only in CI, run it all", ["Use tabs to indent", "Only in CI, run it all"]),
        ("- Immer squashen\n- Außer bei Releases", ["Immer squashen — Außer bei Releases"]),
        ("- 提交都要 squash\n- 但是发布分支除外", ["提交都要 squash — 但是发布分支除外"]),
        ("|Area|Use|\n|-|-|\n|Web|pnpm|\n||vite|", ["Area: Web; Use: pnpm", "Area: Web; Use: vite"]),
        ("|Do|OK|\n|-|-|\n|Tag|✅|\n|Push||", ["Do: Tag; OK: ✅", "Do: Push; OK: (blank)"]),
        ("|Run|For|\n|-|-|\n|**Never**||\n|nuke|a reset|", ["**Never** › Run: nuke; For: a reset"]),
        (
            "- Open with `<!--`\n- Be kind<!-- no -->\n- End with `-->`",
            ["Open with `<!--`", "Be kind", "End with `-->`"],
        ),
        ("- Be kind\n\n<private>\n\nMy pay.\n\n- Kim leaves\n\n</private>\n\n- Be brief", ["Be kind", "Be brief"]),
        ("- Heed `<private>` tags\n- Be brief", ["Heed `‹private›` tags", "Be brief"]),
        ("Read CONTRIBUTING.md before you open a PR.", ["Read CONTRIBUTING.md before you open a PR."]),
    ],
)
def test_what_belongs_together_stays_together(text, expected):
    assert texts(text) == expected


@pytest.mark.parametrize(
    "orphan",
    [
        "Why:",
        "**Why:** it is faster that way.",
        "@docs/style.md",
        "See docs/web.md for details.",
        "For the release process, see [the guide](https://example.com/release).",
        "- [Testing](docs/testing.md) — how we test",
        "- ~~Use yarn for everything~~",
        "This file provides guidance to Claude Code (claude.ai/code) when working with code in this repository.",
        "---",
    ],
)
def test_an_orphan_is_dropped(orphan):
    assert texts(f"# Notes\n\n{orphan}\n") == []


def test_a_reason_becomes_the_detail_of_what_it_explains():
    [item] = items("Use transactions for writes.\n\nWhy:\n- partial writes hurt\n")
    assert (item.text, item.detail) == ("Use transactions for writes.", "Why: partial writes hurt")


def test_a_secret_in_a_heading_does_not_become_a_tag():
    [item] = items("## AKIAQ7W3ZK5T2XJ4MB6R\n- Rotate it every month\n")
    assert item.tags == ("[redacted]",)


def test_a_note_of_codexs_keeps_its_limits_and_a_failure_is_no_advice():
    group = (
        "# Task Group: Checkout\nscope: payments\napplies_to: cwd=/srv/shop; reuse_rule=only on release-1\n\n"
        "## Task 1: Fix it\n- An index line\n## Reusable knowledge\n- Task 2 of the queue is slow\n"
        "## Failures and how to do differently\n- Faking a migration\n"
    )
    assert [in_context(item, "shop") for _, item in open_text(group, "auto", "MEMORY.md").documents[0].items] == [
        "Checkout › only on release-1: Task 2 of the queue is slow",
        "Checkout › only on release-1 › Failures and how to do differently: Faking a migration",
    ]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Never do these:\n\n- force push\n- skip hooks", "Never do these: force push; skip hooks"),
        ("Use uv.\n**Why:** it is fast.", "Use uv."),
        ("Use uv.\n\n**Why:** fast.\n\n**How to apply:** only in CI.", "Use uv. **How to apply:** only in CI."),
        ("Mock the database.\n\nThe e2e suite needs a real one.", "Mock the database. The e2e suite needs a real one."),
        ("Push.\n\n**Why:** solo.\n**How to apply:** to docs.", "Push. **How to apply:** to docs."),
        ("Push.\n\n" + "word " * 100 + "but not to main.", "Push. …"),
        ("word " * 100, "Two lines of it."),
    ],
)
def test_a_note_of_claude_codes_is_not_cut_to_an_opening_that_cannot_stand_alone(body, expected):
    note = f"---\nname: N\ndescription: >-\n  Two lines\n  of it.\ntype: feedback\n---\n{body}\n"
    [(_, item)] = open_text(note, "auto", "n.md").documents[0].items
    assert item.text == expected


PIECES = ["# A", "### B", "- c", "  - d:", "1. e", "**F**", "g:", "Why:", "Except h.", "> i", "```", "<j>", "</j>", ""]


@given(st.lists(st.sampled_from([*PIECES, "|k|", "|-|", "-", "#", ">", "    l", "---", "<summary></summary>"])))
def test_any_markdown_is_read(lines):
    assert all(texts("\n".join(lines)))
    open_text("---\nname: n\ntype: user\n---\n" + "\n".join(lines), "auto", "n.md")
