"""Turns of phrase that show whether a sentence is meant to last. The classifier learns how much each counts."""

import re


def _words(pattern: str) -> re.Pattern[str]:
    """Whole words only. A space in the pattern is a space; line breaks are layout."""
    joined = re.sub(r"\n {4}", "", pattern)
    return re.compile(rf"(?<![a-zäöüéñ])(?:{joined})(?![a-zäöüéñ])", re.I)


REMEMBER = _words(
    r"""(?<!i )(?<!n't )(?<!you )(?<!can )(?<!to )(?<!not )(?<!should )remember(?! (?:me|when|how|what|why|if|the last))
    |keep in mind|bear in mind|note (?:for (?:later|the future|next time|future)|to self)|make a note|for future reference
    |for the record|from now on|from here on(?: out)?|going forward|moving forward|henceforth|in (?:the )?future
    |for next time|(?:house|ground|hard|new|standing|golden) rule|as a rule|rule of thumb|never forget
    |(?:rule|decision|convention|policy|gotcha)(?=:)
    |merke? dir|ab (?:jetzt|sofort)|in zukunft|künftig|denk dran|recuerda|a partir de ahora|de ahora en adelante
    |ten en cuenta|retiens|souviens-toi|rappelle-toi|à partir de maintenant|désormais|dorénavant|à l'avenir
    |lembre(?:-se)?|lembra|a partir de agora|daqui (?:pra|para) frente|ricorda(?:ti)?|d'ora in poi|onthoud|voortaan
    |zapamiętaj|pamiętaj|od teraz|kom ihåg|unutma|bundan sonra|запомни\w*|впредь|отныне"""
)
REMEMBER_CJK = re.compile(r"记住|記住|以后|以後|今后|从现在|牢记|覚えて|今後|これからは|기억해|앞으로")
STANDING_FOREIGN = re.compile(
    r"\b(?:immer|niemals|nie|grundsätzlich|ausschließlich|siempre|nunca|jamás|toujours|jamais|sempre|altijd|nooit|zawsze"
    r"|nigdy|alltid|aldrig|asla|всегда|никогда|entschieden|decidimos|décidé|usamos|utilizamos|(?:verwenden|nutzen|benutzen)"
    r" wir|wir (?:verwenden|nutzen|benutzen)|on utilise|nous utilisons|usiamo|используем)\b"
    r"|必须|必須|一律|永远|总是|始终|禁止|统一|不允许|都要|都用|决定|約定|约定|规范|必ず|常に|絶対|ことにし|統一|항상|절대|반드시",
    re.I,
)
PASSING = _words(
    r"""for now|for the moment|for today|this time|just this once|this once|right now|at the moment|today|tonight
    |temporar(?:y|ily)|this (?:morning|afternoon|evening|week|session|run|pr|commit|task|ticket|one|demo|spike)
    |for the (?:demo|time being|next (?:hour|few \w+))|in (?:an|a few|\d+) (?:hours?|min\w*)|tomorrow|not yet|just yet|yet$
    |until (?:i|we|the \w+ (?:is|are|finish\w*)|lunch|monday|friday)|one-off|throwaway|while i(?:'m)?|currently
    |heute|erstmal|vorerst|diesmal|por ahora|esta vez|hoy|pour l'instant|cette fois|aujourd'hui|por enquanto|hoje
    |per ora|сегодня|пока"""
)
PASSING_CJK = re.compile(r"这次|這次|暂时|今天|先不|先别|今回|とりあえず|今日|一旦|이번만|오늘|일단")
UNREAL = _words(
    r"""what if|suppose|imagine|hypothetically|pretend|in theory|maybe|perhaps|might|wonder(?:ing)?|someday|some day|one day
    |thinking (?:about|of)|considering|toying|tempted|not sure|haven't decided|undecided|if we (?:ever|were|had|went|switched)
    |would be (?:nice|cool|great)|experiment|i wish|i guess|eventually|at some point|kidding|joking|jk|lol|haha|lmao|/s"""
)
ELSEWHERE = _words(
    r"""(?:my|our|the|a|his|her) (?:last|old|previous|former|first|other) (?:company|job|team|employer|boss|manager|gig|shop
    |place|client|startup|lead)|back (?:in the day|when)|i (?:once |just )?(?:read|heard|saw)|(?:a|my) (?:friend|buddy|professor)
    |some (?:people|teams|folks)|(?:blog|article|tutorial|book|talk|tweet|thread|guy|someone)(?: \w+){0,3} (?:says?|said|claims?|argues?)
    |(?<!the team )(?<!legal )(?:thinks|reckons|believes|suggested|keeps saying)|according to|years ago|fictional"""
)
QUESTION = re.compile(
    r"[?？]\W*$|\b(?:figure out|find out|tell me|any idea) (?:why|what|where|how)\b|^(?:(?:and|but|so|ok|hey|hm+),? )*(?:(?:why|how|what|where|which|who|when)(?:'s|(?: (?!we|i|you)\w+)? (?:am|is|are|do|does|did|was"
    r"|would|should|can|about|many|much|if|come))\b|(?:should|shall|do|does|did|is|are|would|could|can|was|will|have)"
    r" (?:we|i|it|this|that|the|there|they)\b)",
    re.I,
)
RETRACTION = _words(
    r"""(?<!n't )(?<!i )(?<!never )(?<!not )(?<!always )(?<!often )(?<!you )(?<!to )(?<!we )forget|disregard|scratch (?:that|what|the)
    |ignore (?:what i|my (?:earlier|previous|last)|(?:that|the)(?: [\w-]+){0,4} (?:rule|note|thing))|i take (?:that|it) back
    |never ?mind (?:what|about|the|that)|(?:drop|scrap|remove|delete|kill|lift|cancel|ditch|retire)\w* (?:the|that|my|our)(?: [\w'"-]+){0,5}
     (?:rule|note|memory|restriction|convention|policy|requirement|ban|thing)|no longer (?:applies|apply|true|holds|a rule|the case|needed
    |required|necessary|need|have to)|(?:doesn't|does not|don't) (?:apply|hold|matter|need to|have to)(?: [\w-]+){0,9} any ?more
    |(?:isn't|not) (?:true|a rule|a thing|the case|needed|required) any ?more|(?:rule|restriction|freeze|ban|policy|requirement)
    (?: [\w-]+){0,6} (?:is|was|has been) (?:gone|over|lifted|dropped|dead|obsolete|scrapped|wrong)|stop remembering|unlearn
    |i was wrong (?:about|when)|vergiss|olvida|oublie|esquece|dimentica|забудь"""
)
RETRACTION_CJK = re.compile(r"忘掉|忘了.{0,20}吧|作废|忘れて|撤回")
CHANGE = _words(
    r"""no longer|(?:we're|we are) off|stopped|^stop|retired|any ?more|no more|moved|moving|switch(?:ed|ing)?|migrat(?:ed|ing)|chang(?:ed|ing)|change of plans?|replac(?:ed?|ing)
    |renamed|(?:is|are|'s|it's|we|we're|they) now|now (?:\w+s|on|at|in|use|live|run|go)|now\W*$|these days|nowadays|going back|back to|revert\w*
    |bumped|raised|lowered|increased|reduced|upgraded|downgraded|dropp(?:ed|ing)|ditch\w*|took over|taken over|handed|as of|after all
    |update(?=:)|correction|actually|instead|scratch that|on second thoughts?|turn(?:s|ed) out|from now on|from here on|going forward
    |new rule|i meant|i misspoke|i was wrong|backwards|my mistake|jetzt|ab sofort|nicht mehr|ahora|ya no|maintenant|désormais|agora|теперь"""
)
CHANGE_CJK = re.compile(r"改用|改成|改为|换成|不再|迁移到|変更|移行|やめて")
EVERYWHERE = _words(
    r"""(?:any|all|every|each|whatever|whichever|across)(?: of)?(?: (?:my|our|the|other|single|all))* (?:repos?|repositor(?:y|ies)|projects?|codebases?)
    |no matter (?:the|what|which) (?:repo|project|codebase|language)|regardless of (?:the )?(?:repo|project|codebase|language)
    |not (?:just|only) (?:here|(?:in |for )?this (?:one|repo|project))|globally|global (?:rule|preference)|wherever (?:we|i|you)
    |(?:goes|applies|holds|true|that's|this is|i mean) everywhere|any (?:code|text) you (?:ever )?write|(?:anything|everything|whatever) (?:you write for me|we work on|i work on|we're working)
    |(?:personal|general) (?:preference|rule|thing)|about me|(?:allen|jedem) (?:meinen )?(?:projekt|repo)\w*|(?:todos (?:mis|los)|cualquier) (?:proyecto|repo)\w*
    |tous (?:mes|les) (?:projets|dépôts)|todos os (?:meus )?projetos|во всех (?:моих )?проектах"""
)
EVERYWHERE_CJK = re.compile(r"(?:所有|任何|每个)的?(?:项目|仓库)|(?:すべて|全て|どの)の?プロジェクト|모든 프로젝트")
PERSONAL = _words(
    r"""call me|my (?:name|pronouns|time ?zone|editor|shell|native language) (?:is|are)|i(?:'m| am) (?:\w+-?\w* )?(?:colou?r.?blind|dyslexic|blind)
    |screen reader|(?:answer|reply|respond|talk|speak|explain\w*)(?: things)? (?:to me|in (?:english|german|spanish|french|plain|chinese|japanese))
    |your (?:answers|replies|responses|explanations|summaries)|(?:short|brief|concise|terse|long)(?:er)? (?:answers|replies|explanations)
    |apologi[sz]\w+|preamble|flatter\w*|in general,? i|i generally|i personally|on my (?:machines?|laptop|mac)"""
)
THIS_PROJECT = _words(
    r"""(?<!not just )(?<!not only )(?<!not just in )(?:here|this (?:repo\w*|project|codebase|app|site|service|team|client|package|library))"""
)
ACKNOWLEDGED = _words(
    r"""noted|understood|you're right|sorry|my mistake|good point|thanks for|got it|good to know|will do|i'll (?:remember|keep|stick|always|never|avoid|make sure)|i won't
    |from now on|going forward|in (?:the )?future|next time|verstanden|entendido|compris|anotado|notiert"""
)
PROTEST = re.compile(
    r"^\W*(?:no+\b|nope|ugh|argh|stop|wait|whoa|wrong|not (?:that|like|there)|that's (?:not|wrong)|again\b|hold on|careful"
    r"|please (?:don't|stop)|don't|never|i (?:told|said|already)|you (?:keep|did it again|forgot|skipped)|nein|non\b)",
    re.I,
)

