"""What is offered to the chooser at each moment of an agent's work: a start, a prompt, a call or a failure."""

from collections.abc import Mapping
from typing import NamedTuple

from lorepath.hosts.dialect import PROMPT, START, Occasion
from lorepath.memories.notes.active_notes import standing_notes
from lorepath.memories.notes.cue_matches import Situation
from lorepath.recall import lesson_warnings
from lorepath.recall.chooser import Listener, choose, cued_notes, own_memories
from lorepath.recall.selection import Candidate, Selection
from lorepath.search import tuning
from lorepath.store.graph import Graph
from lorepath.workspace.workspace import Workspace


class Moment(NamedTuple):
    """One time at which an agent may be told something."""

    occasion: Occasion
    situation: Situation
    host: str
    session: str
    agent: str = ""
    """A subagent's id, or nothing for the session's own agent."""
    resumes: bool = False
    """Whether the session carries on from an earlier context."""

    @property
    def limits(self) -> Occasion:
        """The occasion whose budget applies. A context that is new gets a brief, whatever the occasion."""
        return START if self.situation.starts else self.occasion


def select_unasked(workspace: Workspace, graph: Graph, moment: Moment, listener: Listener) -> Selection:
    """Select what the agent is to be told at this moment."""
    situation, offered = moment.situation, Selection({})
    # A note that only quotes a turn or a commit is the same news as that source, and a shared one as its original.
    twins = (each for each, data in standing_notes(graph) if data.repeats or (data.original and each.node.links))
    sources = {each.id: each.node.links[0].target for each in twins}
    known = {each for pair in sources.items() if not listener.told.items.isdisjoint(pair) for each in pair}
    listener = listener.knowing(known | own_memories(graph, moment.host))
    if moment.occasion is PROMPT:
        from lorepath.recall.prompt_context import select_for_prompt

        offered = select_for_prompt(workspace, graph, situation.prompt, moment.session, moment.host, listener)
    cued = cued_notes(workspace, graph, situation, moment.session, listener.told)
    offered.candidates = _without_repeats(offered.candidates, cued, sources)
    if situation.call:
        offered.candidates += lesson_warnings.for_call(workspace, graph, situation.call)
    if not situation.starts:
        return choose(offered, listener, tuning.MOST_NOTES_AT_ONCE, moment.occasion.max_tokens)
    from lorepath.recall.brief import select_brief

    offered.candidates += lesson_warnings.for_brief(workspace, graph, moment.host)
    notes = choose(offered, listener, tuning.MOST_NOTES_AT_THE_START, tuning.ALLOWANCE, starts=True)
    resumed = moment.session if moment.resumes else None
    return select_brief(workspace, graph, notes, listener.told, resumed=resumed, for_subagent=bool(moment.agent))


def _without_repeats(matched: list[Candidate], cued: list[Candidate], sources: Mapping[str, str]) -> list[Candidate]:
    """Return both lists as one. A source that the prompt matched stands for its note, at the higher of their ranks."""
    ranks = {sources.get(each.item.id): each.rank for each in cued}
    ids = {each.item.id for each in matched}
    return [
        *(each._replace(rank=max(each.rank, ranks.get(each.item.id, 0))) for each in matched),
        *(each for each in cued if sources.get(each.item.id) not in ids),
    ]
