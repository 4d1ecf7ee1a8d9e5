"""The notes that say why a file's code is so: the reason or rule that a commit or a conversation stated for it.

Only what is new is read, with the grounds of the notes on the files that it concerns. Every other note stays as it is.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, islice, takewhile

from msgspec.structs import replace

from lorepath.core.model.data import CommitData
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import ABANDONED, Link, Node, Stored, drawn_from, time_of
from lorepath.core.model.notes import Cues, NoteData
from lorepath.core.shell import is_inside
from lorepath.core.text.analysis import content_terms
from lorepath.core.text.tokens import count_tokens
from lorepath.memories.changes import overwritten_reasons
from lorepath.memories.changes.conclusions import offers_a_bypass
from lorepath.memories.changes.named_code import NamedCode, is_compound
from lorepath.memories.changes.reason_grounds import (
    Reason,
    day_of,
    in_commits,
    in_thread,
    later_commits,
    may_give_a_reason,
)
from lorepath.memories.changes.stated_reasons import statement_in
from lorepath.memories.conversation.exchanges import edited, is_request
from lorepath.memories.conversation.later_words import LaterWords, line, words_of
from lorepath.memories.conversation.plans import pasted_plan
from lorepath.memories.files.checkout import Checkout
from lorepath.memories.notes.project_calls import judge_of
from lorepath.memories.notes.written_notes import stored_form
from lorepath.search import tuning
from lorepath.store import threads
from lorepath.store.file_history import latest_commits
from lorepath.store.graph import Graph
from lorepath.workspace.workspace import Workspace

MADE_BY = "reason"
# One run reads at most so many of the latest commits, threads and edits.
_MOST_COMMITS, _MOST_THREADS, _MOST_EDITS, _COMMITS_AT_A_HOOK = 3000, 300, 5000, 20
# A reason concerns a few lines, so the longer its file, the less likely it is to concern the lines that are wanted.
# Confidence falls by this much each time that the file's lines double beyond those of a short file.
_SHORT_FILE, _LOSS_PER_DOUBLING = 150, 0.08
# What a conversation said cannot be checked against lines, so each later commit to its files costs it a little.
_LOSS_PER_COMMIT = 0.01
# Of two statements that are worded alike, the fuller is the likelier to explain.
_TERSE_BYTES, _LOSS_IF_TERSE = 140, 0.04
# A reason mostly concerns the code, and not its test. It is never given for a manifest that only changed with it.
_BESIDE_THE_CODE = 0.75
# The least confidence of a file's first note, and of a second on another subject.
_WEAKEST, _WEAKEST_SECOND = 0.66, 0.8
# Two statements are on one subject if they share this much of the shorter one's words.
_SAME_SUBJECT, _SAME_STATEMENT = 0.35, 0.6
# A commit that follows a conversation this closely, on its subject, only says it again.
_SAME_WORK_MS = 3_600_000
_MOST_WORD_CUES, _PLAIN_CUE_CHARS = 4, 7
_SAID_IN = {"agent": "the agent concluded", "user": "the user said", "plan": "a plan said before changing it"}


class _ReasonData(NoteData, frozen=True):
    parsed: int = 0  # The version of the deriver that read its ground.


def notes_of(workspace: Workspace, graph: Graph, project: str, version: int) -> Iterable[Node]:
    """Return the project's notes of this sort. Those that another `version` made are made again."""
    stored = _own_notes(graph, project)
    if project not in workspace.here.family:  # Its files are not at hand, so its own next session sees to it.
        return [each.node for each in stored]
    old = _with_grounds(graph, [each for each in stored if _ReasonData.of(each).parsed == version])
    code = NamedCode(workspace.here.root, Checkout(workspace, graph))
    edits = cache(partial(_latest_edits, code, project))
    commits, moved = _unread(graph, project, [grounds[0] for _, grounds in old])
    found = {each.ground.id: each for each in _reasons(code, commits, moved)}
    concerned = {path for each in found.values() for path in each.files}
    if old:
        concerned.update(*code.checkout.changed_by(commits))
    if old and moved:
        concerned.update(path for path, own in edits().items() if any(each.node.thread in moved for each in own))
    kept = []
    due: dict[str, tuple[Stored, set[str]]] = {}
    for note, grounds in old:
        paths = NoteData.of(note).names
        present = code.checkout.present_names(paths)
        if any(each.node.thread in moved for each in grounds):
            concerned.update(present.values())
        elif concerned.isdisjoint(paths) and tuple(present.values()) == paths:
            kept.append(note)
            continue
        due |= {each.id: (each, set(present.values())) for each in grounds if each.node.thread not in moved}
    again = [ground for ground, _ in due.values()]
    talks = {each.node.thread for each in again if each.node.thread}
    for reason in _reasons(code, [each for each in again if each.node.kind == Kind.COMMIT], talks):
        if reason.ground.id in due:
            reason.files = [each for each in reason.files if each in concerned or each in due[reason.ground.id][1]]
            found[reason.ground.id] = reason
    chosen = _chosen(code, sorted(found.values(), key=lambda each: each.time))
    judge = partial(judge_of, graph, project)
    later_words = partial(_later_words, code, LaterWords(graph), edits)
    notes = (_note(code, each, later_words, version) for each in chosen if each.confidence >= _WEAKEST)
    return [*kept, *(each for each in notes if each and not offers_a_bypass(each.text, judge))]


