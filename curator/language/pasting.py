"""Telling what a person wrote for the agent from what they only pasted or quoted."""

import re

# Stands on a line of its own where something was left out.
GAP = "[…]"

_FENCED = re.compile(r"(```|~~~|\"\"\").*?(?:\1|\Z)|<([a-zA-Z][\w-]*)(?: [^<>\n]{0,200})?>\n.*?(?:</\2>|\Z)", re.S)
_RULED = re.compile(r"^-{3,} *\n.*?(?:^-{3,} *$|\Z)", re.S | re.M)
_QUOTED = re.compile(
    r"\"[^\"\s]+(?: [^\"\s]+){5,}\"|“[^”\s]+(?: [^”\s]+){5,80}”"
    r"|(?<!\w)'[^'\s]+(?: [^'\s]+){5,}'(?!\w)|「[^」]{15,400}」"
)
_NOT_PROSE = re.compile(
    r"""\s*(?:>|\$\s|\#!|//|/\*|[|│⎿⏺❯]|[{}\]<]|\[(?!Image)
    |at\s\S+[(:]|File\s"|Traceback|\d{4}-\d\d-\d\d[T ]\d|\d\d:\d\d:\d\d
      |(?:ERROR|WARN\w*|INFO|DEBUG|FAIL\w*|npm\s(?:ERR|warn|error)|error|warning|hint|fatal
    |E)\b[:!\s\[]\s*(?!handling|mess)
      |[\w.]+(?:Error|Exception|Warning):|@@|\+\+\+|(?:From|To|Subject|Sent):\s)
      |(?:\s{4}|\t)(?!\s*(?:[-*]|\d+\.)\s)""",
    re.X,
)
_TEXTS = (
    r"e-?mail|slack|ticket|article|blog|tweet|snippet|excerpt|paragraph|draft|message|comment|output|log|error|trace"
    r"|report|transcript|text|readme|docs?|document\w*|page|thread|post|content|guide\w*|tutorial|notes?|section|review"
    r"|feedback|plan|spec|issue|answer|advice"
)
_HANDLES = r"proofread|translate|summari[sz]e|rewrite|rephrase|reword|shorten|polish"
_INTRODUCES = re.compile(
    rf"\b(?:{_HANDLES}|{_TEXTS}|tidy|paste\w*|cop(?:y|ied)|forwarded|sent|wrote|writes|says|said|reads|posted"
    r"|following|this)\b",
    re.I,
)
_HANDLING = re.compile(
    rf"\b(?:{_HANDLES}|grammar|typos?|wrote|says|reads)\b"
    r"|\b(?:add|put|write|append|insert)\b.*\b(?:line|sentence|text|comment|banner|note)\b",
    re.I,
)
# A short line that points at a text which it does not hold, and asks for it to be read.
_POINTS = re.compile(rf"\b(?:th(?:is|ese)|the following|below|above)\b|\bhere(?:'s| is| are)\b.*\b(?:{_TEXTS})\b", re.I)
_READING = re.compile(
    rf"\b(?:{_HANDLES}|{_TEXTS}|about|means?|say(?:s|ing)?|explain|read|think|thoughts|make of|make sense|understand"
    r"|true|correct|accurate|agree|found|got|saw|seen|came across|look at|pasted?|copied|sent|what(?:'s"
    r"| is) (?:all )?this)\b",
    re.I,
)
_ONLY_ASKS = re.compile(r"\W*(?:any )?(?:thoughts|opinions?|tl;?dr|wdyt|what do you think|summari[sz]e|eli5)\W*$", re.I)
_LONGEST_POINTER = 120
_SHORTEST_PASTE = 2
_OWN_LIST = re.compile(
    r"\b(?:remember|keep in mind|(?:ground|house|my|our|some|few|the) (?:rules|conventions)|for the future"
    r"|going forward|from now on|things to know|should know|we (?:decided|agreed))\b",
    re.I,
)
_BACK_TO_OWN = re.compile(r"(?:anyway|btw|by the way|oh and|also|and btw|separately|unrelated|p\.?s\.?)\b", re.I)
_HEADING = re.compile(r"#{1,6} \S")
_STOP = re.compile(r"[.!?](?: |$)|\n")


def without_code(markdown: str) -> str:
    return _FENCED.sub("\n", markdown)


def own_words(message: str) -> str:
    """The writer's own lines, unchanged, with a GAP for each run of others and for each long quotation."""
    text = _RULED.sub(f"\n{GAP}\n", _FENCED.sub(f"\n{GAP}\n", message))
    lines = [line.rstrip() for line in text.strip().split("\n")]
    if len(lines) > 1 and _follows_a_paste(lines):
        return f"{GAP}\n{lines[-1]}"
    kept: list[str] = []
    pasting = pasted = after_blank = False
    for line in _split_after_pointer(lines):
        if line == GAP or line.startswith(">") or (pasted and after_blank and _BACK_TO_OWN.match(line)):
            pasting = pasted = False  # The paste had its own marks, or the writer has resumed.
        if after_blank := not line:
            continue
        if _HEADING.match(line) and len(lines) > 1 and not _OWN_LIST.search(line):
            pasting = True
        if pasting or line.endswith(("{", "}", ";")) or _NOT_PROSE.match(line):
            pasted = pasting
            kept.append(GAP)
            continue
        own, pasting = _until_paste(line, opens=not kept and len(lines) > 1)
        kept += _QUOTED.sub(f"\n{GAP}\n", own).split("\n")
    return "\n".join(line for line, before in zip(kept, [None, *kept], strict=False) if line and line != before)


def _until_paste(line: str, *, opens: bool) -> tuple[str, bool]:
    """The writer's part of the line, and whether a paste starts on the next."""
    lead, colon, rest = line.rpartition(":") if line.endswith(":") else line.partition(": ")
    if _OWN_LIST.search(lead):
        return line, False
    if colon and not rest:
        return line, bool(_INTRODUCES.search(lead[-120:]))
    if colon and _HANDLING.search(re.split(r"[.!?] ", lead[-200:])[-1]) and rest[0] not in "\"'“`":
        return f"{lead}:\n{GAP}", False
    return line, opens and _asks_to_read(line)


def _asks_to_read(line: str) -> bool:
    if len(line) > _LONGEST_POINTER:
        return False
    return bool(_ONLY_ASKS.match(line) or (_POINTS.search(line) and _READING.search(line)))


def _follows_a_paste(lines: list[str]) -> bool:
    last = lines[-1]
    asks = _asks_to_read(last) and bool(last.endswith("?") or _ONLY_ASKS.match(last) or _HANDLING.search(last))
    return asks and len(_STOP.findall("\n".join(filter(None, lines[:-1])))) >= _SHORTEST_PASTE


def _split_after_pointer(lines: list[str]) -> list[str]:
    """A paste may start on the line that asks about it."""
    question, mark, rest = lines[0].partition("? ")
    if mark and _asks_to_read(question) and len(_STOP.findall(rest)) > _SHORTEST_PASTE:
        return [f"{question}?", GAP, *(GAP for _ in lines[1:])]
    return lines
