"""What a passage's wording shows: that it is code, or that it explains or retracts something."""

import re

_PLAIN_WORD = re.compile(
    r"(?<!\S)(?:[*(\"“]*+[^\W\d_]++(?:['’-][^\W\d_]++)?+[*)\"”,.:;!?]*+(?!\S)"
    r"|[^\s\u3040-\U0010ffff]*+\S++)"  # Any run with Chinese, Japanese or Korean in it is plain.
)
# It is matched against lower case, which is faster than ignoring case.
_EXPLAINS = re.compile(
    r"\b(?:because|caus(?:e[ds]?|ing)|so that|since|reason|instead of|rather than|which (?:means|is why)|due to"
    r"|the (?:problem|issue|bug|fix)|turns out|decided|to avoid|otherwise|porque|parce que|weil)\b|因为|原因|ため"
)
_RETRACTS = re.compile(
    r"\b(?:i was (?:wrong|mistaken)|(?:real|actual|true) (?:root )?(?:cause|problem|issue|bug|culprit|reason)"
    r"|(?:my|the) (?:earlier|previous|first|initial) (?:diagnosis|theory|guess|hypothesis|analysis|explanation)"
    r"|red herring|turns out|scratch that|(?:was|is)(?: not|n't) (?:\w+ ){1,4}after all|correction:"
    r"|revert(?:ed|ing)?\b|roll(?:ed)? back|und(?:o|id|one)\b|(?:remove|drop)\w* (?:\S+ ){1,5}again"
    r"|back to (?:the|their|its) (?:\S+ )?(?:original|previous|old|state)"
    r"|(?:changed my|change of) (?:mind|plan)|abandon(?:ed)?\b)",
    re.IGNORECASE,
)


def code_share(text: str) -> float:
    """Return the share of words that are not plain: about 0.1 in prose, and above 0.5 in code, tables and logs."""
    words = len(text.split())
    return 1 - len(_PLAIN_WORD.findall(text)) / words if words else 0.0


def explains(text: str) -> bool:
    return _EXPLAINS.search(text.lower()) is not None


def retracts(text: str) -> bool:
    """Return whether the text replaces an earlier finding, or undoes what was done."""
    return _RETRACTS.search(text) is not None