def has_news(graph: Graph, project: str, seq: int) -> bool:
    """Return whether a reason may have been stated, or a noted one reversed, since this event of the log."""
    moved = _moved(graph, project, seq)
    events = [each for thread in moved for each in threads.live_events(graph, thread, [Kind.TURN, Kind.EDIT])]
    turns = [each for each in events if each.node.kind == Kind.TURN]
    latest = chain(latest_commits(graph, [project], _COMMITS_AT_A_HOOK), turns)
    if any(may_give_a_reason(each) for each in latest if each.seq > seq):
        return True
    notes = [each.node for each in _own_notes(graph, project)] if moved else []
    quoted = {each.parent for each in notes}
    answered = {each.node.thread for each in turns if each.id in quoted}
    changed = set(edited([each for each in events if each.seq > seq]))
    return any(each.seq > seq and each.node.thread in answered and is_request(each) for each in turns) or any(
        changed.intersection(NoteData.of(each).names) for each in notes
    )


def _own_notes(graph: Graph, project: str) -> list[Stored]:
    return [each for each in _stored(graph, project, Kind.NOTE) if NoteData.of(each).made_by == MADE_BY]


def _stored(graph: Graph, project: str, kind: str) -> Iterator[Stored]:
    return (each for page in graph.pages_of_kind(kind, scope=project) for each in page)


def _with_grounds(graph: Graph, notes: Sequence[Stored]) -> list[tuple[Node, list[Stored]]]:
    """Return each note with the commits and turns that it quotes, unless the first of them is gone or abandoned."""
    grounds = graph.get(link.target for each in notes for link in each.node.links)
    return [
        (each.node, [grounds[link.target] for link in each.node.links if link.target in grounds])
        for each in notes
        if (first := grounds.get(each.node.links[0].target)) and first.step != ABANDONED
    ]


def _unread(graph: Graph, project: str, quoted: Sequence[Stored]) -> tuple[list[Stored], set[str]]:
    """Return the commits that were stored after the last one that a note quotes, and likewise the threads."""
    last_commit = max((each.seq for each in quoted if not each.node.thread), default=0)
    last_turn = max((each.seq for each in quoted if each.node.thread), default=0)
    commits = takewhile(lambda each: each.seq > last_commit, _stored(graph, project, Kind.COMMIT))
    return list(islice(commits, _MOST_COMMITS)), _moved(graph, project, last_turn)


def _moved(graph: Graph, project: str, seq: int) -> set[str]:
    """Return the latest of the owner's threads that have gone on since this event of the log."""
    own = (each.id for each in _stored(graph, project, Kind.THREAD) if not each.node.speaker)
    ends = {thread: end for thread, end in threads.last_times(graph, own).items() if end[1] > seq}
    return set(sorted(ends, key=ends.__getitem__)[-_MOST_THREADS:])


def _reasons(code: NamedCode, commits: Sequence[Stored], talks: Iterable[str]) -> Iterator[Reason]:
    yield from in_commits(code, commits)
    for thread in sorted(talks):
        yield from in_thread(code, threads.live_events(code.checkout.graph, thread))


