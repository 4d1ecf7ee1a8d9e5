"""The one chooser of what an agent is told unasked: a few whole notes, each once, within its allowance."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from lorepath.core.model.kinds import Kind, kind_of
from lorepath.core.model.lessons import ACTIVE
from lorepath.core.model.nodes import Stored
from lorepath.core.model.notes import Conditions, NoteData
from lorepath.core.text.duplicates import Repeats
from lorepath.core.text.tokens import TokenCounter, count_tokens
from lorepath.memories.items import to_items
from lorepath.memories.notes.active_notes import standing_notes
from lorepath.memories.notes.conditions import Work
from lorepath.memories.notes.cue_matches import Match, Situation, matches
from lorepath.recall import renderer
from lorepath.recall.selection import Candidate, Selection
from lorepath.recall.topic import breadth, nearness, topic_of
from lorepath.search import tuning
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller
from lorepath.workspace.journal import Told


class Listener(NamedTuple):
    """An agent, with what it has been told and how many prompts and calls it has been through."""

    told: Told
    steps: int

    @property
    def allowance(self) -> int:
        """The tokens that it may be told in all."""
        return tuning.ALLOWANCE + tuning.ALLOWANCE_PER_STEP * self.steps

    def knowing(self, ids: set[str]) -> "Listener":
        """Return the agent as if it had been told these items too."""
        return self._replace(told=self.told._replace(items=self.told.items | ids))

    def first_step(self, rank: float, cost: int) -> int | None:
        """Return a step before which `choose` refuses a candidate of this rank and cost, or None if it always does."""
        usable = _usable_share(rank)
        if usable <= 0:
            return None
        return max(0, int(((self.told.tokens + cost) / usable - tuning.ALLOWANCE) / tuning.ALLOWANCE_PER_STEP))


def own_memories(graph: Graph, host: str) -> set[str]:
    """Return the ids of the notes that were read from this host's own memory, which it is never told."""
    return {each.id for each, data in standing_notes(graph) if data.host and data.host == host}


def _usable_share(rank: float) -> float:
    """Return how much of an agent's allowance may be used up once a candidate of this rank has been told."""
    share = (rank - tuning.WEAKEST_NOTE) / (tuning.STRONG_NOTE - tuning.WEAKEST_NOTE)
    if rank >= tuning.SURE_NOTE:
        return 1 + tuning.OVERDRAFT
    return min(share, 1 if rank >= tuning.URGENT_NOTE else 1 - tuning.KEPT_FOR_URGENT_NOTES)


def rank_of(
    note: Stored, data: NoteData, match: Match, sharing: int, cues: int, *, near: float = 1, wide: float = 0
) -> float:
    """Return the rank that a match gives a note. `sharing` notes have that cue, and `cues` of this one's came up.

    `near` is the note's nearness to the agent's topic, and `wide` is the cue's breadth. Neither counts for a note that
    has conditions, since those say when it is needed. A derived note's confidence has its confirmations already.
    """
    strength: float = match.strength * sharing**-tuning.CUE_CROWDING
    strength += tuning.CUE_FURTHER_CUE * (cues > 1 or bool(data.conditions.changed))
    confirmed = 1 if data.made_by else min(data.sessions, tuning.WELL_CONFIRMED)
    if data.conditions == Conditions():
        strength *= 1 - tuning.CUE_BREADTH * wide / confirmed
        if match.is_loose:
            least = tuning.OFF_TOPIC_SHARE * (max(0, 1 - wide / tuning.BUSY_CUE) if data.made_by else 1)
            strength *= least + (tuning.ON_TOPIC_SHARE - least) * min(near / tuning.ON_TOPIC, 1)
    return min(strength * note.node.confidence + tuning.CONFIRMATION * math.log2(confirmed), tuning.STRONGEST_NOTE)


def cued_notes(caller: Caller, graph: Graph, situation: Situation, session: str, told: Told) -> list[Candidate]:
    """Return the notes that the situation brings up and that hold, each ranked by its cue and its confirmation."""
    work = Work(caller.here.root, situation, told.ran_at)
    cued = [(each, data, [*filter(work.is_due, matches(data, situation))]) for each, data in standing_notes(graph)]
    cued = [(each, data, own) for each, data, own in cued if own and work.meets(each.id, data.conditions)]
    sharing = Counter(match.cue for _, _, own in cued for match in own)
    news = [each for each in cued if each[0].id not in told.items and not _is_from(graph, each[0], session)]
    news.sort(key=lambda each: each[0].recency)
    if not news:
        return []
    asked, in_the_call = told.topic | topic_of(situation.prompt), topic_of(situation.arguments)
    candidates = []
    for item, (note, data, own) in zip(to_items(graph, [each for each, _, _ in news]), news, strict=True):
        if item.status == ACTIVE:
            # A derived note names its files, as does any call that brings it up.
            named = topic_of(" ".join(data.cues.files)) if data.made_by else set()
            near = max(nearness(graph, note, asked | (in_the_call - named)), 0 if asked else tuning.UNKNOWN_TOPIC)
            cues = len({each.cue for each in own})
            # Breadth needs the search index, and does not count for a note that has conditions.
            wide = {each.cue: breadth(graph, each.cue) if data.conditions == Conditions() else 0 for each in own}
            rank, reason = max(
                (rank_of(note, data, each, sharing[each.cue], cues, near=near, wide=wide[each.cue]), each.reason)
                for each in own
            )
            candidates.append(Candidate(item, kind_of(Kind.NOTE).section, reason, rank))
    return candidates


def _is_from(graph: Graph, note: Stored, session: str) -> bool:
    """Return whether a note rests only on what was said in this very session, which is no news to it."""
    grounds = graph.get(link.target for link in note.node.links if link.relation == "derived_from").values()
    threads = {each.node.thread for each in grounds}
    thread = graph.one(only) if len(threads) == 1 and (only := threads.pop()) else None
    return thread is not None and thread.node.ref == session


def choose(offered: Selection, listener: Listener, most: int, max_tokens: int, *, starts: bool = False) -> Selection:
    """Select the best of the candidates that are new to the agent. Each is given whole or not at all.

    The more of its allowance an agent has used, the stronger a candidate must be. The answer to a person's question
    is given whatever is left, and so is the best of what there is to say when a context `starts`.
    """
    chosen: list[Candidate] = []
    said, cost = Repeats(), count_tokens(renderer.notes([]))
    for candidate in _best_first(each for each in offered.candidates if each.item.id not in listener.told.items):
        if len(chosen) == most:
            break
        body = offered.body_of(candidate, int(tuning.NOTE_TOKENS * candidate.size), count_tokens)
        more = count_tokens(renderer.entry(candidate.item, body, shorten=True))
        used = (listener.told.tokens + cost + more) / listener.allowance
        is_worth_it = starts or candidate.rank >= tuning.ANSWER or used <= _usable_share(candidate.rank)
        if is_worth_it and cost + more <= max_tokens and (not body or said.is_new(body)):
            chosen.append(candidate._replace(body=_fixed(body), order=len(chosen), unique=True))
            cost += more
    return Selection(dict.fromkeys((each.section for each in chosen), 0.0), chosen, grows=False, as_notes=True)


def _best_first(candidates: Iterable[Candidate]) -> Iterator[Candidate]:
    seen: set[str] = set()
    for each in sorted(candidates, key=lambda one: -one.rank):
        if each.item.id not in seen:
            seen.add(each.item.id)
            yield each


def _fixed(body: str) -> Callable[[int, TokenCounter], str]:
    return lambda tokens, count: body
