"""Notes of what the person keeps asking for after the agent's work. Each is a dated quotation, and never a rule.

Requests are one follow-up if the agent answered them by editing the same file, or else if they have the same words.
"""

import posixpath
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lorepath.core import shell
from lorepath.core.model.clock import day_of
from lorepath.core.model.nodes import ABANDONED, Node, Stored
from lorepath.core.model.notes import Conditions, Cues, NoteData
from lorepath.core.model.scopes import personal_scope
from lorepath.core.text.prompts import subject_terms
from lorepath.core.text.typed_text import typed_sentences
from lorepath.memories.files.roles import role_of
from lorepath.memories.notes.calls import Call
from lorepath.memories.notes.counted_notes import (
    MOST_GROUNDS,
    Sessions,
    counted_note,
    edited,
    kind_of_file,
    usual_kinds,
    working_steps,
)
from lorepath.memories.persona.recurrence import Group, recurring
from lorepath.memories.persona.recurring_requests import recent_turns
from lorepath.memories.persona.requests import VERBS, Request, marks_of, requests_in, terms_of
from lorepath.memories.persona.verdicts import Settled
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller

_RECENT_TURNS = 600
# A request must have come in this many sessions. One fewer will do if it names the file that was then edited.
_SESSIONS = 3
# A word stands for a file if this share of the requests that have it were answered by editing that file.
_LEADS_TO_IT = 0.6
# A turn with more requests than this, or an answer that edits more files, is a task of its own.
_MOST_REQUESTS, _MOST_FILES = 4, 4
# These hand the work in or move on from it. That is the person's to decide each time.
_GO_AHEADS = frozenset(terms_of("commit push pr pull request branch main master merge release plan"))
_MOST_NOTES, _PLAIN_TERMS = 6, 4
_COMMIT = "git commit"


@dataclass(frozen=True)
class Exchange:
    """One of the person's turns, with the session's calls before it and those that answered it."""

    turn: Stored
    before: Sequence[Call]
    answer: Sequence[Call]
    latest: Sequence[Call]
    """The calls that answered the turn before."""

    @cached_property
    def follows_work(self) -> bool:
        """Whether the agent had just edited or committed, so that the turn is about that and not about some talk."""
        return bool(self.work) and (bool(edited(self.latest)) or _used_git(self.latest))

    @cached_property
    def work(self) -> list[str]:
        return edited(self.before)

    @cached_property
    def requests(self) -> list[Request]:
        """What a brief turn asks for. A question or a remark asks too, if the agent answers it with an edit."""
        text = self.turn.node.text
        found = list(requests_in(text)) or [
            Request(each, each, tuple(terms_of(each)), forbids=False) for each in typed_sentences(text)
        ]
        return [each for each in found if not each.forbids] if len(found) <= _MOST_REQUESTS else []

    @cached_property
    def targets(self) -> set[str]:
        """The files that the answer added to the work, and their folders, where each occasion may get a new file."""
        added = set(edited(self.answer)) - set(self.work)
        folders = {f"{folder}/" for each in added if (folder := posixpath.dirname(each))}
        return added | folders if len(added) <= _MOST_FILES else set()


_Asked = list[tuple[Exchange, Request]]


def notes_of(caller: Caller, graph: Graph, project: str) -> list[Node]:
    """Return the owner's follow-ups, less those that they have approved as a preference or rejected."""
    scope, sessions = personal_scope(project, caller.owner), Sessions(graph, project)
    exchanges = list(_exchanges(recent_turns(graph, project, caller.owner, _RECENT_TURNS), sessions))
    settled = Settled(graph, [scope, caller.user])
    notes, taken = [], set[str]()
    for target, asked in _by_target(exchanges, sessions):
        turns = {each.turn.id for each, _ in asked}
        if 2 * len(turns & taken) < len(turns):
            taken |= turns
            cores = Counter(core for _, request in asked for core in request.cores)
            if settled.marks.isdisjoint(marks_of(core for core in cores if 2 * cores[core] >= len(asked))):
                notes.append(_of_a_file(scope, target, asked))
    later = {each.turn.id: each for each in exchanges if each.follows_work and each.turn.id not in taken}
    for group in map(_said_alike, recurring(graph, (each.turn for each in later.values()))):
        answered = [later[each.turn.id] for each in group.sayings]
        if _is_a_follow_up(group, answered) and not settled.covers(group):
            notes.append(_of_words(scope, group, answered))
    return sorted(notes, key=lambda each: -each.confidence)[:_MOST_NOTES]


