"""The category of a text that came without one."""

import re

from curator.model import Category

_CUES = (
    (Category.CASE, (
r"\b(?:fails?|failed|error|crash\w*|hangs?|bug|flaky|breaks?)\b.*\b(?:fix\w*|unless|because|until|workaround"
r"|solved|needs?)\b|\broot cause\b|\bfixed by\b"
)),
    (Category.DECISION, r"\b(?:decided|decision|chose|agreed|settled on|going with|went with|picked)\b"),
    (Category.EVENT, (
r"\b(?:released|deployed|shipped|launched|migrated|outage|incident|upgraded|happened)\b.*\b(?:on|in|last"
r"|yesterday|\d{4})\b|^(?:on \d|yesterday|last week)"
)),
    (Category.PATTERN, r"^to \w+.*[,:] |\bfirst\b.*\bthen\b|\b(?:pattern|recipe|procedure|workflow|steps)\b"),
    (Category.PREFERENCE, (
r"\b(?:always|never|don't|do not|must|should|avoid|prefer\w*|rather|instead|hate|i like)\b|^(?:use|run|keep"
r"|write|ask|no|make|update|add|open|tag|commit|push|rebase|squash|bump|check)\b(?! (?:\S+ )?(?:is|are|was)\b)"
r"|\b(?:before|after|with) (?:every|each|you)\b"
)),
)  # fmt: skip


def guess(text: str) -> Category:
    text = text[:600]
    for category, pattern in _CUES:
        if re.search(pattern, text, re.I):
            return category
    return Category.ENTITY
