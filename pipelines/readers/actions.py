"""The turns for a tool call, a refused call and an answered question, for readers that have the parts at hand."""

import re

from msgspec.structs import replace

from curator.language.commands import only_looks
from curator.language.text import digest
from curator.model import Speaker
from curator.model.turns import EDIT, QUESTION, SHELL, Turn
from pipelines.readers.speech import LONGEST_COMMAND, LONGEST_ERROR, spoken, typed

# A patch may stand in a script, with its line ends escaped.
PATCHED = re.compile(r"\*\*\* (?:Add|Update|Delete) File: (.+?)(?:$|\\n)", re.M)
_FAILURE = re.compile(r"command not found|Traceback \(most recent|npm (?:ERR!|error)|BUILD FAILED|\b[1-9]\d* failed")
_PATH_KEYS = ("path", "filePath", "file_path", "target_file", "target_notebook", "notebook_path")
_PATCH_KEYS = ("patchText", "patch", "input", "command")


def targets_of(tool: str, arguments: object) -> list[str]:
    """The command that was run, or the files that were edited. Any other tool has one empty target."""
    given = arguments if isinstance(arguments, dict) else {"patch": arguments}
    if tool == SHELL:
        return [str(given.get("command") or "")]
    if tool != EDIT:
        return [""]
    paths = [str(given[key]) for key in _PATH_KEYS if given.get(key)]
    return paths[:1] or [path for key in _PATCH_KEYS for path in PATCHED.findall(str(given.get(key)))] or [""]


def failed_quietly(command: str, output: str) -> bool:
    """For a command whose exit status is hidden. One that only shows a file has not failed by what the file says."""
    return bool(_FAILURE.search(output)) and not (command and only_looks(command))


def called(call: Turn, targets: list[str], error: str | None) -> list[Turn]:
    """`call` gives the id, the tool, the time and the place. It failed if there is an `error`, even an empty one."""
    done = replace(call, text=spoken(error or "", LONGEST_ERROR), failed=error is not None)
    return [replace(done, id=digest(call.id, target), target=spoken(target, LONGEST_COMMAND)) for target in targets]


def refused(call: Turn, targets: list[str], reason: str) -> list[Turn]:
    if not (words := typed(reason)):
        return []
    return [replace(call, speaker=Speaker.PERSON, text=words, target=spoken(targets[0], LONGEST_COMMAND))]


def answered(call: Turn, question: str, answer: str, ids: tuple[str, str] | None = None) -> list[Turn]:
    """`ids` are those of the two turns, for a reader whose turns stores know by other ids."""
    question, answer = spoken(question), typed(answer)
    if not answer:
        return []
    asking, answering = ids or (digest("asked", digest(call.id, question)), digest(call.id, question))
    said = replace(call, id=answering, speaker=Speaker.PERSON, text=answer, tool="")
    if not question:
        return [said]
    asked = replace(call, id=asking, speaker=Speaker.ASSISTANT, text=question, tool="")
    return [asked, replace(said, tool=QUESTION, target=question)]
