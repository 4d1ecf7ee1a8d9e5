"""How a person put something: as a rule, as a prohibition, or as a report of trouble. These lists only refine."""

import re

# Words in code or quotation marks are mentioned, not said.
_QUOTED = re.compile(r'`[^`\n]*`|"[^"\n]*"|“[^”\n]*”|「[^」\n]*」|^>.*', re.MULTILINE)
_OPENING = r"(?:^(?:\w+: )?|[.!,;-]\s|\b(?:and|e|y|et)\s)\W*(?:(?:please|also|just|por[ ]favor|bitte)[ ])?"
# "Always" and "never" also describe what a program does, so they count only where they open a clause or bind.
_RULE = re.compile(
    rf"""{_OPENING}(?:always|never(?![ ]mind)|sempre|nunca|siempre|toujours|jamais|immer|niemals|всегда|никогда)\b
        (?![ ]\w+(?:[^sua\W]s|[^e\W]ed)\b)
    |\b(?:you|we)[ ](?:(?:should|must|need[ ]to|have[ ]to)[ ](?:always|never)|must[ ]not|(?:always|never)[ ]use)\b
    |\b(?:should|must)(?:[ ]not|n't)\b.{{0,40}}\bever\b|\b(?:don't|do[ ]not)[ ]ever\b
    |\bmake[ ]sure[ ](?:to|you)[ ]always
    |\b(?:from[ ]now[ ]on|going[ ]forward|as[ ]a[ ]rule|(?:whenever|every[ ]time)[ ]you)\b
    |\b(?:i[ ](?:always[ ])?prefer|prefiro|prefiero|je[ ]préfère)[ ]
        (?!\d|\w\b|(?:option|the|this|that|it|your|ess[ae]|isso|assim|el|la|le|ce|cette|ça)\b)
    |(?:^|,[ ])(?:in[ ](?:the[ ])?future|next[ ]time|remember(?::|[ ]that|[ ]to))
    |\b(?:a[ ]partir[ ]de[ ]a[gh]ora|daqui[ ](?:pra|para)[ ]frente|de[ ]ahora[ ]en[ ]adelante
        |désormais|dorénavant|à[ ]l'avenir|ab[ ](?:jetzt|sofort)|впредь|отныне)\b
    |(?:今後|これから|次回から)は|(?:必ず|常に|毎回).*(?:して|すること|ください)|以后(?:都|请|要|不|别)|今后|每次都要|务必|记住|永远不要
    |앞으로는|항상.*(?:줘|세요)""",
    re.VERBOSE,
)
_NEGATION = re.compile(
    r"\b(?:not|never|no(?= (?:need|more|\w+s)\b)|without|avoid|skip|stop|dont"
    r"|não|nunca|sem|sin|ne|pas|jamais|sans|nicht|keine?n?|ohne|не|без)\b"
    r"|n't|不要|不用|(?<![特区级分识类个])别|禁止"
)
_BAN = re.compile(r"\W*(?:please )?(?:don['’]?t|do not|avoid|no more|stop \w+ing)\b(?! worry)")
_NEGATED_AT_THE_END = re.compile(r"ないで|不要です|禁止|지 ?마")
# "Didn't you run the linter?" asks for it, and "why did you add comments?" forbids them.
_MISSED = re.compile(
    r"\b(?:(?:did|have)(?:n't| not) you|you (?:still )?(?:did|have)(?:n't| not)|(?:did|have) you not)\b"
)
_REMINDER = re.compile(r"\b(?:don'?t|do not|never) forget\b")
_UNWANTED = re.compile(r"\bwhy (?:did|do|are|would) you\b(?! not)")
_TROUBLE = re.compile(
    r"""\b(?:fail\w*|errors?|broken?|crash\w*|conflicts?|(?:not|doesn't|didn't)[ ]work\w*|erros?
    |exit\w*[ ](?:with|code)|timed[ ]out|not[ ]found|falh\w+|fall[ao]\w*
    |erreurs?|échou\w+|fehler\w*|ошибк\w+)\b|エラー|失敗|报错|失败|오류""",
    re.VERBOSE,
)
_ENQUIRY = re.compile(
    r"""^\W*(?:(?:ok|so|and|but|e|et|y)\W+)*
    (?:how(?![ ]about)|what(?![ ]about)|where|which|when[ ](?:is|are|did)|who|como|qual|onde|o[ ]que|por[ ]que|cómo|qué
        |pourquoi|où|quel(?:le)?|comment(?=.*\?)|warum|wie|почему)\b
    |なぜ|どうして|どこ|为什么|怎么|是什么""",
    re.VERBOSE,
)
_OF_THE_MOMENT = re.compile(r"\d|https?:|\b(?:it|this|that|these|them|here|now|yet|for the)\b")
_DESCRIPTION = re.compile(
    r"""\W*(?:(?:ok(?:ay)?|so|and|but|also|now|yeah|hm+)\W+)*
    (?:the|this|that|these|it|there'?s?|here|my|our|an?|some|i|for|in|on|with|when|if|because|since|so
        |o|os|isso|esse|essa|está|el|le|la|les|il|c'est|j'ai|ça
        |\w+[^e\W]ed|(?:\S+[ ]){0,3}(?:is|are|was|were))\b
    (?!.*\b(?:should|must|needs?|want|like|please|let'?s|will|can[ ](?:you|we))\b)""",
    re.VERBOSE,
)


def without_quotations(text: str) -> str:
    """Return the text in the form that the other functions take: in lower case, and without what it only quotes."""
    return _QUOTED.sub(" ", text.lower().replace("’", "'")).strip()


def states_a_rule(said: str) -> bool:
    return not said.endswith(("?", "？")) and _RULE.search(said) is not None


def opens_with_a_ban(said: str) -> bool:
    return _BAN.match(said) is not None


def reports_trouble(said: str) -> bool:
    return _TROUBLE.search(said) is not None


def asks_for_nothing(said: str) -> bool:
    """Return whether the text reports trouble or asks for information, and so requests no work."""
    return bool(_TROUBLE.search(said) or _ENQUIRY.search(said))


def describes(said: str) -> bool:
    """Return whether the text opens as a remark does, and not as a request. This works for only a few languages."""
    return _DESCRIPTION.match(said) is not None


def is_of_the_moment(said: str) -> bool:
    """Return whether the text points at the matter in hand, and so would mean little on another day."""
    return _OF_THE_MOMENT.search(said) is not None


def split_at_negation(said: str) -> tuple[str, str]:
    """Return what the text asks for, and what it asks not to be done."""
    if _MISSED.search(said):
        return said, ""
    said = _REMINDER.sub("", said)
    if _NEGATED_AT_THE_END.search(said) or _UNWANTED.search(said):
        return "", said
    found = _NEGATION.search(said)
    return (said[: found.start()], said[found.end() :]) if found else (said, "")
