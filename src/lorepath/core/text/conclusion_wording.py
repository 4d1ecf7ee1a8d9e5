"""The wording that marks a conclusion: a cause that was found, a matter that was settled, or a change of mind.

These lists only refine a choice that position and counts have made, so a text in another language is still given.
"""

import re

from lorepath.core.text import passage_traits, reasons

_DIAGNOSES = re.compile(
    r"\b(?:because|root cause|caus(?:e[ds]?|ing)|due to|turn(?:s|ed) out|culprit|(?:that|this|which)(?:['’]s| is) why"
    r"|the (?:\w+ )?(?:problem|issue|bug|fix|reason|error|failures?)(?: here)?(?:\W{0,2}:| (?:is|was|are|were|comes?) )"
    r"|(?:fixed|solved|resolved) (?:it |this )?by|porque|parce que|weil)|因为|原因|ため",
    re.IGNORECASE,
)
_CHOSEN = re.compile(
    r"\b(?:settled?|agreed|decided|(?:the|our|final) (?:decision|rule|policy|convention)|from now on|decision(?=:)"
    r"|going forward|for the record|amendment|change of plan)\b",
    re.IGNORECASE,
)
_SETTLES = re.compile(
    r"\b(?:on purpose|deliberate(?:ly)?|intentional(?:ly)?|by design|must|never|always|(?:go|going|stick) with"
    r"|ha(?:s|ve) to|to (?:sum up|recap))\b",
    re.IGNORECASE,
)
_AMENDS = re.compile(
    r"\b(?:amend\w*|no longer|any ?more|supersed\w+|revis(?:e[ds]?|ing|ion)|on second thoughts?|one exception"
    r"|from now on|(?:earlier|previous|old) (?:rule|decision|policy)|we had (?:said|agreed|settled|decided))\b"
    r"|(?:^|[.!?] )\W*(?:actually|update|correction)[,:]",
    re.IGNORECASE,
)
_TENTATIVE = re.compile(
    r"\b(?:let me|let['’]s|I['’]ll|I will|I need|might|maybe|perhaps|probably|could be|seems?|looks like|likely)\b"
    r"|^now\b|^I(?:['’]m| am) \w+ing\b",
    re.IGNORECASE,
)
_ORDERS = re.compile(
    r"(?:\w+[,.!] )?(?:please|(?:can|could|would) you|now|also|add|write|fix|make sure|do(?:n['’]t| not)|keep)\b"
    r"|.{0,20}\btests? (?:must|should|has to|have to)\b",
    re.IGNORECASE,
)
_OBJECTS = re.compile(
    r"\W*(?:no|nope|not|but|wrong|wait|hmm+|actually)\b|.{0,80}\b(?:still|(?:did|does|do|is|wo|ca)(?:n['’]t| not))\b",
    re.IGNORECASE,
)


def diagnoses(text: str) -> bool:
    """Return whether the text names a cause or a cure."""
    return _DIAGNOSES.search(text) is not None


def recalls_a_choice(text: str) -> bool:
    """Return whether the text says in so many words that a matter was settled."""
    return _CHOSEN.search(text) is not None or reasons.states_choice(text)


def settles(text: str) -> bool:
    """Return whether the text states a rule or a choice."""
    return _SETTLES.search(text) is not None or recalls_a_choice(text)


def concludes(text: str) -> bool:
    """Return whether the text gives a cause, a reason or a rule, as a mere report of work does not."""
    return diagnoses(text) or settles(text) or reasons.gives_reason(text)


def amends(text: str) -> bool:
    """Return whether the text changes or takes back something that was said before."""
    return _AMENDS.search(text) is not None or passage_traits.retracts(text)


def is_tentative(sentence: str) -> bool:
    """Return whether a sentence only guesses, or announces a step."""
    return _TENTATIVE.search(sentence) is not None


def orders(text: str) -> bool:
    """Return whether the text opens by telling the agent what to do, and so reports nothing."""
    return _ORDERS.match(text) is not None


def objects(reply: str) -> bool:
    """Return whether a person's reply opens by turning down what the agent said or did."""
    return _OBJECTS.match(reply) is not None
