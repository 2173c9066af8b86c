"""A session's summary and working state, from its turns alone, so that it costs nothing under any judge."""

import re

from msgspec.structs import replace

from curator.language.pasting import own_words
from curator.language.sentences import plain, sentences
from curator.language.summaries import statements
from curator.language.text import shorten
from curator.model import Recap, Speaker
from curator.model.turns import EDIT, SHELL, Excerpt, Turn
from curator.model.workplace import DETACHED, Workplace
from curator.recall.workplaces import checkout_of

_MOST_FILES = 40
_LEFT = re.compile(
    r"\b(?:next|still|remain\w*|todo|left to|not yet|haven't|didn't get|follow.up|outstanding|pending)\b", re.I
)
_ABOUT_MEMORY = re.compile(
    r"\b(?:(?<!i )remember(?! me)|forget|keep in mind|note for|from now on|going forward|in (?:the )?future)\b", re.I
)
# "yes", "go on" and "thanks" say nothing of the goal.
_SHORTEST_REQUEST = 16


def recapped(before: Recap | None, excerpt: Excerpt) -> Recap:
    turns = excerpt.turns[excerpt.start :]
    source = excerpt.source
    recap = before or Recap(source.session or "", source.agent or "", excerpt.project, turns[0].at, turns[0].at)
    prompts = [turn for turn in turns if turn.speaker is Speaker.PERSON]
    requests = [text for turn in prompts[:3] + prompts[-3:] if (text := _request(turn.text))]
    goal = recap.goal or next(iter(requests), "")
    edited = [
        turn.target.removeprefix(turn.cwd + "/")
        for turn in turns
        if turn.tool == EDIT and turn.speaker is Speaker.TOOL and not turn.failed
    ]
    reply = next(
        (
            turn.text
            for turn in reversed(turns)
            if turn.speaker is Speaker.ASSISTANT and len(turn.text) > _SHORTEST_REQUEST
        ),
        "",
    )
    told = statements(reply[:6000])
    place = _place(turns[-1]) if excerpt.project == recap.project else recap.place
    return replace(
        recap,
        last_at=max(recap.last_at, turns[-1].at),
        goal=goal,
        last_prompt=requests[-1] if requests and requests[-1] != goal else recap.last_prompt,
        outcome=shorten(" ".join([s for s in told if _undone(s) != [s]][:3] or told[:1]), 300) or recap.outcome or goal,
        left=_left(excerpt, told) or ("" if told else recap.left),
        files=tuple(dict.fromkeys((*recap.files, *filter(None, edited))))[-_MOST_FILES:],
        prompts=recap.prompts + len(prompts),
        actions=recap.actions + sum(turn.speaker is Speaker.TOOL for turn in turns),
        branch=place.branch,
        checkout=place.checkout,
    )


def _place(turn: Turn) -> Workplace:
    checkout = checkout_of(turn.cwd)
    # Claude Code also says HEAD where there is no repository.
    return Workplace() if turn.branch == DETACHED and not checkout else Workplace(turn.branch, checkout)


def _request(message: str) -> str:
    """A standing rule is left out: it has a memory of its own, which can be forgotten."""
    text = " ".join(s for s in sentences(own_words(message)[:2000])[:3] if not _ABOUT_MEMORY.search(s))
    return shorten(plain(text).rstrip(":"), 200) if len(text) >= _SHORTEST_REQUEST else ""


def _undone(statement: str) -> list[str]:
    """What it says is left to do. One such item does not make a whole list so."""
    lead, _, listed = statement.partition(": ")
    parts = listed.split("; ") if "; " in listed and not _LEFT.search(lead) else [statement]
    return [part for part in parts if _LEFT.search(part)]


def _left(excerpt: Excerpt, told: list[str]) -> str:
    parts = [part for statement in told for part in _undone(statement)][-2:]
    last_run = next(
        (turn for turn in reversed(excerpt.turns) if turn.tool == SHELL and turn.speaker is Speaker.TOOL), None
    )
    if last_run and last_run.failed:
        parts.append(f"`{shorten(plain(last_run.target), 80)}` was still failing.")
    return shorten(" ".join(parts), 300)
