"""Notes that a person, a working agent or a model writes, and how a later one takes an earlier one's place."""

import os
import re
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from lorepath.core.errors import InputError
from lorepath.core.model.data import ThreadData
from lorepath.core.model.ids import fresh_id, make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Link, Node, Stored, drawn_from
from lorepath.core.model.notes import Cues, NoteData
from lorepath.core.model.scopes import is_owner, project_of
from lorepath.core.text.analysis import content_terms
from lorepath.core.text.cleanup import cleaned
from lorepath.core.text.frame import without_own_output
from lorepath.memories.notes import written_cues
from lorepath.memories.notes.active import dismissed_marks
from lorepath.memories.notes.cue_matches import Situation
from lorepath.memories.staleness.note_status import with_present_cues
from lorepath.readers import checkout_files
from lorepath.store.graph import Graph
from lorepath.store.items import successors
from lorepath.store.writer import redacted
from lorepath.workspace.caller import Caller
from lorepath.workspace.workspace import Workspace

# A note is told whole, in about 200 tokens, and a text this long takes all of them.
_LONGEST_TEXT = 1000
# What is left of the doubt about a note is this, divided by the sessions that bear it out.
_DOUBT = 0.05
CONFIDENCE = 1 - _DOUBT
# Two notes say nearly the same if they share this much of all their words: one word in eight may be another.
_NEARLY_THE_SAME = 0.75
_DENIED = re.compile(r"(?:\b(?:no|not|never|cannot|without|avoid|instead of)|n['’]t)\W+(\w+)", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")
_NAME = re.compile(r"\w+(?:[./_]\w+)+|[a-z]+[A-Z]\w*")


def add(
    workspace: Workspace,
    text: str,
    cues: Cues,
    *,
    quote: str | None = None,
    event: Node | None = None,
    user: bool = False,
    labels: Sequence[str] = (),
    supersedes: str | None = None,
    task: str | None = None,
    links: Sequence[Link] = (),
) -> str:
    """Store a note and return its id. With the `event` that holds its quotation, it is a model's, and dated by that."""
    text, quote = within_bounds("text", text), within_bounds("quotation", quote or "") or None
    if not text:
        raise InputError("There is nothing to note. Give a sentence or two.")
    cues = written_cues.checked(workspace, cues)
    with workspace.write(register=not user) as writer, workspace.read() as graph:
        note = Node(
            id=fresh_id(),
            kind=Kind.NOTE,
            origin=workspace.origin,
            text=text,
            quote=quote,
            labels=tuple(labels),
            task=task,
            keywords=written_cues.cues_as_texts(cues),
            occurred_at=writer.now,
            links=(*links, Link("supersedes", supersedes)) if supersedes else tuple(links),
        )
        names = () if user else _files_named(workspace, text, cues)
        note = _with_data(note, NoteData(cues=cues, names=names))
        note = _resting_on(workspace, graph, note, event) if event else note
        note = redacted(_with_data(note, replace(NoteData.of(note), marks=(note.id,))))
        scope = workspace.user if user else workspace.project
        if known := graph.one(note.id):
            return known.id
        alike = _alike(workspace, graph, note, user)
        dismissed = dismissed_marks(graph)
        is_persons = note.origin == "human"
        for each in alike:
            if _is_the_same(each.node, note) and not (is_persons and each.id in dismissed):
                return each.id
        for each in alike:
            if each.id in dismissed and not is_persons and _agree(each.node.text, note.text):
                raise InputError(f"The note {each.id} says the same, and was dismissed.")
        earlier = [each.node for each in alike if is_persons or each.node.origin != "human"]
        writer.put(scope, _with_the_latest_standing(graph, note, earlier))
        if not writer.current([note.id]):
            raise InputError("That note has been forgotten, and is not stored again.")
    return note.id


def reword(workspace: Workspace, prefix: str, text: str) -> str:
    """Store a note in the place of another, whether that was written, derived or shared, and return its id."""
    if not (text := within_bounds("text", text)):
        raise InputError("The wording is empty, so nothing was changed. Write one, or dismiss the note.")
    with workspace.write() as writer, workspace.read() as graph:
        stored = graph.resolve(prefix, Kind.NOTE)
        old = stored.node
        if old.origin == "human" and workspace.origin == "agent":
            raise InputError(f"{old.id} is the user's own note, which only the user can reword.")
        if newer := successors(graph, [old.id]).get(old.id):
            raise InputError(f"{old.id} has been replaced by {newer[0].id}. Reword that one.")
        if old.id in (dismissed := dismissed_marks(graph)) or not dismissed.isdisjoint(NoteData.of(old).marks):
            raise InputError(f"{old.id} was dismissed. Restore it first.")
        if text == old.text:
            return old.id
        was = with_present_cues(graph, [stored])[0][1]
        # The quotation is forgotten with its source, so the note that keeps it must be too.
        quote = None if old.origin == "document" else old.quote
        grounds = [each for each in old.links if each.relation == "derived_from" and quote]
        note = Node(
            id=fresh_id(),
            kind=Kind.NOTE,
            origin=workspace.origin,
            text=text,
            quote=quote,
            labels=old.labels,
            task=old.task,
            keywords=written_cues.cues_as_texts(was.cues),
            occurred_at=writer.now,
            links=(*grounds, Link("supersedes", old.id)),
        )
        data = NoteData(
            cues=was.cues,
            conditions=was.conditions,
            quoted_from=was.quoted_from if quote else "",
            sessions=was.sessions,
            names=_files_named(workspace, text, was.cues) if project_of(stored.scope) else (),
            marks=(note.id,),
        )
        writer.put(stored.scope, [_with_data(note, data)])
        if not writer.current([note.id]):
            raise InputError("That wording has been forgotten, and is not stored again.")
    return note.id


def stored_form(data: NoteData) -> dict[str, object]:
    """Return a note's data without the keys that have their default."""
    usual = msgspec.json.decode(msgspec.json.encode(NoteData()))
    return {key: value for key, value in msgspec.json.decode(msgspec.json.encode(data)).items() if value != usual[key]}


def _with_data(note: Node, data: NoteData) -> Node:
    return replace(note, data=stored_form(data), confidence=round(1 - _DOUBT / data.sessions, 3))


def within_bounds(name: str, text: str) -> str:
    """Return a note's text or quotation as it is stored, or raise `InputError` if it is too long."""
    text = without_own_output(text).strip()
    if len(text) > _LONGEST_TEXT:
        raise InputError(
            f"A note's {name} has at most {_LONGEST_TEXT:,} characters, and this has {len(text):,}. "
            "Shorten it, or `remember` it without cues."
        )
    return cleaned(text)


def _files_named(caller: Caller, text: str, cues: Cues) -> tuple[str, ...]:
    """Return the checkout's files that the note has as cues or names in its text."""
    root = caller.here.root
    named = sorted(each.strip(".)") for each in Situation(prompt=text).named_files if not os.path.isabs(each))
    files = [each for each in named if ".." not in each and checkout_files.is_file(root, each)]
    return tuple(dict.fromkeys((*(each for each in cues.files if checkout_files.exists(root, each)), *files)))


def _resting_on(caller: Caller, graph: Graph, note: Node, event: Node) -> Node:
    """Return the note as a model's, with the time, the place and the speaker of the event that holds its quotation."""
    thread, data = graph.resolve(event.thread or ""), NoteData.of(note)
    person = event.speaker if event.origin == "human" and not is_owner(event.speaker, caller.owner) else None
    speaker = thread.node.speaker or person or (None if thread.owner == caller.owner else thread.owner)
    drawn = replace(
        note,
        id=make_id(event.id, "note", note.text, note.quote, data.cues),
        origin="agent",
        speaker=speaker,
        labels=tuple(dict.fromkeys((*note.labels, *event.labels))),
        thread=event.thread,
        parent=event.id,
    )
    quoted_from = (person or speaker or "user") if event.origin == "human" else event.origin
    return _with_data(drawn_from(event, drawn), replace(data, quoted_from=quoted_from))


def _alike(caller: Caller, graph: Graph, note: Node, user: bool) -> list[Stored]:
    """Return the written notes for the same readers that say nearly the same under a shared cue, and still stand."""
    cues = _cue_keys(note)
    found = [
        each
        for each in graph.of_kind(Kind.NOTE)
        if (each.owner, each.scope == caller.user, each.node.speaker) == (caller.owner, user, note.speaker)
        if (each.node.task, set(each.node.labels)) == (note.task, set(note.labels)) and not NoteData.of(each).made_by
        if each.node.origin != "document"
        if (own := _cue_keys(each.node)) == cues or own & cues
        if _says_nearly_the_same(each.node.text, note.text)
    ]
    replaced = successors(graph, [each.id for each in found]).keys() | graph.abandoned(found)
    return [each for each in found if each.id not in replaced]


def _cue_keys(note: Node) -> set[str]:
    cues = NoteData.of(note).cues
    return {each.casefold() for each in written_cues.cues_as_texts(cues)} | ({""} if cues.always else set())


def _is_the_same(known: Node, note: Node) -> bool:
    said, again = ((each.text.split(), each.quote, each.origin, each.thread, _cue_keys(each)) for each in (known, note))
    return said == again and set(note.links) <= set(known.links)


def _says_nearly_the_same(earlier: str, later: str) -> bool:
    """Return whether two texts have nearly the same words. One that drops a path or an identifier is about another."""
    was, now = set(content_terms(earlier)), set(content_terms(later))
    if not was:
        return earlier == later
    return len(was & now) >= _NEARLY_THE_SAME * len(was | now) and all(each in later for each in _NAME.findall(earlier))


def _agree(one: str, other: str) -> bool:
    """Return whether two texts with nearly the same words have the same numbers, and deny the same things."""
    return all(set(each.findall(one.casefold())) == set(each.findall(other.casefold())) for each in (_NUMBER, _DENIED))


def _with_the_latest_standing(graph: Graph, note: Node, alike: Sequence[Node]) -> list[Node]:
    """Return what to store so that the latest of these notes replaces the rest, and counts those that agree with it."""
    if not alike or graph.abandoned([Stored(note, 0, "", "", 0, None, retired=False)]):
        return [note]
    latest, *others = sorted((note, *alike), key=lambda each: (each.origin != "human", -(each.occurred_at or 0)))
    data = NoteData.of(latest)
    sessions = data.sessions
    for each in (one for one in others if _agree(one.text, latest.text)):
        sessions = max(sessions, max(data.sessions, NoteData.of(each).sessions) + _is_said_apart(graph, each, latest))
    links = tuple(dict.fromkeys((*latest.links, *(Link("supersedes", each.id) for each in others))))
    standing = _with_data(replace(latest, links=links), replace(data, sessions=sessions))
    return [standing] if latest is note else [note, standing]


def _is_said_apart(graph: Graph, one: Node, other: Node) -> bool:
    """Return whether two notes are of different sessions. Without a thread, the same text is only given other cues."""
    if not (one.thread and other.thread):
        return one.text != other.text
    threads = graph.get((one.thread, other.thread)).values()
    return len({ThreadData.of(each).parent_thread or each.id for each in threads}) > 1