def _exchanges(turns: Iterable[Stored], sessions: Sessions) -> Iterator[Exchange]:
    by_session: dict[str, list[Stored]] = defaultdict(list)
    for turn in sorted((each for each in turns if each.step != ABANDONED), key=lambda each: each.recency, reverse=True):
        by_session[turn.node.thread or ""].append(turn)
    for session, own in by_session.items():
        calls = sessions.calls.get(session, [])
        cuts = [0, *(bisect_left(calls, each.node.occurred_at or 0, key=lambda call: call.time) for each in own), None]
        for at, turn in enumerate(own, 1):
            yield Exchange(turn, calls[: cuts[at]], calls[cuts[at] : cuts[at + 1]], calls[cuts[at - 1] : cuts[at]])


def _by_target(exchanges: Sequence[Exchange], sessions: Sessions) -> list[tuple[str, _Asked]]:
    """Return the files and folders that the person keeps asking to have changed, the most often asked for first."""
    uses: dict[str, _Asked] = defaultdict(list)
    for each in exchanges:
        for term, request in {term: one for one in each.requests for term in one.terms}.items():
            uses[term] += [(each, request)] if term not in VERBS | _GO_AHEADS else []
    found: dict[str, _Asked] = defaultdict(list)
    for term, using in sorted(uses.items()):
        for target in sorted({target for each, _ in using for target in each.targets}) if len(using) > 1 else ():
            asked = [pair for pair in using if target in pair[0].targets]
            is_named = term in _terms_of_name(target)
            if is_named or (len(_one_a_session(asked)) >= _SESSIONS and len(asked) >= _LEADS_TO_IT * len(using)):
                found[target] += asked
    for target, asked in found.items():
        if len(_one_a_session(asked)) > 1 and role_of(target) != "code":
            # Whatever its words, a request is the same one if that file was all that it took.
            others = (each for each in exchanges if each.follows_work and len(each.requests) == 1)
            asked += [(each, each.requests[0]) for each in others if edited(each.answer) == [target] and each.targets]
    kept = ((target, _one_a_session(asked)) for target, asked in found.items())
    return sorted(
        (each for each in kept if _is_an_afterthought(*each, sessions)),
        key=lambda each: (-len(each[1]), each[0].endswith("/"), not _is_named(*each), each[0]),
    )


def _terms_of_name(target: str) -> tuple[str, ...]:
    name = posixpath.splitext(posixpath.basename(target.rstrip("/")))[0]
    return terms_of(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower())


def _is_named(target: str, asked: _Asked) -> bool:
    name = set(_terms_of_name(target))
    return any(name <= set(request.terms) for _, request in asked)


def _one_a_session(asked: _Asked) -> _Asked:
    """Return each session's latest request, the newest first."""
    latest: dict[str | None, tuple[Exchange, Request]] = {}
    for pair in sorted(asked, key=lambda each: each[0].turn.recency):
        latest.setdefault(pair[0].turn.node.thread, pair)
    return list(latest.values())


def _is_an_afterthought(target: str, asked: _Asked, sessions: Sessions) -> bool:
    """Return whether the requests follow from other work, and are not that work itself.

    A request that opens a session follows an earlier session's work, but it takes one after an edit to show that.
    """
    after_work = sum(each.follows_work and bool(_other_work(target, each)) for each, _ in asked)
    if 2 * after_work <= sum(bool(each.before) for each, _ in asked):
        return False
    # Two changes to one file may be two tasks, unless the person needed no words to say which change they meant.
    is_routine = target.endswith("/") or any(len(terms_of(each.sentence)) <= _PLAIN_TERMS for _, each in asked)
    is_often = len(asked) >= _SESSIONS or (after_work > 1 and is_routine and _is_named(target, asked))
    if not (is_often and len({day_of(each.turn.node.occurred_at) for each, _ in asked}) > 1):
        return False
    paths = [path for each, _ in asked for path in edited(each.answer) if _is_in(target, path)]
    if all(role_of(each) != "code" for each in paths):
        return True
    # Code is mostly named because it is what the task is about.
    editing = sum(any(_is_in(target, each) for each in edited(calls)) for calls in sessions.calls.values())
    return after_work >= max(_SESSIONS, _LEADS_TO_IT * editing)


