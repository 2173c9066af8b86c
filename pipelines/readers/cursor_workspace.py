"""Which folder a Cursor transcript was written in.

Cursor records only a slug of the path, in which `/`, `-`, `.` and `_` all look alike.
"""

import json
import os
import re
from contextlib import suppress
from pathlib import Path, PurePosixPath

TRANSCRIPTS = "agent-transcripts"
_PATH = re.compile(r'"(/[^"\\\n]{1,1000})"')
_SEARCHED_BYTES = 1 << 20


def workspace_of(transcript: Path) -> str:
    """Empty for a transcript that was taken out of Cursor's folders."""
    project = next((folder.parent for folder in transcript.parents if folder.name == TRANSCRIPTS), None)
    if project is None:
        return ""
    slug = _slug(project.name)
    return _trusted(project) or _mentioned(transcript, slug) or _on_disk("/", slug) or f"/{project.name}"


def _slug(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", path).strip("-")


def _trusted(project: Path) -> str:
    """Cursor's CLI notes the path when the folder is trusted. The editor does not."""
    try:
        return str(json.loads((project / ".workspace-trusted").read_bytes())["workspacePath"] or "")
    except (OSError, ValueError, KeyError, TypeError):
        return ""


def _mentioned(transcript: Path, slug: str) -> str:
    """The paths that tools were given also tell of a folder that is gone, or is on another machine."""
    with suppress(OSError), transcript.open("rb") as file:
        for path in map(PurePosixPath, _PATH.findall(file.read(_SEARCHED_BYTES).decode(errors="replace"))):
            for folder in (*reversed(path.parents), path):
                if _slug(str(folder)) == slug:
                    return str(folder)
    return ""


def _on_disk(folder: str, slug: str) -> str:
    with suppress(OSError):
        for name in sorted(os.listdir(folder), reverse=True):  # `app` before `.app`
            step, path = _slug(name), os.path.join(folder, name)
            if step == slug and os.path.isdir(path):
                return path
            if step and slug.startswith(f"{step}-") and (found := _on_disk(path, slug[len(step) + 1 :])):
                return found
    return ""
