"""The cues with which a lesson becomes a note, for people whose own sessions never made its mistake."""

import re

from lorepath.core.model.lessons import LessonData, Trigger
from lorepath.core.model.notes import Cues
from lorepath.core.shell import GAP
from lorepath.core.text.analysis import content_terms, plain_words

_OF_ONE_RUN = re.compile(rf"\S* ?{GAP} ?\S*|\S*[/\\\d]\S*")
# A phrase with fewer telling words than this, such as "No such file or directory", ends many kinds of command.
_TELLING_WORDS = 4


def as_cues(lesson: LessonData) -> Cues:
    """Return the lesson's error where that tells which mistake it is, and its command where that must fail."""
    trigger = lesson.trigger
    phrase = max((each.strip(" :,.") for each in _OF_ONE_RUN.split(lesson.error)), key=len)
    words, blamed = plain_words(phrase), plain_words((trigger.words or [trigger.program])[-1])
    is_telling = len(content_terms(phrase)) >= _TELLING_WORDS or (len(words) > 2 and {*blamed} <= {*words} and blamed)
    steps = (" ".join(step.replace(GAP, " ").split()) for step in lesson.failing.split(" && "))
    commands = [each for each in steps if trigger.program in each and plain_words(each)][:1]
    must_fail = lesson.certain and trigger == Trigger(trigger.program, trigger.words)
    return Cues(commands=tuple(commands if must_fail or not is_telling else ()), errors=(phrase,) if is_telling else ())
