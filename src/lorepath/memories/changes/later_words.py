"""This module finds what the person said after a reason was stated, and which may have reversed it.

No wording tells a reversal from a refinement in every language, so position and shared terms decide what is quoted.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import chain, islice

from lorepath.core.model.data import CallData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.text import conclusion_wording as wording
from lorepath.core.text.prompts import subject_terms
from lorepath.core.text.prose import questions
from lorepath.core.text.typed_text import typed_text
from lorepath.memories.changes.named_code import NamedCode, plain_prose, words_in
from lorepath.memories.changes.reason_grounds import Reason, edited, exchanges_in, time_of
from lorepath.memories.conversation.plans import pasted_plan
from lorepath.store import threads

_MOST_EDITS = 5000
# A request, and even a plan, gives its subject in its opening.
_READ_CHARS = 800
# A request is on a reason's subject if they share so many terms, or one of the reason's names. One term is enough
# if it led to a change of the file. A long request shares more by chance: this many for each root of its terms' number.
_FEWEST_SHARED, _SHARED_PER_ROOT = 2, 0.5


class LaterWords:
    """The owner's conversations in one project, each read when it is first needed."""

    def __init__(self, code: NamedCode, project: str) -> None:
        self.code, self.project = code, project
        self._read: dict[str, list[list[Stored]]] = {}

    def files_edited_in(self, talks: Collection[str]) -> set[str]:
        return {path for path, own in self._edits.items() if any(each.node.thread in talks for each in own)}

    def after(self, reason: Reason) -> list[Stored]:
        """Return the requests that answered a reason or returned to its subject, in order."""
        edits = (each for path in reason.files for each in self._edits.get(path, ()) if time_of(each) > reason.time)
        others = {each.node.thread or "" for each in edits} - {reason.ground.node.thread}
        elsewhere = (each for thread in others for each in self._in_another_thread(reason, thread))
        found = sorted((*self._in_its_thread(reason), *elsewhere), key=time_of)
        # A plan speaks of much that it leaves alone, and here the lines show that it did.
        return [each for each in found if not (reason.stands and pasted_plan(each.node.text))]

    def _in_its_thread(self, reason: Reason) -> Iterator[Stored]:
        """Yield the requests on the subject, and those that directly followed while the work stayed on the files."""
        thread, step = reason.ground.node.thread, reason.ground.step or 0
        follows = is_next = True
        for exchange in (each for each in self._exchanges(thread) if (each[0].step or 0) > step) if thread else ():
            request, changes = words_of(exchange[0]), self._changes(exchange, reason)
            objects = wording.objects(request) or wording.amends(request)
            if not (objects or subject_terms(request[:_READ_CHARS])):  # A go-ahead leaves the reason as it is.
                continue
            tells = not questions(request)
            replies = is_next and tells and (objects or all(each.node.kind == Kind.TURN for each in exchange))
            follows, is_next = follows and (changes or replies), False
            if follows or ((changes or tells) and _is_on_its_subject(request, reason, changes)):
                yield exchange[0]

    def _in_another_thread(self, reason: Reason, thread: str) -> Iterator[Stored]:
        """Yield the requests on the subject that led to a change of the files, at once or after a go-ahead."""
        waiting: list[Stored] = []
        for exchange in self._exchanges(thread):
            request = exchange[0]
            if time_of(request) > reason.time and subject_terms(request.node.text[:_READ_CHARS]):
                waiting = [request] * _is_on_its_subject(words_of(request), reason, not reason.stands)
            if waiting and self._changes(exchange, reason):
                yield waiting.pop()

    def _changes(self, exchange: list[Stored], reason: Reason) -> bool:
        return not set(reason.files).isdisjoint(self.code.checkout.present_names(edited(exchange)).values())

    def _exchanges(self, thread: str) -> list[list[Stored]]:
        if thread not in self._read:
            kinds = [Kind.TURN, Kind.COMMAND, Kind.TOOL_CALL, Kind.EDIT]
            self._read[thread] = exchanges_in(threads.live_events(self.code.checkout.graph, thread, kinds))
        return self._read[thread]

    @cached_property
    def _edits(self) -> dict[str, list[Stored]]:
        """The latest edits, under the present names of their files."""
        pages = self.code.checkout.graph.pages_of_kind(Kind.EDIT, scope=self.project)
        latest = list(islice(chain.from_iterable(pages), _MOST_EDITS))
        present, found = self.code.checkout.present_names(edited(latest)), defaultdict(list)
        for edit in latest:
            for path in present.keys() & CallData.of(edit).paths:
                found[present[path]].append(edit)
        return found


def words_of(request: Stored) -> str:
    """Return what a request says: the plan that it hands over, or else what the person typed."""
    return pasted_plan(request.node.text) or typed_text(request.node.text) or request.node.text


def _is_on_its_subject(request: str, reason: Reason, may_be_changed: bool) -> bool:
    request = request[:_READ_CHARS]
    asked, stated = (set(subject_terms(plain_prose(each))) for each in (request, reason.statement.quote))
    shared = len(asked & stated) + _FEWEST_SHARED * len(set(reason.names).intersection(words_in(request)))
    return shared >= max(1 if may_be_changed else _FEWEST_SHARED, int(_SHARED_PER_ROOT * math.sqrt(len(asked))))
