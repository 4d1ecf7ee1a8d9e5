"""What the explorer adds to each item of an answer: its labels, its actions, its turn and its changed lines."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from lorepath.core.model.data import ReasoningData
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import ACCEPT, CLOSE, CONFIRM, DISMISS, EVENT, REVIEW, TRAFFIC, Kind, has_trait, kind_of
from lorepath.core.model.lessons import DISMISSED
from lorepath.core.model.nodes import Stored
from lorepath.core.model.notes import NoteData
from lorepath.core.model.status_labels import marks_of, speaker_of
from lorepath.interfaces.explorer.changed_lines import changed_lines
from lorepath.store.graph import Graph
from lorepath.workspace.workspace import Workspace

_OF_AN_ITEM = set(Item.__struct_fields__)
_PAGES = {Kind.THREAD: "thread", Kind.ARTIFACT: "file", Kind.PACKAGE: "packages"}
# A preference of the user's own rests on their request, that on a project's request, and that on a turn.
_MOST_HOPS = 4


def annotated(workspace: Workspace, answer: object) -> Any:
    """Return an answer, ready to be encoded, in which each item, however deep it lies, has its annotations."""
    plain = msgspec.to_builtins(answer)
    if items := [(each, msgspec.convert(each, Item)) for each in _items_in(plain)]:
        with workspace.read() as graph:
            turns = _turns(graph, {item.id for _, item in items if not _is_in_a_file(item)})
            lines = changed_lines(graph, {item.id for _, item in items if "confirm" in actions_of(item)})
            notes = graph.get(item.id for _, item in items if item.kind == Kind.NOTE)
        conditions = {key: NoteData.of(each).conditions for key, each in notes.items()}
        for fields, item in items:
            looked_up = {
                "turn": turns.get(item.id),
                "changed": lines.get(item.id),
                "conditions": conditions.get(item.id),
            }
            fields |= _annotations(item) | looked_up
    return plain


def _items_in(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield from [value] if value.keys() >= _OF_AN_ITEM else ()
        value = [each for key, each in value.items() if key != "details"]
    for each in value if isinstance(value, list | tuple) else ():
        yield from _items_in(each)


def actions_of(item: Item) -> list[str]:
    kind, data = kind_of(item.kind), ReasoningData.of(item)
    # What is only counted is no one's statement, but a request is counted from the person's own words.
    is_stated = not data.counted or item.kind == Kind.REQUEST
    in_review = kind.has(REVIEW) and is_stated and item.status != "approved"
    # A record's status is changed in its file.
    undecided = kind.has(ACCEPT) and item.origin != "document" and (data.found or item.status == "proposed")
    offered = {
        "approve": in_review,
        "reject": in_review and item.status != "rejected",
        "accept": undecided,
        "decline": undecided and item.status != "rejected",
        "confirm": kind.has(CONFIRM) and item.stale,
        "close": kind.has(CLOSE) and item.status == "open",
        "reword": item.kind == Kind.NOTE and item.status not in (DISMISSED, "superseded"),
        "dismiss": kind.has(DISMISS) and item.status not in (DISMISSED, "superseded"),
        "restore": kind.has(DISMISS) and item.status == DISMISSED,
        "forget": True,
    }
    return [name for name, is_offered in offered.items() if is_offered]


def _annotations(item: Item) -> dict[str, object]:
    kind = kind_of(item.kind)
    speaker = speaker_of(item) or ("you" if item.origin == "human" else "agent")
    return {
        "label": speaker if item.kind == Kind.TURN else kind.label,
        "marks": marks_of(item, brief=True),
        "offers": actions_of(item),
        "page": "thread" if kind.has(EVENT) and item.namespace.thread else _PAGES.get(item.kind, "item"),
        "is_traffic": kind.has(TRAFFIC),
        "is_code": kind.has(TRAFFIC) or (item.kind == Kind.EVIDENCE and item.source.path is not None),
        "is_in_a_file": _is_in_a_file(item),
    }


def _is_in_a_file(item: Item) -> bool:
    """Return whether an item's path is that of a document or of code, and not of a transcript."""
    return bool(item.source.path) and (item.origin == "document" or item.kind == Kind.EVIDENCE)


def _turns(graph: Graph, ids: set[str]) -> dict[str, dict[str, str]]:
    """Return the thread and the event from which each item was drawn. Of several, it is the one that the item cites."""
    items = {key: each for key, each in graph.get(ids).items() if not has_trait(each.node.kind, EVENT)}
    reached, found = {key: [each] for key, each in items.items()}, {}
    for _ in range(_MOST_HOPS):
        reached = _grounds(graph, reached)
        for key, grounds in reached.items():
            own = items[key].node
            if events := [each.node for each in grounds if each.node.is_on_a_path]:
                cited = max(events, key=lambda each: (each.ref == own.ref, each.start_line == own.start_line))
                found[key] = {"thread": cited.thread or "", "id": cited.id}
        reached = {key: grounds for key, grounds in reached.items() if grounds and key not in found}
    return found


def _grounds(graph: Graph, reached: Mapping[str, list[Stored]]) -> dict[str, list[Stored]]:
    """Return what each list of nodes was derived from, is a part of, or arose at."""

    def named_by(stored: Stored) -> list[str]:
        node = stored.node
        sources = (link.target for link in node.links if link.relation == "derived_from")
        return [each for each in (*sources, node.within, node.parent) if each]

    named = {key: [ground for each in own for ground in named_by(each)] for key, own in reached.items()}
    nodes = graph.get(each for own in named.values() for each in own)
    return {key: [nodes[each] for each in own if each in nodes] for key, own in named.items()}
