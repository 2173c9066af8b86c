"""Real transcripts, repeated to a size, with words of their own in each copy so that no cache can serve the next."""

import json
import re
from itertools import count
from pathlib import Path
from string import ascii_lowercase

_UUID = re.compile(r"\b[0-9a-f]{8}(?=(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b)")
# The first space of each line and of each sentence.
_SPACE = re.compile(r"(?:^|(?<=[.!?] ))\w+ ", re.M)
_MARK = "\ue000"


def repeat(source, target, megabytes):
    """`source` is a folder of Claude Code's projects. Returns the megabytes written."""
    templates = {path.relative_to(source): _template(path) for path in sorted(Path(source).rglob("*.jsonl"))}
    size = 0
    for copy in count():
        if size >= megabytes * 1e6:
            break
        word = "zo" + "".join(ascii_lowercase[copy // 26**n % 26] for n in range(3))

        def own_id(found, copy=copy):
            return f"{int(found[0], 16) ^ copy:08x}"

        for name, template in templates.items():
            path = Path(target, _UUID.sub(own_id, str(name)))
            path.parent.mkdir(parents=True, exist_ok=True)
            size += path.write_bytes(_UUID.sub(own_id, template).replace(_MARK, word).encode())
    return size / 1e6


def _template(path):
    lines = (_marked(json.loads(line), "") for line in path.read_text().split("\n") if line.strip())
    return "".join(json.dumps(line, ensure_ascii=False, separators=(",", ":")) + "\n" for line in lines)


def _marked(value, key):
    if isinstance(value, dict):
        return {name: _marked(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_marked(item, key) for item in value]
    return _SPACE.sub(rf"\g<0>{_MARK} ", value) if isinstance(value, str) and key in ("text", "content") else value
