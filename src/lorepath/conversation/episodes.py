"""A stretch of a thread's path, compacted without a model. Every line cites the event that it comes from."""

from collections.abc import Sequence
from itertools import zip_longest

from lorepath.conversation import facts, paths
from lorepath.conversation.corrections import arising_at
from lorepath.model.ids import make_id
from lorepath.model.nodes import Link, Node, Stored
from lorepath.store import threads
from lorepath.store.graph import Graph
from lorepath.text.excerpts import one_line
from lorepath.text.tokens import count_tokens

DEFAULT_TOKENS = 600
# Lines for each part, and characters for each line. The first pair that fits the limit is used.
_DETAIL = ((24, 300), (14, 220), (10, 160), (7, 130), (5, 110), (3, 90), (2, 70), (1, 50))
_Line = tuple[str, Stored]


def is_request(event: Stored) -> bool:
    """What a person asked for: a prompt, or a slash command with a task in its arguments."""
    node = event.node
    if node.kind == "command":
        return node.text.startswith("/") and len(node.text.split()) > 4
    return node.kind == "turn" and node.origin == "human" and not node.data.get("stock")


def corrections_at(graph: Graph, events: Sequence[Stored]) -> list[Stored]:
    ids = [make_id(each.id, "correction") for each in events if each.node.origin == "human"]
    found = graph.get(ids)
    return [found[each] for each in ids if each in found]


def covered_until(graph: Graph, thread: str) -> int:
    """The last live step that an episode covers, or -1."""
    places = (threads.place_of(graph.db, each.node.parent or "") for each in threads.events(graph, thread, ["episode"]))
    return max((place[1] for place in places if place), default=-1)


def episode_of(graph: Graph, thread: Stored, stretch: Sequence[Stored], max_tokens: int = DEFAULT_TOKENS) -> Node:
    parts = _parts(graph, thread, stretch)
    for most, width in _DETAIL:
        shown = {name: _ends(lines, most * (3 if name == "Files" else 1)) for name, lines in parts.items() if lines}
        text = "\n".join(_rendered(name, lines, len(parts[name]), width) for name, lines in shown.items())
        if count_tokens(text) <= max_tokens:
            break
    cited = {event.id: event for lines in shown.values() for _, event in lines}
    first, last = stretch[0], stretch[-1]
    place = arising_at(last.node)
    place.update(source="", thread=thread.id)
    if first.node.path == last.node.path:
        place["start_line"] = first.node.start_line
    return Node(
        id=make_id(thread.id, "episode", first.id),
        kind="episode",
        origin="tool",
        title=thread.node.title,
        text=text or "Nothing was said.",
        labels=tuple(sorted({label for each in cited.values() for label in each.node.labels})),
        links=tuple(Link("derived_from", each) for each in cited),
        data={
            "events": len(stretch),
            "cites": {name.lower(): [each.id for _, each in lines] for name, lines in shown.items()},
        },
        **place,
    )


def _parts(graph: Graph, thread: Stored, stretch: Sequence[Stored]) -> dict[str, list[_Line]]:
    said = [each for each in stretch if each.node.kind == "turn"]
    requests = [each for each in stretch if is_request(each)] or said[:1]
    corrections = corrections_at(graph, stretch)
    corrected = {each.node.parent for each in corrections}
    # An agent's last words before the next request say what came of the one before.
    results = [
        each
        for each, after in zip_longest(said, said[1:])
        if each.node.origin == "agent" and (after is None or after.node.origin == "human")
    ]
    chosen = {each.id for each in (*requests[1:], *results)} - corrected
    on_stretch = {each.id for each in stretch}
    left = threads.abandoned_events(graph, thread.id)
    by_id = {each.id: each for each in (*left, *stretch)}

    def left_here(event: Stored) -> bool:
        while (parent := by_id.get(event.node.parent or "")) and parent.id not in on_stretch and (parent.step or 0) < 0:
            del by_id[parent.id]
            event = parent
        return event.node.parent in on_stretch or (event.node.parent is None and stretch[0].step == 0)

    held = {each.key: each for each in facts.active(list(stretch))}
    waiting = [(line, held["todos"].event) for line in held["todos"].value.splitlines()] if "todos" in held else []
    if "tests" in held and not held["tests"].event.node.data.get("passed", True):
        waiting.append((held["tests"].value, held["tests"].event))
    if said and said[-1].node.origin == "human":
        waiting.append((f"Unanswered: {said[-1].node.text}", said[-1]))
    return {
        "Goal": [(each.node.text, each) for each in requests[:1]],
        "Steps": [
            (f"{'Asked' if each.node.origin == 'human' else 'Agent'}: {each.node.text}", each)
            for each in stretch
            if each.id in chosen
        ],
        "Files": list(facts.edited_paths(stretch).items()),
        "Facts": [(f"{each.key}: {each.value}", each.event) for each in held.values() if not each.derived],
        "Corrections": [(each.node.text, by_id.get(each.node.parent or "", each)) for each in corrections],
        "Abandoned": [(each.node.text, each) for each in paths.abandoned_starts(left) if left_here(each)],
        "Open": waiting,
    }


def _ends(lines: list[_Line], most: int) -> list[_Line]:
    """How it began matters, and how it ended matters more."""
    return lines if len(lines) <= most else [*lines[: most // 3], *lines[most // 3 - most :]]


def _rendered(name: str, lines: list[_Line], total: int, width: int) -> str:
    heading = name if total == len(lines) else f"{name} ({len(lines)} of {total})"
    cited = [f"{one_line(text, width * (2 if name == 'Goal' else 1))} [{event.id}]" for text, event in lines]
    return f"{heading}: {', '.join(cited)}" if name in ("Goal", "Files") else "\n- ".join([f"{heading}:", *cited])
