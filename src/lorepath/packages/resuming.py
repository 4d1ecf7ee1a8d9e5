"""The recipe behind `recall --thread`: what an agent needs in order to carry on someone's work."""

from collections.abc import Sequence

from msgspec.structs import replace

from lorepath.conversation import episodes, facts, paths
from lorepath.model.nodes import Stored
from lorepath.packages.selection import Candidate, Selection
from lorepath.store import threads
from lorepath.store.graph import Graph
from lorepath.store.items import to_items

GOAL, STATE, CORRECTIONS, ABANDONED = "Goal", "What holds now", "Corrections", "Tried and abandoned"
EARLIER, LATEST = "Earlier in the thread", "Latest turns"
SHARES = {GOAL: 0.12, STATE: 0.3, CORRECTIONS: 0.12, ABANDONED: 0.08, EARLIER: 0.0, LATEST: 0.38}

_FACT_TITLES = {
    "plan": "Plan",
    "todos": "Open to-dos",
    "files": "Files edited, latest first",
    "tests": "Last test run",
}
_SPOKEN = ("turn", "command", "answer", "rejection", "user_correction", "transition")


def select_thread(graph: Graph, thread: Stored, window_turns: int) -> Selection:
    selection = Selection(SHARES, common_path=thread.node.path)
    window = paths.window(graph, thread.id, window_turns)
    in_window = {each.id for each in window}
    spoken = paths.live(graph, thread.id, ("command", "rejection", "user_correction", "turn"), origin="human")
    requests = [each for each in spoken if episodes.is_request(each)]
    goal = requests[:1] or list(filter(None, [threads.first_turn(graph, thread.id)]))
    corrections = episodes.corrections_at(graph, spoken)

    def offer(events: Sequence[Stored], section: str, reason: str, rank: float, fading: float, size: float = 1) -> None:
        """The last of the events gets the rank, and each one before it a little less."""
        for position, item in enumerate(to_items(graph, events)):
            age = len(events) - 1 - position
            selection.candidates.append(
                Candidate(item, section, reason, rank * fading**age, position, size=size, unique=True)
            )

    offer(goal, GOAL, "began the thread", 1.0, 1, size=1.4)
    selection.first = goal[0].id if goal else None
    held = facts.active(paths.live(graph, thread.id, facts.KINDS))
    for position, (fact, item) in enumerate(zip(held, to_items(graph, [each.event for each in held]), strict=True)):
        text = fact.value.replace("\n", ", ") if fact.key == "files" and fact.derived else fact.value
        shown = replace(item, title=_FACT_TITLES[fact.key] if fact.derived else fact.key, text=text)
        rank = 0.8 if fact.key == "plan" else 0.9
        selection.candidates.append(Candidate(shown, STATE, "holds on the live path", rank, position, unique=True))
    taken = {each.id for each in goal}
    offer(
        [each for each in corrections if each.node.parent not in in_window | taken],
        CORRECTIONS,
        "corrected the agent",
        0.7,
        0.95,
        size=0.7,
    )
    offer(
        paths.abandoned_starts(threads.abandoned_events(graph, thread.id)),
        ABANDONED,
        "began a branch that was left",
        0.7,
        0.9,
        size=0.6,
    )
    stored = [each for each in threads.events(graph, thread.id, ["episode"]) if not graph.abandoned([each])]
    offer(stored, EARLIER, "compacts an earlier stretch", 0.62, 0.9, size=2.5)
    covered = episodes.covered_until(graph, thread.id)
    taken |= in_window | {each.node.parent or "" for each in corrections}
    offer(
        [e for e in requests if e.id not in taken and (e.step or 0) > covered],
        EARLIER,
        "was asked earlier",
        0.55,
        0.95,
        size=0.6,
    )
    selection.candidates += _latest(graph, [each for each in window if each not in goal], corrections)
    return selection


def _latest(graph: Graph, window: Sequence[Stored], corrections: Sequence[Stored]) -> list[Candidate]:
    """The person's words come first, then what the agent concluded, and last what it said along the way."""
    corrected = {each.node.parent for each in corrections}
    said = [
        each
        for each in window
        if each.node.kind in _SPOKEN and each.node.text and (each.node.kind != "command" or episodes.is_request(each))
    ]
    last_said = window.index(said[-1]) if said else -1
    unfinished = [
        each
        for each in window[last_said + 1 :]
        if each.node.kind in ("tool_call", "observation", "interruption", "rejection")
    ]
    shown = [*said, *unfinished[-2:]]
    candidates, exchanges = [], 0
    for position, (event, item) in reversed(list(enumerate(zip(shown, to_items(graph, shown), strict=True)))):
        human = event.node.origin == "human"
        concluding = position + 1 >= len(said) or shown[position + 1].node.origin == "human"
        rank = 0.92**exchanges * (1.0 if human else 0.9 if concluding else 0.3 + 0.1 * position / len(shown))
        rank = max(rank, 0.72) if event.id in corrected else rank * (1 if human or exchanges == 0 else 0.7)
        item = replace(item, title="a correction") if event.id in corrected else item
        size = 2.0 if position == len(said) - 1 else 1.0 if exchanges == 0 else 0.7
        candidates.append(Candidate(item, LATEST, "is in the hot window", rank, position, size=size, unique=True))
        exchanges += human and event.node.kind == "turn"
    return candidates
