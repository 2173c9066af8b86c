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

# What is done with git, in plain words.
_ACTIONS = {
    r"force[- ]push(?:es|ing)?": "git push --force",
    r"push(?:es|ing)?": "git push",
    r"commit(?:s|ting)?": "git commit",
    r"amend(?:s|ing)?": "git commit --amend",
    r"rebas(?:es?|ing)": "git rebase",
    r"stash(?:es|ing)?": "git stash",
    r"cherry[- ]pick(?:s|ing)?": "git cherry-pick",
    r"hard[- ]reset(?:s|ting)?|reset(?:ting)? --hard": "git reset --hard",
    r"merg(?:e|ing) (?:(?:an?|the|my|your) )?(?:PR|pull request)s?": "gh pr merge",
    r"(?:open|creat|rais)(?:e|ing)? (?:an? |the )?(?:PR|pull request)s?": "gh pr create",
    r"merg(?:es?|ing)": "git merge",
    r"delet(?:e|ing) (?:an? |any |my )?branch(?:es)?": "git branch -[dD]",
    r"(?:skip(?:ping)?|bypass(?:ing)?) (?:the )?(?:(?:git|(?:pre-)?commit) hooks?|pre-commit)": "git --no-verify",
    r"(?:use|using|pass|passing) `?--no-verify`?": "git --no-verify",
}
_TRUNKS = r"main|master|trunk|develop|dev|staging|production|prod|release"
_PLAINLY = re.compile(
    r"(?:\b(?:never|don['’]?t|(?:do|must|should) not|(?:must|should)n['’]t|avoid|stop(?= \S+ing\b)"
    r"|(?:ask|check with)(?: me)?(?: first)? before(?: you)?)"
    r"|(?:^|(?<=[.;:] ))no(?: more)?(?= \S+(?: \S+)?(?:s|ing)\b))"
    r"(?:,? (?:ever|directly|direct|automatically|just))*[ ](?:auto-?)?(?:commit(?:ting)?(?: or | and |/)(?=push))?"
    rf"(?:{'|'.join(f'(?P<a{i}>{action})' for i, action in enumerate(_ACTIONS))})"
    r"(?: (?:anything|(?:(?:any|the|your|my) )?(?:code|changes|commits?|work)|directly|straight|yourself|automatically"
    r"|on your own|by yourself|for me|here|again|ever|at all|in this (?:repo|repository|project)))*"
    rf"(?: (?:to|on|into|onto) (?:the )?`?(?:(?:origin[/ ])?(?P<branch>{_TRUNKS})`?(?P<more>(?:,? or | and |/)`?\w+`?)?"
    r"(?: branch(?:es)?)?|remote|origin|GitHub)(?: directly| yourself)?)?"
    # It ends here, or goes on with a reason or with asking the person. Anything else narrows it.
    r"(?=\s*(?:$|[.;!](?!\w)|[(—–]|- |because\b|since\b)|[,:] (?!unless|until|except|if|when|without|before)"
    r"|,? (?:without|unless|until|before) [^.;,]*\b(?:ask\w*|told|me|my|I|permission|approval|confirm\w*|user)\b)",
    re.I,
)


def forbidden_by(text: str) -> str:
    """The pattern for a command that the text forbids, or else nothing."""
    return _named_command(text) or _plain_action(text)


def _plain_action(text: str) -> str:
    """Only a push names its branch, so no pattern fits a commit or a merge to one."""
    for found in _PLAINLY.finditer(text):
        command = next(command for i, command in enumerate(_ACTIONS.values()) if found[f"a{i}"])
        if not found["branch"] or (command.startswith("git push") and found["more"]):
            return command
        if command.startswith("git push"):
            return f"{command}*[ :+]{found['branch'].lower()}"
    return ""


def _named_command(text: str) -> str:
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