def _is_in(target: str, path: str) -> bool:
    return path.startswith(target) if target.endswith("/") else path == target


def _other_work(target: str, exchange: Exchange) -> list[str]:
    return [each for each in exchange.work if not _is_in(target, each)]


def _of_a_file(scope: str, target: str, asked: _Asked) -> Node:
    kinds = usual_kinds([_other_work(target, each) for each, _ in asked])
    own = {kind_of_file(path) for each, _ in asked for path in each.targets if _is_in(target, path)}
    kinds = tuple(each for each in kinds if each not in own) or kinds
    shown, request = min(asked, key=lambda pair: (not _is_named(target, [pair]), *_flaws(*pair)))
    data = NoteData(
        cues=Cues(files=kinds, commands=(_COMMIT,)),
        conditions=Conditions(on_edit=True, changed=kinds, unless_changed=(target,)),
        made_by="follow-up",
        quoted_from="user",
        sessions=len(asked),
        names=(target.rstrip("/"),),
    )
    where = "in" if target.endswith("/") else "to"
    text = f"After other work, the user has asked for a change {where} {target} {_how_often([e for e, _ in asked])}."
    grounds = [each.turn.node for each in (shown, *(each for each, _ in asked[:MOST_GROUNDS]))]
    return counted_note(scope, [target], text, data, grounds, request.sentence)


def _flaws(exchange: Exchange, request: Request) -> tuple[bool, bool, bool]:
    """Return what makes a sentence a poor quotation: it gives a go-ahead too, or tells of the work of its own day."""
    terms = terms_of(request.sentence)
    return not exchange.follows_work, not _GO_AHEADS.isdisjoint(terms), len(terms) > _PLAIN_TERMS


def _said_alike(group: Group) -> Group:
    """Return a group with only the sayings that are mostly its own words, since nobody reviews a count that is told."""

    def is_alike(request: Request) -> bool:
        own = set(request.terms) - VERBS
        shared = len(own & group.telling)
        # One shared word may be chance, unless it is all that was asked.
        return 2 * shared > len(group.telling) and (2 * shared >= len(own) if shared > 1 else len(own) == 1)

    return group._replace(sayings=[each for each in group.sayings if is_alike(each.request)])


def _is_a_follow_up(group: Group, answered: Sequence[Exchange]) -> bool:
    """Return whether a request comes often, and asks for more than handing the work in."""
    if len(answered) < _SESSIONS or group.telling <= _GO_AHEADS or not subject_terms(" ".join(group.telling)):
        return False
    only_git = sum(not edited(each.answer) and _used_git(each.answer) for each in answered)
    return 2 * only_git <= len(answered)


def _used_git(calls: Iterable[Call]) -> bool:
    moves = ("commit", "push", "checkout", "switch", "pull", "merge")
    return any(each.is_shell and shell.runs(each.command, "git", *moves) for each in calls)


def _of_words(scope: str, group: Group, answered: Sequence[Exchange]) -> Node:
    """Return the note for a request. One that mostly came after a commit is told at the commit."""
    kinds = usual_kinds([each.work for each in answered])
    committed = sum(_used_git(_since_the_last_edit(each.before)) for each in answered)
    ran = Counter(head for each in answered for head in {" ".join(step.head) for step, _ in working_steps(each.answer)})
    # A command is what was asked for if the request names it and the answers ran it.
    asked_for = (head for head in sorted(ran) if any(one.startswith(tuple(terms_of(head))) for one in group.telling))
    unless_ran = tuple(head for head in asked_for if 2 * ran[head] > len(answered))
    data = NoteData(
        cues=Cues(files=() if 2 * committed > len(answered) else kinds, commands=(_COMMIT,)),
        conditions=Conditions(on_edit=True, changed=kinds, unless_ran=unless_ran),
        made_by="follow-up",
        quoted_from="user",
        sessions=len(answered),
    )
    grounds = [each.turn.node for each in answered[:MOST_GROUNDS]]
    text = f"After the agent's edits, the user has asked this {_how_often(answered)}."
    return counted_note(scope, group.core, text, data, grounds, group.text)


def _since_the_last_edit(calls: Sequence[Call]) -> Sequence[Call]:
    return calls[max(at for at, each in enumerate(calls) if each.edits) :]


def _how_often(exchanges: Sequence[Exchange]) -> str:
    return f"in {len(exchanges)} sessions, last on {day_of(max(each.turn.node.occurred_at or 0 for each in exchanges))}"