# Soft cues: features for the classifier, with no power of their own.
SOFT = {
    "always": _words(r"always|never|ever|every time|each time|whenever|at all times|no exceptions|by default|under no"),
    "every": _words(r"every|all|any|each|everything|anything|nothing|everywhere|anywhere|nobody|only|exclusively"),
    "must": _words(r"must|mustn't|ha(?:s|ve) to|needs?|requires?|required|mandatory|(?:not )?allowed|forbidden|banned|off.limits"),
    "we": _words(r"we(?:'re| are|'ve)?(?: \w+)? (?:use|using|keep|store|run|deploy|write|put|do|don't|prefer|follow|name|pin|on|support|target|ship)"),
    "decided": _words(r"decided|agreed|settled|going with|go with|stick(?:ing)? (?:with|to)|standardi[sz]\w+|chose|picked|final|signed off|adopt\w*|staying"),
    "taste": _words(r"prefer\w*|rather|hate|dislike|can't stand|i like|i don't like|not a fan|pet peeve|drives me|annoy\w+"),
    "norm": _words(r"conventions?|policy|rules?|standard|house style|style guide|on purpose|deliberate\w*|intentional\w*|by design|legal|compliance"),
    "aside": _words(r"fyi|btw|by the way|heads.up|note|just so you know|for context|careful|beware|watch out|warning|important|psa|reminder"),
    "place": _words(r"lives?|owns?|owned|maintain\w+|belongs?|hosted|generated|source of truth|go(?:es)? (?:in|through|under|via|to)|comes? from|means|stands for|called|vendored"),
    "contrast": _words(r"instead of|rather than|, not|, never|not \w+,"),
    "why": _words(r"because|otherwise|or else|since|unless|or it|or the"),
    "order": _words(r"before|after|first|when|if"),
    "negative": _words(r"don't|do not|stop|avoid|no|not|can't|cannot|won't|doesn't"),
    "task": re.compile(
        r"^(?:(?:ok|okay|now|then|and|also|please|just|next|great|let's|can you|could you),? )*(?:add|have each|fix|make|change|update|write"
        r"|create|remove|delete|rename|run|show|check|look|find|explain|move|implement|refactor|commit|push|try|open|bump|set"
        r"|build|give|list|tell|revert|undo|install|deploy|merge|read|go|print|draft|generate|convert|replace|clean|split|help)\b",
        re.I,
    ),
    "fault": _words(r"broken|fail(?:s|ing|ed)?|crash\w*|bug|wrong|missing|slow|still|seems?|looks?|getting|shows?|throws?|returns?|isn't working|doesn't work"),
    "pointing": _words(r"this|that|these|those|it"),
    "interface": _words(r"button|page|modal|header|footer|icon|colou?r|font|dropdown|screen|label|tooltip|spinner|banner|sidebar|form|chart|column"),
    "session": _words(r"above|earlier|previous|just (?:now|did|added|pushed)|somehow|going to|this (?:idea|approach|proposal|plan)|you (?:wrote|added|said)|should"),
    "chat": re.compile(r"^(?:i|my|i'm|i've|i'll|thanks|thank|nice|cool|great|wow|oh|hm+)\b", re.I),
    "project": THIS_PROJECT,
    "everywhere": EVERYWHERE,
    "personal": PERSONAL,
    "change": CHANGE,
    "remember": REMEMBER,
    "passing": PASSING,
    "unreal": UNREAL,
    "retraction": RETRACTION,
}  # fmt: skip

