"""Whether a set phrase is said as a request, or only stands in a sentence about something else."""

import re

_CLAUSE = re.compile(r"[.,;:!?()\[\]\n–—]| - ")
_LONGEST_CLAUSE = 200
_NAMED = re.compile(r"""(?<!\bis )(?<!'s )(?<!\bhave )\b(?:an?|the|does|called|phrase|words?|says?|types?) ["“'`]?$""")
_QUOTED = re.compile(r"""\w.*["“'`]$""")
_LEADS_UP = re.compile(
    r"(?:^\W*|\b(?:is|are|be|was|go|going|gone|stays?|remains?|speak(?:ing)?|talk(?:ing)?|chat|this|that|it|all"
    r"|something"
    r"|and|but|so|now|ok|okay|also|just|please|btw|fyi|hey|\w+ly|kinda|bit|one|an?|you|me|us) |'(?:s|re|m) )$"
)
_OF_THE_TALK = re.compile(
    r"\b(?:session|conversation|chat|discussion|question|message|prompt|following|follows|next part|the rest|everything"
    r"|anything|what(?:ever)? (?:i|we)|between (?:us|you)|keep\w*|consider|treat)\b"
)
_A_KIND_OF_TALK = re.compile(
    r" (?:question|chat|comment|remark|aside|thought|conversation|talk)\b(?! (?:mode|feature))"
)
# Then it is the record of a program, with something that is done to it or a part of it.
_OF_A_PROGRAM = re.compile(r" (?:type|class|object|struct|button|field|schema|model|(?:before|after|when) \w+ing)\b")


def is_a_request(phrase: str, text: str) -> bool:
    """Both in lower case. In doubt it is one, since what is kept against a wish cannot be made unsaid."""
    for found in re.finditer(rf"(?<![a-z0-9]){re.escape(phrase)}(?![a-z0-9])", text):
        before = _CLAUSE.split(text[max(0, found.start() - _LONGEST_CLAUSE) : found.start()])[-1]
        if _QUOTED.search(before) or _OF_A_PROGRAM.match(text, found.end()):
            continue
        if _A_KIND_OF_TALK.match(text, found.end()):
            return True
        if _NAMED.search(before):
            continue
        # A thing can be taken off a record, so such a phrase has to be about the talk itself.
        if not phrase.startswith("off ") or _LEADS_UP.search(before) or _OF_THE_TALK.search(before):
            return True
    return False
