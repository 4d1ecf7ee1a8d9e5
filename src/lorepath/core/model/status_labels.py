"""The words that say where an item stands. Packages, the CLI, MCP, diagrams and the explorer all show these."""

from lorepath.core.model.data import LaterChange, Marks, PersonaData, ReasoningData, TurnData
from lorepath.core.model.found_decisions import COMMIT
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind


def speaker_of(turn: Item) -> str | None:
    """Return who wrote a turn, where it has a name. In another person's session, the agent has theirs."""
    return f"agent of {turn.speaker}" if TurnData.of(turn).for_speaker else turn.speaker


def told(change: LaterChange) -> str:
    subject = change.subject and f'"{change.subject}"'
    return " ".join(filter(None, (change.commit[:7], subject, change.did)))


def marks_of(item: Item, *, brief: bool = False) -> list[str]:
    """Return the item's status and any warnings against relying on it. `brief` leaves out causes, ids and paths."""
    marks, found, reach = Marks.of(item), ReasoningData.of(item), PersonaData.of(item).reach
    status, newer = "status unknown" if item.status == "unknown" else item.status, ", ".join(marks.superseded_by[:3])
    is_of_a_session = item.memory == "conversation" or (found.found and found.made_by != COMMIT)
    later = next(map(told, marks.later_changes), "")
    rows = (
        (item.speaker and is_of_a_session and item.kind != Kind.TURN, f"from {item.speaker}", ""),
        (item.status != "active", status, newer and f" by {newer}"),
        (found.found, "found", f" ({found.made_by})"),
        (marks.is_last_thread, "the last one here", " (`recall` with this thread has where it stopped)"),
        (later, "changed since", f" ({later})"),
        (item.stale, "STALE", f" ({marks.cause or 'its grounds changed'})"),
        (marks.overridden_by, "overridden", f" by {marks.overridden_by}"),
        (item.abandoned, "tried and abandoned", ""),
        (marks.word_match, "word match only", ""),
        (reach and not brief, "only for", f" {reach}"),
    )
    return [word if brief else word + detail for holds, word, detail in rows if holds]