def _chosen(code: NamedCode, reasons: Sequence[Reason]) -> list[Reason]:
    """Return the reasons that are among the two best of a file, each with those files alone."""
    of_file: dict[str, list[Reason]] = defaultdict(list)
    for reason in reasons:
        sureness = {path: _confidence(code, reason, path) for path in reason.files}
        reason.confidence = max(sureness.values(), default=0)
        reason.files = [path for path in sureness if sureness[path] >= _WEAKEST or reason.confidence < _WEAKEST]
        for path in reason.files:
            of_file[path].append(reason)
    best = {(path, each.ground.id) for path, own in of_file.items() for each in _best_two(own)}
    for reason in reasons:
        reason.files = [path for path in reason.files if (path, reason.ground.id) in best]
    chosen = [each for each in reasons if each.files]
    of_commits = [each for each in chosen if not each.ground.node.thread]
    chosen = [*(each for each in chosen if each.ground.node.thread), *overwritten_reasons.checked(code, of_commits)]
    standing = {each.ground.id for each in chosen}
    for reason in chosen:
        if reason.earlier and reason.earlier.ground.id not in standing:
            reason.earlier = None
    return [each for each in chosen if not each.is_followed]


def _confidence(code: NamedCode, reason: Reason, path: str) -> float:
    lines = code.text_of(path).count("\n")
    share = 1 - _LOSS_PER_DOUBLING * math.log2(max(lines / _SHORT_FILE, 1))
    if reason.ground.node.thread:
        share -= _LOSS_PER_COMMIT * len(later_commits(code, reason, [path]))
    role, is_named = code.checkout.file(path).role, path.rpartition("/")[2] in reason.statement.quote
    has_code = any(code.checkout.file(each).role == "code" for each in reason.files)
    if role == "other" and not is_named and (has_code or CommitData.of(reason.ground).files > 2):
        return 0.0
    if role == "test":
        share *= _BESIDE_THE_CODE
    return reason.statement.strength * (share - _LOSS_IF_TERSE * (len(reason.statement.quote.encode()) < _TERSE_BYTES))


def _best_two(reasons: list[Reason]) -> list[Reason]:
    """Return the surest of a file's reasons, with the latest word on its subject or else the next surest."""
    best = max(reasons, key=lambda each: (each.confidence, each.time))
    if best.confidence < _WEAKEST:
        return []
    others = [each for each in reasons if each is not best and not _only_repeats(each, best)]
    related = [each for each in others if _on_one_subject(each, best)]
    later = [each for each in related if each.time > best.time]
    later = [each for each in later if each.statement.amends or each.confidence >= _WEAKEST]
    if later:
        return _in_order(best, max(later, key=lambda each: (each.statement.amends, each.statement.has_rule, each.time)))
    if related and best.statement.amends:
        return _in_order(max(related, key=lambda each: (each.confidence, each.time)), best)
    second = max(others, key=lambda each: (each.confidence, each.time), default=None)
    if second is None or second.confidence < _WEAKEST_SECOND:
        return [best]
    return _in_order(second, best) if second in related else [best, second]


def _in_order(earlier: Reason, later: Reason) -> list[Reason]:
    """Return two statements on one subject, so tied that the earlier is never told without the later."""
    earlier, later = sorted((earlier, later), key=lambda each: each.time)
    later.confidence = max(earlier.confidence, later.confidence)
    if _shared(earlier, later, max) >= _SAME_STATEMENT:
        return [later]
    later.earlier, earlier.is_followed = earlier, True
    later.names = [*later.names, *earlier.names]
    return [later, earlier]


def _only_repeats(one: Reason, other: Reason) -> bool:
    """Return whether two reasons are the plan, the closing statement or the commit of the same piece of work."""
    is_near = abs(one.time[0] - other.time[0]) < _SAME_WORK_MS and one.quoted_from != other.quoted_from
    return is_near and not (one.statement.amends and one.time > other.time) and _on_one_subject(one, other)


def _on_one_subject(one: Reason, other: Reason) -> bool:
    return not set(one.names).isdisjoint(other.names) or _shared(one, other, min) >= _SAME_SUBJECT


def _shared(one: Reason, other: Reason, of: Callable[[int, int], int]) -> float:
    first, second = (set(content_terms(each.statement.quote)) for each in (one, other))
    return len(first & second) / (of(len(first), len(second)) or 1)


def _said(reason: Reason) -> str:
    return _SAID_IN[reason.quoted_from] if reason.ground.node.thread else f"{reason.quoted_from}'s commit said"


def _fitted(quote: str, around: str) -> str:
    """Return as much of a quotation as fits a note beside the other text, in whole sentences. It may be nothing."""
    room = tuning.NOTE_TOKENS - count_tokens(around)
    if count_tokens(quote) <= room:
        return quote
    shorter = statement_in(quote, room) if room > 0 else None
    return shorter.quote if shorter and count_tokens(shorter.quote) <= room else ""


