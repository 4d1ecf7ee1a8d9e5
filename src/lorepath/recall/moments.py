"""What is offered to the chooser at each moment of an agent's work: a start, a prompt, a call or a failure."""

from typing import NamedTuple

from lorepath.hosts.dialect import PROMPT, START, Occasion
from lorepath.memories.notes.cue_matches import Situation
from lorepath.recall import lesson_warnings
from lorepath.recall.chooser import Listener, choose, cued_notes
from lorepath.recall.selection import Selection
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
    if moment.occasion is PROMPT:
        from lorepath.recall.prompt_context import select_for_prompt

        told, tokens = listener.told.items, PROMPT.max_tokens
        offered = select_for_prompt(workspace, graph, situation.prompt, moment.session, moment.host, told, tokens)
    offered.candidates += cued_notes(workspace, graph, situation, moment.session, listener.told)
    if situation.call:
        offered.candidates += lesson_warnings.for_call(workspace, graph, situation.call)
    if not situation.starts:
        return choose(offered, listener, tuning.MOST_NOTES_AT_ONCE, moment.occasion.max_tokens)
    from lorepath.recall.brief import select_brief

    offered.candidates += lesson_warnings.for_brief(workspace, graph, moment.host)
    notes = choose(offered, listener, tuning.MOST_NOTES_AT_THE_START, tuning.ALLOWANCE, starts=True)
    resumed = moment.session if moment.resumes else None
    return select_brief(workspace, graph, notes, listener.told, resumed=resumed, for_subagent=bool(moment.agent))
