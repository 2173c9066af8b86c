"""The texts that releases before origins made of a Markdown file.

Their memories name no file, but their ids come from these texts. So this has to stay as it was.
"""

import re
from collections.abc import Iterator

from pipelines import markdown

_BULLET = re.compile(r"(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\] )?")
_BLOCK = re.compile(
    r"```.*?(?:```|\Z)|(?:(?!```)[^\n]*\S[^\n]*\n?)(?:(?![-*+•] |\d+[.)] |```)[^\n]*\S[^\n]*\n?)*", re.S
)


def texts(body: str) -> Iterator[str]:
    for heading, section in markdown.sections(body):
        title, lead = heading.rpartition(" › ")[2], ""
        for block in map(str.strip, _BLOCK.findall(section)):
            is_code, bullet = block.startswith("```"), _BULLET.match(block)
            if re.fullmatch(r"[-=*_ ]+|@\S+", block):
                continue
            if block.endswith(":") and not bullet and len(block) < 200:
                lead = " ".join(block.split())
                continue
            text = " ".join(block[bullet.end() if bullet else 0 :].split())
            if is_code:
                text = block.partition("\n")[2].rstrip("`").strip()
            if lead and (is_code or bullet):
                yield f"{lead} {text}"
            elif title and (is_code or len(text.split()) < 4):
                yield f"{title}: {text}"
            else:
                yield text
            lead = lead if bullet else ""
