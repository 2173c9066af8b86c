"""Turns of phrase that hold a judge back. None of them ever makes a sentence worth keeping."""

import re


def _words(pattern: str) -> re.Pattern[str]:
    """Whole words only. A space in the pattern is a space; line breaks are layout."""
    joined = re.sub(r"\n {4}", "", pattern)
    return re.compile(rf"(?<![a-zäöüéñ])(?:{joined})(?![a-zäöüéñ])", re.I)


_PASSING = _words(
    r"""for now|for the moment|for today|this time|this once|right now|at the moment|today|tonight|temporar(?:y|ily)
    |(?:for|in) this (?:session|run|pr|commit|task|ticket|one)|for the time being|(?:un)?till? (?:i|we)\S*|tomorrow
    |not yet|just yet
    |heute|erstmal|vorerst|diesmal|por ahora|esta vez|hoy|pour l'instant|cette fois|aujourd'hui|por enquanto|hoje
    |per ora|сегодня|这次|這次|暂时|今天|今回|とりあえず|今日|이번만|오늘"""
)
_NOT_ONLY_NOW = _words(
    r"not (?:just|only) (?:for )?(?:today|this|now)|(?:as of|starting|from) today|decided|agreed|always|never"
)
_REQUEST = re.compile(r"\b(?:can|could|would|will) (?:you|u|we)\b|\b(?:please|pls|remember)\b", re.I)
_ASKS = re.compile(
    r"[?？]\W*$|^(?:(?:and|but|so|ok|hey|hm+),? )*(?:why|how|what|where|which|who)(?:'s| (?:is|are|do|does|did"
    r"|would|should|if))\b"
    r"|^(?:should (?:we|i)|does (?:it|this|that|any\w+)|(?:do|did|are) (?:we|you|they|people|ppl)|is (?:it|this"
    r"|that|there))\b",
    re.I,
)
_SUPPOSES = re.compile(
    r"^\W*(?:maybe|perhaps|suppose|imagine)\b|\b(?:i wish|i wonder|what if|if only|not sure (?:if|whether)"
    r"|(?:might|may) have)\b"
    r"|\bif (?:we|i|you|they) (?:had|were|went|\w+[^e]ed)\b.{0,200}(?:\bwould|\bcould|'d)\b",
    re.I,
)
_LEANS = re.compile(
    r"^(?:it|its|it's|they|they're|that|that's|those|these|he|she|otherwise|because|same|which|or)\b"
    r"|^this (?!is an? |repo|project|codebase|app|site|service|team|package|library)"
    r"|\b(?:needs?|gets?|has|have|with|add|want|use) one\W*$|\blike (?:that|this)\b|\b(?:that|this) way\b"
    r"|\b(?:do|use|touch|edit|run|skip|change|add|want|need|fix) (?:(?:that|this|those|these)(?=\W*$|,| again"
    r"| any| here))",
    re.I,
)
_PRONOUN_EARLY = re.compile(r"^(?:[\w']+ ){1,3}(?:it(?!'s| is)|them)\b", re.I)
_FAULT = _words(
    r"""hangs?|hanging|crash(?:es|ing)|broken|blank|flaky|leak(?:s|ing)|fail(?:s|ing)|tim(?:es|ing) out|keeps? \w+ing
    |(?:is|are) (?:red|off|wrong|down|slow|empty|missing)
    |(?:doesn'?t|does not|isn'?t|not|won'?t) (?:work|load|start|build|compile|show)\w*"""
)
_LESSON = _words(
    r"unless|because|if|when(?:ever)?|without|so|otherwise|instead|never|always|don'?t|must|use|needs?|first|or"
    r"|remember"
)
_TAKES_BACK = _words(
    r"""forget|disregard|scratch|never ?mind|nvm|unlearn|take (?:\w+ ){0,4}back|ignore (?:what|my|that|the)|i was wrong
    |no longer|any ?more|(?:i|we) (?:said|told|mentioned|gave)|memor(?:y|ies)|remember\w*
    |(?:rule|note) (?:about|that|on|against)
    |(?:is|are|was|were|been|'s) (?:now )?(?:over|lifted|obsolete|outdated|scrapped|cancell?ed|allowed
    |(?:fine|ok|okay) (?:now|again))
    |(?:rule|ban|restriction|freeze|policy|requirement)s? (?:is|are|was|were|has been) (?:now )?(?:gone|dropped|dead
    |wrong|off)
    |(?:drop|scrap|lift|ditch|retire|kill|cancel)\w* (?:\S+ ){1,6}(?:rule|ban|restriction|freeze
    |thing)(?! (?:from|in)\b)
    |(?:n't|not) (?:true|apply|hold|a rule|the case)|(?:we|i)(?:'ve)? (?:stopped|dropped)
    |you (?:can|may) (?:\S+ ){1,8}(?:again|now)"""
)
_HAS_ENDED = _words(r"(?:is|are|was|were|been|'s) (?:now )?(?:gone|dropped|dead|wrong|fine|ok|okay|off)")
_CHANGE = _words(
    r"""no longer|(?:we're|we are) off|stopped|retired|any ?more|no more|moved|moving|switch(?:ed|ing)|migrat(?:ed|ing)
    |chang(?:ed|ing)|change of plans?|replac(?:ed|ing)|renamed|(?<!from )(?<!for )(?<!right )(?<!^)now|these days
    |nowadays|back (?:to|on)
    |bumped|raised|lowered|increased|reduced|upgraded|downgraded|dropp(?:ed|ing)|ditch\w*|(?:took|taken) over|handed
    |as of
    |after all|update(?=:)|correction|actually|instead|scratch that|on second thoughts?|turn(?:s|ed) out|i meant
    |i misspoke
    |i was wrong|backwards|my mistake|jetzt|ab sofort|nicht mehr|ahora|ya no|maintenant|désormais|agora|теперь
    |改用|改成|改为|换成|不再|迁移到|変更|移行|やめて"""
)
_HENCEFORTH = _words(r"from now on|from here on|going forward|new rule|^stop")
_EVERYWHERE = _words(
    r"""(?:any|all|every|each|whatever|whichever|across|other)(?: of)?(?: (?:my|our|the|other|single|all))* (?:repos?
    |repositor(?:y|ies)|projects?|codebases?)
    |(?:no matter|regardless of) (?:\w+ ){0,2}(?:repo|project|codebase|language)
    |not (?:just|only) (?:here|(?:in |for )?this)
    |this (?:project|repo) or (?:not|any)|you ever|global(?:ly)?|wherever|everywhere|anywhere
    |(?:anything|everything|whatever) (?:you write|we|i)|in general|personal(?:ly)?
    |(?:allen|jedem) (?:meinen )?(?:projekt|repo)\w*|überall|(?:todos (?:mis|los)|cualquier) (?:proyecto|repo)\w*
    |tous (?:mes|les) (?:projets|dépôts)|todos os (?:meus )?projetos|во всех|(?:所有|任何|每个)的?(?:项目|仓库)
    |(?:すべて|全て|どの)の?プロジェクト|모든 프로젝트"""
)
_PERSONAL = _words(
    r"""call me|about me|my (?:name|pronouns|time ?zone|editor|shell|native language|machines?|laptop|mac)|i'm|i am
    |screen reader
    |(?:answer|reply|respond|talk|speak|explain\w*)(?: \w+)? (?:to me|in \w+)|answers|replies|responses|explanations
    |apologi[sz]\w+|preamble|flatter\w*|i generally"""
)
_THIS_PROJECT = _words(
    r"(?<!not just )(?<!not only )(?<!not just in )(?:here|this (?:repo\w*|project|codebase|app|site|service|team))"
)
_FOREIGN_WORDS = frozenset(
    """der die das den dem ist und wie ein eine nicht bitte um mit wir ich auf zu el los las la del que por para
    en un una de con es le les des est une pour dans du et je nous uma os na da neste nunca sempre siempre
    qual com il di che het een niet nie""".split()
)
_ENGLISH_WORDS = frozenset("""the is are we to of and in for it that with not use always never our on you i""".split())


