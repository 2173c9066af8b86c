"""A message as sentences, without what its writer only pasted or quoted."""

import re

_FENCED = re.compile(r"(```|~~~|\"\"\").*?(?:\1|\Z)|<([a-zA-Z][\w-]*)(?: [^<>\n]{0,200})?>\n.*?(?:</\2>|\Z)", re.S)
_RULED = re.compile(r"^-{3,} *\n.*?(?:^-{3,} *$|\Z)", re.S | re.M)
_QUOTED = re.compile(
    r"\"[^\"\s]+(?: [^\"\s]+){5,}\"|“[^”\s]+(?: [^”\s]+){5,}”|(?<!\w)'[^'\s]+(?: [^'\s]+){5,}'(?!\w)|「[^」]{15,}」"
)
_NOT_PROSE = re.compile(
    r"""\s*(?:>|\$\s|\#!|//|/\*|\||[{}\[\]<]|at\s\S+[(:]|File\s"|Traceback|\d{4}-\d\d-\d\d[T ]\d|\d\d:\d\d:\d\d
      |(?:ERROR|WARN\w*|INFO|DEBUG|FAIL\w*|npm\s(?:ERR|warn|error)|error|warning|hint|fatal|E)\b[:!\s\[]\s*(?!handling|mess)
      |[\w.]+(?:Error|Exception|Warning):|@@|\+\+\+|(?:From|To|Subject|Sent):\s)
      |(?:\s{4}|\t)(?!\s*(?:[-*]|\d+\.)\s)|.*[{};]\s*$""",
    re.X,
)
_ABOUT_A_TEXT = re.compile(
    r"""\b(?:proofread|translate|summari[sz]e|rewrite|rephrase|reword|shorten|polish|tidy|paste\w*|cop(?:y|ied)
      |forwarded|sent|wrote|writes|says|said|reads|posted|e-?mail|slack|ticket|article|blog|tweet|snippet|excerpt
      |paragraph|draft|message|comment|output|log|error|trace|report|transcript|text|readme|doc|page|thread|post
      |content|following|this)\b""",
    re.I | re.X,
)
_HANDLING = re.compile(
    r"\b(?:proofread|translate|summari[sz]e|rewrite|rephrase|reword|shorten|polish|grammar|typos?|wrote|says|reads)\b"
    r"|\b(?:add|put|write|append|insert)\b.*\b(?:line|sentence|text|comment|banner|note)\b",
    re.I,
)
OWN_LIST = re.compile(
    r"\b(?:remember|keep in mind|(?:ground|house|my|our|some|few|the) (?:rules|conventions)|for the future"
    r"|going forward|from now on|things to know|should know|we (?:decided|agreed))\b",
    re.I,
)
_BACK_TO_OWN = re.compile(r"(?:anyway|btw|by the way|oh and|also|and btw|separately|unrelated|p\.?s\.?)\b", re.I)
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)]|#{1,6})\s+")
_BOUNDARY = re.compile(
    r"""(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)(?<!\.\.\.)(?<!\s\.)\s+|(?<=[。！？；])
      |(?:,|;|\s[-–—])\s+(?=(?:(?:and|but|so|oh)\s)?(?:btw|by\sthe\sway|fyi|from\snow\son|going\sforward|in\s(?:the\s)?future
        |remember\s(?:that|we)|keep\sin\smind|(?:can|could|would)\syou|anyway|for\s(?:now|today)\s(?:just|though))\b)""",
    re.X | re.I,
)
_OPENING = re.compile(r"^(?:(?:ok(?:ay)?|so|oh|ah|hm+|well|and|but|yeah|right|great|cool|hey|now,)\b[\s,.!]*)+", re.I)
_ERRAND_THEN_RULE = re.compile(
    r"((?:please )?(?:add|fix|write|create|build|implement|update|refactor|rename|change|remove|bump|make) (?!sure)[^,;]{3,120})"
    r"(?:[,;]| [-–—]) (?:and |but )?(?=.*\b(?:always|never|we|our|every|must)\b)",
    re.I,
)
LONGEST_SENTENCE = 600


def own_words(message: str) -> str:
    """The lines that the writer wrote for the reader, each unchanged but for long quotations."""
    text = _RULED.sub("\n\x00\n", _FENCED.sub("\n\x00\n", message))
    kept: list[str] = []
    pasting = pasted = after_gap = False
    for line in text.split("\n"):
        if line == "\x00" or line.startswith(">") or (pasted and after_gap and _BACK_TO_OWN.match(line)):
            pasting = pasted = False  # The paste had its own marks, or the writer has resumed.
        after_gap = not line.strip()
        if after_gap or line == "\x00" or _NOT_PROSE.match(line):
            continue
        if pasting:
            pasted = True
            continue
        lead, colon, rest = line.rpartition(":") if line.rstrip().endswith(":") else line.partition(": ")
        if colon and not OWN_LIST.search(lead):
            if not rest.strip():
                pasting = bool(_ABOUT_A_TEXT.search(lead[-120:]))
            elif _HANDLING.search(re.split(r"[.!?] ", lead)[-1]) and rest[0] not in "\"'“`":
                line = lead + colon
        kept.append(_QUOTED.sub("\n", line))
    return "\n".join(kept)


def sentences(text: str) -> list[str]:
    """Each is a substring of the text, so it can stand as a quote."""
    found = []
    for line in text.split("\n"):
        for part in _BOUNDARY.split(_BULLET.sub("", line)):
            part = part.strip()[:LONGEST_SENTENCE]
            errand = _ERRAND_THEN_RULE.match(part)
            found += [errand[1], part[errand.end() :]] if errand else [part] * bool(part)
    return found


def prose(markdown: str) -> list[str]:
    """An assistant's sentences, without its code blocks."""
    return sentences(_FENCED.sub("\n", markdown))


def plain(sentence: str) -> str:
    return " ".join(sentence.replace("**", "").split())


def bare(sentence: str) -> str:
    """As the classifier was trained: no opening noise, and no closing stop."""
    return _OPENING.sub("", plain(sentence)).rstrip(".! ") or sentence
