"""The command that a sentence forbids, as a rule's pattern."""

import re

_PROGRAMS = """git gh npm pnpm yarn npx pip pip3 uv poetry cargo docker docker-compose kubectl helm terraform pulumi aws
    gcloud az fly vercel wrangler heroku rm sudo chmod psql mysql redis-cli prisma alembic rails rake mvn gradle pytest
    brew apt apt-get systemctl rsync ssh curl""".split()
# These are English too, so they count only after "run".
_ALSO_WORDS = ("make", "go", "just", "kill")
_FORBIDDING = re.compile(
    r"(?i:\b(?:never|don['’]?t|(?:do|must|should) not|avoid|stop(?= \w+ing )"
    r"|ask(?: me)?(?: first)? before)"
    r"(?:,? ever)? "
    r"(?:(?P<runs>(?:run|running|execute|executing) )|(?:use|using|do|call) )?)"
    r"(?:`(?P<code>[^`\n]{2,80})`|(?P<force>(?i:force[- ]push)\w*)"
    r"|(?P<words>(?:(?:[\w./:=-]*[\w/]|\.)(?![\w/]) ?){1,6}))"
)
_PLACE = re.compile(r"\s*(?:against|on|in|to) (?:the )?(staging|prod|main|master|live)(?:uction)?\b(?!,? (?:or|and) )")
_WITH_A_FLAG = re.compile(r"\s*with `?(--?\w[\w-]*)")
# A pattern cannot hold a condition. Asking the person is no condition, since that is what the rule does.
_CONDITION = re.compile(
    r"\s*(?:with|without|unless|until|before|after|while|when|if|for)\b"
    r"(?!.*(?:\bask|\bme\b|\bmy\b|\bI\b))"
)
_MOST_PLAIN_WORDS = 3
_ENDS_A_COMMAND = re.compile(
    r" (?:against|on|in|to|for|from|with|without|unless|until|before|after|while|when|if|and|or|but|here|directly|again"
    r"|yourself|anymore|at|as|by|because|since|it|the|this|that|a|an|is|are|ever|use|commands?|locally|manually)\b.*"
)


def forbidden_by(text: str) -> str:
    """The pattern for a command that the text forbids, or else nothing."""
    for found in _FORBIDDING.finditer(text):
        command = "git push --force" if found["force"] else found["code"] or _command(found["words"])
        first, *rest = command.split() or [""]
        is_a_program = first in _PROGRAMS or first.startswith("./") or first.endswith(".sh")
        if (is_a_program or found["code"] or first in _ALSO_WORDS) if found["runs"] else (is_a_program and rest):
            after = text[found.start("words") + len(command) if found["words"] else found.end() :]
            if flag := _WITH_A_FLAG.match(after):
                return f"{command.strip()} {flag[1]}"
            is_prose = not found["code"] and sum(map(str.isalpha, command.split())) > _MOST_PLAIN_WORDS
            if not (is_prose or _CONDITION.match(after)):
                return command.strip() + (f"*{place[1]}*" if (place := _PLACE.match(after)) else "")
    return ""


def _command(words: str) -> str:
    return re.sub(r"(?<=[^ ])\. .*|(?<=[^ ])\.$", "", _ENDS_A_COMMAND.sub("", words))
