"""This module picks the clearest wording of a recurring request, which becomes the text of its proposal."""

import re
from collections import Counter

from lorepath.core.text import tone
from lorepath.core.text.practice_terms import VERBS
from lorepath.memories.persona.recurrence import Group, Saying

_LEAD_IN = re.compile(r"^(?:(?:and|then|but|so|ok(?:ay)?|yes|yeah|also),? )+", re.IGNORECASE)
_WHOLE_THOUGHT_WORDS, _FEW_WORDS_CHARS = 4, 15
_NEARLY_ALWAYS = 0.8


def clearest_of(group: Group) -> tuple[Saying, str]:
    """Return the group's clearest saying, and the words of it that make the request."""
    words = {each.place: re.findall(r"\w+", each.request.clause.casefold()) for each in group.sayings}
    uses = Counter(word for each in words.values() for word in set(each))

    def clarity(saying: Saying) -> float:
        """Score a saying higher if it holds the whole request and little else, in the person's usual words."""
        request, own = saying.request, words[saying.place]
        complete = len(group.common.intersection(request.terms)) / len(group.common)
        usual = sum(uses[word] for word in own) / max(len(own), 1) / len(words)
        has_a_verb = not VERBS.isdisjoint(request.terms)
        flaws = (
            tone.is_of_the_moment(request.clause.lower()),
            len(own) < _WHOLE_THOUGHT_WORDS and not has_a_verb,
            own[:1] == ["not"],  # The end of a sentence, as in "on a branch, not on main".
            request.clause.endswith("?"),
            not has_a_verb,
        )
        return group.weight(saying) + complete + usual / 2 - sum(flaws) / 4

    best = max(group.sayings, key=clarity)
    clause, sentence = best.request.clause, best.request.sentence
    # The rest of its sentence belongs to it if that is said every time too, or is only a word or two.
    always = sum(each.request.sentence == sentence for each in group.sayings) >= _NEARLY_ALWAYS * len(group.sayings)
    return best, _LEAD_IN.sub("", sentence if always or len(sentence) <= len(clause) + _FEW_WORDS_CHARS else clause)