def is_passing(sentence: str) -> bool:
    return bool(_PASSING.search(sentence)) and not _NOT_ONLY_NOW.search(sentence)


def is_question(sentence: str) -> bool:
    """A polite request is none."""
    return bool(_ASKS.search(sentence)) and not _REQUEST.search(sentence)


def is_asserted(sentence: str) -> bool:
    """As true from now on: not asked, supposed or for the moment."""
    return not (is_question(sentence) or is_passing(sentence) or _SUPPOSES.search(sentence))


def leans_on_context(text: str) -> bool:
    """Whether it points at something before it has named anything."""
    return bool(_LEANS.search(re.split(r"(?<=[.!?]) |(?<=.{30}), ", text)[0]) or _PRONOUN_EARLY.match(text))


def only_reports_a_fault(text: str) -> bool:
    """With no cause, condition or way around it."""
    return bool(_FAULT.search(text)) and not _LESSON.search(text) and ". " not in text


def may_take_back(text: str) -> bool:
    """Whether it could withdraw something said. An order to remove code does not, whatever the code is called."""
    text = text.replace("’", "'")
    return is_asserted(text) and (bool(_TAKES_BACK.search(text) or _HAS_ENDED.search(text)) or not is_english(text))


def only_tells_of_an_end(text: str) -> bool:
    """As "the cache is off" does, which may be a fault report."""
    return bool(_HAS_ENDED.search(text)) and not _TAKES_BACK.search(text.replace("’", "'"))


def tells_of_a_change(text: str) -> bool:
    return bool(_CHANGE.search(text))


def starts_from_now(text: str) -> bool:
    """Weaker than a change: a new rule may well stand beside the old ones."""
    return bool(_HENCEFORTH.search(text))


def may_hold_everywhere(message: str) -> bool:
    """Whether it speaks of other projects, or of the person and not of the project."""
    if _EVERYWHERE.search(message):
        return True
    return not _THIS_PROJECT.search(message) and bool(_PERSONAL.search(message))


def is_english(sentence: str) -> bool:
    if sum(c > "\u036f" and c.isalpha() for c in sentence[:80]) > 3:
        return False
    words = re.findall(r"[^\W\d]+", sentence.lower())
    foreign = sum(word in _FOREIGN_WORDS or not word.isascii() for word in words)
    return foreign < 2 or foreign <= sum(word in _ENGLISH_WORDS for word in words)