_FOREIGN_WORDS = frozenset(
    """der die das den dem ist und wie ein eine nicht bitte um mit wir ich auf zu el los las la del que por para
    en un una de con es le les des est une pour dans du et je nous uma os na da neste nunca sempre siempre
    qual com il di che het een niet nie""".split()
)
_ENGLISH_WORDS = frozenset("""the is are we to of and in for it that with not use always never our on you i""".split())
_REQUEST = re.compile(r"\b(?:can|could|would|will) you\b.{0,20}\b(?:always|never|stop|remember|not)\b", re.I)
_CONTRASTED = re.compile(
    r"\b(?:not|n't) (?:just|only) (?:for )?(?:today|this|now)|\b(?:as of|starting|from) (?:today|this)", re.I
)
_TOLD = re.compile(r"\b(?:decided|agreed|moved|switched|changed|migrated|renamed|announced|retired)\b", re.I)


def is_explicit(sentence: str) -> bool:
    """The writer asks in so many words for it to be kept."""
    return bool(REMEMBER.search(sentence) or REMEMBER_CJK.search(sentence))


def is_retraction(sentence: str) -> bool:
    return bool(RETRACTION.search(sentence) or RETRACTION_CJK.search(sentence)) and not is_question(sentence)


def is_change(sentence: str) -> bool:
    return bool(CHANGE.search(sentence) or CHANGE_CJK.search(sentence))


