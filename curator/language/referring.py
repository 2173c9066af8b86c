"""A rule that names its subject only in the request before it: "Add a migration. Every schema change needs one." """

import re

_GENERAL = re.compile(r"\b(?:every|each|all|any|always|never|whenever)\b", re.I)
_STAND_IN = re.compile(
    r"(?P<deed>\bdo (?:that|this|it|so)\b)"
    r"|^(?P<subject>it|that|this|they)(?:'s|'re| is| are)(?= (?:required|needed|mandatory|expected)\b)"
    r"|(?<=\w )(?:one|them|it|those)"
    r"(?=\W*$|,| (?:on|for|in|with|at|to|before|after|when\w*|too)\b)",
    re.I,
)
# "The new one" is another thing than the request's.
_ANOTHER = re.compile(r"\b(?:the|an?|this|that|no|each|every|which|y?our) (?:[\w-]+ )?one$", re.I)
# The words that tie a request to the place where it was made.
_HERE = re.compile(r" (?:(?:for|to|in|on) (?:this|that|these|it)\b.*|here\b.*|too$|as well$|please$)", re.I)
_THING = re.compile(
    r"(?:.*? )??(?P<indefinite>an? .+)|(?P<lacking>.+) (?:is|are) missing|(?:(?:this|it|we|you) )?\w+ (?P<other>.+)",
    re.I,
)


def spelled_out(request: str, rule: str) -> str:
    """The rule with the request's words in place of what stands for them. Empty if it is no such rule."""
    if not (_GENERAL.search(rule) and (stand_in := _STAND_IN.search(rule))) or _ANOTHER.search(rule[: stand_in.end()]):
        return ""
    asked = _HERE.sub("", request.strip(" .,;:!?"))
    if not (thing := _THING.fullmatch(asked)):
        return ""
    meant = (
        asked[0].lower() + asked[1:] if stand_in["deed"] else thing["indefinite"] or thing["lacking"] or thing["other"]
    )
    return f"{rule[: stand_in.start()]}{meant}{' is' if stand_in['subject'] else ''}{rule[stand_in.end() :]}"