def _latest_edits(code: NamedCode, project: str) -> dict[str, list[Stored]]:
    """Return the latest edits, under the present names of their files."""
    latest = list(islice(_stored(code.checkout.graph, project, Kind.EDIT), _MOST_EDITS))
    present, found = code.checkout.present_names(edited(latest)), defaultdict(list)
    for edit in latest:
        for path in present.keys() & edited([edit]):
            found[present[path]].append(edit)
    return found


def _later_words(
    code: NamedCode, words: LaterWords, edits: Callable[[], dict[str, list[Stored]]], reason: Reason
) -> list[Stored]:
    """Return what the owner said after a reason, in its thread and in those that went on to edit its files."""
    since = (each for path in reason.files for each in edits().get(path, ()) if time_of(each) > reason.time)
    found = words.after(
        reason.ground,
        " ".join((reason.statement.quote, *reason.names)),
        lambda paths: (
            not set(reason.files).isdisjoint(code.checkout.present_names([*filter(is_inside, paths)]).values())
        ),
        (each.node.thread or "" for each in since),
    )
    # A plan speaks of much that it leaves alone, and here the lines show that it did.
    return [each for each in found if not (each.node.speaker or (reason.stands and pasted_plan(each.node.text)))]


def _what_followed(reason: Reason, requests: Sequence[Stored]) -> str:
    said = (line(day_of(each), "user" if each.node.origin == "human" else "agent", words_of(each)) for each in requests)
    return " ".join(filter(None, (reason.remark, *said)))


def _is_put_in_words_by(request: Stored, reason: Reason) -> bool:
    """Return whether a reason is this request itself, or the amendment that it led to."""
    led_to_it = request.node.thread == reason.ground.node.thread and time_of(request) < reason.time
    return request.id == reason.ground.id or (led_to_it and reason.statement.amends)


def _note(code: NamedCode, reason: Reason, later_words: Callable[[Reason], list[Stored]], version: int) -> Node | None:
    """Return a reason's note with the person's later requests, or None if they cannot be given whole beside it."""
    requests = later_words(reason)
    after = _what_followed(reason, requests)
    opening = f"On {', '.join(each.rpartition('/')[2] for each in reason.files)}, {_said(reason)}:"
    quote = _fitted(reason.statement.quote, f'{opening} "" {after}') if requests else reason.statement.quote
    if not quote:
        return None
    text, further = f'"{quote}" {after}'.rstrip(), [*reason.also_from, *requests]
    if count_tokens(f"{opening} {text}") <= tuning.NOTE_TOKENS:
        text = f"{opening} {text}"
    if earlier := reason.earlier:
        before = f"{text} Earlier, on {day_of(earlier.ground)}, {_said(earlier)}:"
        between = [each for each in later_words(earlier) if not _is_put_in_words_by(each, reason)]
        after = _what_followed(earlier, between)
        if words := _fitted(earlier.statement.quote, f'{before} "" {after}'):
            text = f'{before} "{words}" {after}'.rstrip()
            further += [earlier.ground, *earlier.also_from, *between]
    ground, files = reason.ground.node, tuple(reason.files)
    names = [each for each in dict.fromkeys(reason.names) if is_compound(each) or len(each) >= _PLAIN_CUE_CHARS]
    names = [each for each in names if any(code.defines(path, each) for path in files) and code.holders(each)]
    data = NoteData(
        cues=Cues(files=files, words=tuple(names[:_MOST_WORD_CUES])),
        made_by=MADE_BY,
        repeats=True,
        quoted_from=reason.quoted_from.replace("plan", "agent") if ground.thread else reason.quoted_from,
        names=files,
        marks=(make_id(MADE_BY, ground.id),),
    )
    note = Node(
        id=make_id(ground.id, MADE_BY),
        kind=Kind.NOTE,
        origin="tool",
        text=text,
        quote=quote,
        confidence=round(reason.confidence, 2),
        labels=tuple(dict.fromkeys(label for each in (reason.ground, *further) for label in each.node.labels)),
        links=tuple(Link("derived_from", each) for each in dict.fromkeys(one.id for one in further)),
        parent=ground.id if ground.thread else None,
        data=stored_form(data) | {"parsed": version},
    )
    return drawn_from(ground if ground.thread else replace(ground, ref=(ground.ref or "")[:10]), note)