def is_question(sentence: str) -> bool:
    return bool(QUESTION.search(sentence)) and not _REQUEST.search(sentence)


def is_passing(sentence: str) -> bool:
    found = PASSING.search(sentence) or PASSING_CJK.search(sentence)
    return bool(found) and not (_CONTRASTED.search(sentence) or _TOLD.search(sentence))


def is_not_meant(sentence: str) -> bool:
    """A question, a supposition, someone else's practice, or something for the moment only."""
    if is_question(sentence) or ELSEWHERE.search(sentence):
        return True
    if is_passing(sentence):
        return not (is_explicit(sentence) and SOFT["always"].search(sentence))
    return bool(UNREAL.search(sentence)) and not is_explicit(sentence)


def holds_everywhere(memory: str, message: str) -> bool:
    """Whether a statement is about the person and not about the project."""
    if EVERYWHERE.search(memory) or EVERYWHERE_CJK.search(memory):
        return True
    return not THIS_PROJECT.search(message) and bool(PERSONAL.search(memory))


def is_english(sentence: str) -> bool:
    """The classifier and MiniLM know no other language."""
    if sum(c > "\u036f" and c.isalpha() for c in sentence[:80]) > 3:
        return False
    words = re.findall(r"[^\W\d]+", sentence.lower())
    foreign = sum(word in _FOREIGN_WORDS or not word.isascii() for word in words)
    return foreign < 2 or foreign <= sum(word in _ENGLISH_WORDS for word in words)
