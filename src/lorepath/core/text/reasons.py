"""The English in which a sentence gives a reason or states a choice."""

import re

_BECAUSE = re.compile(
    r"\b(?:because|so that|since (?!\d|v\d|the last|then)|in order to|otherwise|(?:to|this|which|that|it) "
    r"(?:avoids?|prevents?|keeps|ensures|lets|allows|means)|avoids|avoiding|prevents|preventing"
    r"|so (?:a|an|the|it|we|they|no|each|every|there)\b)",
    re.IGNORECASE,
)
_CHOOSES = re.compile(
    r"\b(?:we|I) (?:have |deliberately )?(?:chose|chosen|decided|opted|settled on|went with|picked)\b"
    r"|^(?:chose|decided|opted|went with)\b|\b(?:was|were) chosen\b",
    re.IGNORECASE,
)


def gives_reason(sentence: str) -> bool:
    return _BECAUSE.search(re.sub(r"`[^`]*(?:`|$)", "", sentence)) is not None


def reason_clause(sentence: str) -> str:
    """Return the part of a sentence that says why, which is empty if it has none."""
    match = _BECAUSE.search(sentence)
    clause = re.sub(r"(?i)^(?:because|since) ", "", sentence[match.start() :]) if match else ""
    is_in_brackets = clause.count(")") > clause.count("(")
    return clause[: clause.rindex(")")] if is_in_brackets else clause


def states_choice(sentence: str) -> bool:
    """Return whether a sentence says in so many words that something was decided."""
    return _CHOOSES.search(sentence) is not None and not sentence.endswith("?")
