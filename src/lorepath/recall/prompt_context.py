"""The selection for a prompt. Unasked context costs attention, so the thresholds are far higher than for `recall`."""

import math
import re
from collections.abc import Callable, Collection, Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path

from lorepath.core.model.data import Data
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.model.packages import RetrievalRecipe
from lorepath.core.text import conclusion_wording, prompts, prose
from lorepath.core.text.analysis import terms
from lorepath.hosts.dialect import PROMPT
from lorepath.memories.conversation import closing_statements
from lorepath.memories.notes.active_notes import standing_notes
from lorepath.memories.notes.cue_matches import Situation, matches
from lorepath.memories.persona.preference_conflicts import sounds_lasting, stance_of, tools_named, with_rivals
from lorepath.memories.persona.requests import is_marked
from lorepath.memories.persona.verdicts import Settled
from lorepath.recall import episode_endings, files_and_precedent, rules_and_decisions, what_holds_now
from lorepath.recall.chooser import Listener
from lorepath.recall.loaded_rules import host_loads
from lorepath.recall.matches import SHARES, passage_candidates, without_echoes
from lorepath.recall.passages import Passage, chosen, read_passages
from lorepath.recall.selection import Candidate, Request, Selection
from lorepath.recall.subject import Subject
from lorepath.search import own_wording, relevance, tuning
from lorepath.search.ranker import Hit, Ranking
from lorepath.store.graph import Graph
from lorepath.workspace import hook_runs
from lorepath.workspace.workspace import Workspace

_REQUEST_CHARS = 2000
_CANDIDATES, _TALK_TERMS = 20, 12
_ASKS_WHERE = re.compile(r"\W*(?:where|which|what)\b", re.IGNORECASE)


def select_for_prompt(
    workspace: Workspace, graph: Graph, prompt: str, session: str, host: str, listener: Listener
) -> Selection:
    """Select what applies to a prompt and is new to the agent. Small talk and a program's text get nothing."""
    typed, given, is_under_way = prompts.typed_part(prompt), listener.told.items, listener.steps > 1
    most_answers = 1 if is_under_way else tuning.MOST_NOTES_AT_ONCE
    request = prompts.request_in(typed)[:_REQUEST_CHARS]
    vague = prompts.is_vague(request)
    # In mid-session one word only points at something that was just said.
    points = is_under_way and len(prompts.subject_terms(request)) < 2 and not tools_named(request)
    if (vague or points) and not prompts.asks_how_things_are_done(request):
        return Selection(SHARES)
    recipe = RetrievalRecipe(
        query=request,
        max_tokens=PROMPT.max_tokens,
        max_items=_CANDIDATES,
        memories=("reasoning", "persona") if vague else (),
    )

    @cache
    def is_own(thread: str | None) -> bool:
        found = graph.one(thread) if thread else None
        return found is not None and found.node.ref == session

    def is_news(stored: Stored) -> bool:
        return not (stored.id in given or is_own(stored.node.thread) or stored.node.text.strip() == prompt.strip())

    asked = Request(graph, recipe, workspace.now(), unasked=True)
    found = _standing(workspace, asked)
    if not (vague or _is_small_talk(asked)):
        noted = _quoted_by_notes(graph, prompt, given)
        # Once work is under way most prompts are about that work, and the agent has it in its context.
        endings = episode_endings.candidates(
            asked, typed, lambda each: is_news(each) and each.id not in noted, carries_on=is_under_way
        )
        cited = {each.item.id for each in found}
        answers = [*islice(_answers(asked, workspace.here.root, is_news, cited, is_under_way), most_answers)]
        found = without_echoes([*found, *answers, *endings])
    is_loaded = partial(host_loads, name=host, root=workspace.here.root, reported=hook_runs.rule_files(session))
    known = [each.item for each in found if each.item.id in given or is_loaded(each.item)]
    in_context = {each.text.strip() for each in known}

    def is_wanted(item: Item) -> bool:
        told = item.text.strip() in in_context or is_own(item.namespace.thread)
        return not told and not (item.tier and item.status == "proposed")

    wanted = sorted((each for each in found if is_wanted(each.item)), key=lambda each: -each.rank)
    del wanted[most_answers : sum(each.rank >= tuning.ANSWER for each in wanted)]
    return Selection(SHARES, what_holds_now.marked(asked, wanted), asked.ranking.weights)


def _is_small_talk(request: Request) -> bool:
    """Tell whether a prompt steers the session, in whatever language, so that earlier conversation is no use to it."""
    if request.form == "question" or _ASKS_WHERE.match(request.text):
        return False
    if len(request.terms) < 2:  # One word is no subject, unless it is the name of an error or a file.
        return all(each.isalpha() for each in request.terms)
    corpus = request.ranking.corpus
    places = [each for each, _ in corpus.postings(request.graph, sorted(request.terms)[:_TALK_TERMS]).values()]
    return len(places) == len(request.terms) and own_wording.is_small_talk(corpus, places, len(terms(request.text)))


def _quoted_by_notes(graph: Graph, prompt: str, given: Collection[str]) -> set[str]:
    """Return the ids of what is quoted by the notes on errors that were given, or that this prompt brings up."""
    situation = Situation(prompt=prompt)
    on_errors = ((each, data) for each, data in standing_notes(graph) if data.cues.errors)
    told = (each for each, data in on_errors if each.id in given or any(matches(data, situation)))
    return {link.target for each in told for link in each.node.links}


def _standing(workspace: Workspace, request: Request) -> list[Candidate]:
    """Return the rules, decisions, lessons and remembered facts that apply, each ranked as a note is."""
    graph = request.graph
    rejected = cache(lambda: Settled(graph, (), or_rejected=True).marks)  # Most prompts bring up no correction.

    def likely_paths() -> list[str]:
        return [each.item.source.path or "" for each in files_and_precedent.files(workspace, request)]

    found = rules_and_decisions.candidates(workspace, request, likely_paths)
    found = [each for each in found if _may_stand(each.item, rejected)]
    found += rules_and_decisions.as_candidates(graph, _facts(request.ranking))
    is_whole = len(request.terms) >= tuning.TERMS_OF_A_QUESTION or prompts.asks_how_things_are_done(request.text)
    answering = tuning.STANDING_ANSWER if request.form == "question" and is_whole else math.inf
    found = [
        each._replace(rank=tuning.ANSWER + each.rank / 10 if each.rank >= answering else _as_note(each.rank))
        for each in found
    ]
    objections = rules_and_decisions.as_candidates(graph, _objections(graph, request.text))
    objections = [each for each in objections if _may_stand(each.item, rejected)]
    return [*found, *(each._replace(rank=tuning.STRONGEST_NOTE) for each in objections)]


def _may_stand(item: Item, rejected: Callable[[], Collection[str]]) -> bool:
    """Tell whether an item may be told beside the rules.

    A count is no rule. Nor is a correction that was meant for one task, or that repeats a rejected proposal.
    """
    if item.kind == Kind.CORRECTION:
        return sounds_lasting(item.text) and not is_marked(item.text, rejected())
    return not (item.memory == "persona" and Data.of(item).counted)


def _as_note(score: float) -> float:
    """Return the rank of a relevant match, which is worth telling however low its score, and is never an answer."""
    return tuning.WEAKEST_NOTE + (tuning.STRONGEST_NOTE - tuning.WEAKEST_NOTE) * score / (1 + score)


def _facts(ranking: Ranking) -> list[Hit]:
    """Return the relevant facts from `remember`, which like rules may cover only a part of a prompt."""
    loose = ranking.of_memory("knowledge") & (ranking.corpus.group == 0) & ~ranking.of_kind(Kind.COMMIT)
    hits = ranking.top(tuning.MOST_NOTES, among=loose, at_least=tuning.RELEVANT)
    return [hit for hit in hits if not hit.stored.node.source]


def _answers(
    request: Request, root: Path, is_news: Callable[[Stored], bool], cited: set[str], is_under_way: bool
) -> Iterator[Candidate]:
    """Yield the passages that answer a question in its own words, the best first. A task gets no passage."""
    if request.form == "task" or (request.form == "topic" and not _ASKS_WHERE.match(request.text)):
        return
    fewest = tuning.TERMS_OF_A_WHOLE_QUESTION if is_under_way else tuning.TERMS_OF_A_QUESTION
    if len(request.terms) < fewest and not Subject(request.graph, request.ranking, request.text).is_rare:
        return
    read = [each for each in read_passages(request, root) if is_news(each.hit.stored)]
    if is_under_way:
        least = tuning.WHOLE_QUESTION_SHARE * len(request.terms)
        read = [each for each in read if len(request.terms.intersection(terms(each.text))) >= least]
    if not relevance.any_answers(each.hit for each in read):
        return
    new = [each for each in read if each.hit.stored.id not in cited and not _is_request(request.graph, each)]
    # A document is long enough to share some words with anything.
    new = [each for each in new if each.hit.stored.node.origin != "document" or relevance.any_answers([each.hit])]
    best = sorted(passage_candidates(request.graph, chosen(request, new)), key=lambda each: -each.rank)
    asks = request.form == "question"
    for each in (one for passage in best for one in episode_endings.checked_passage(request, passage, is_news)):
        yield each._replace(rank=tuning.ANSWER + each.rank / 10 if asks else _as_note(each.rank))


def _is_request(graph: Graph, passage: Passage) -> bool:
    """Tell whether a passage is an earlier question, or a report or an order that was then dealt with."""
    turn, text = passage.hit.stored, passage.text
    if turn.node.kind != Kind.TURN or turn.node.origin != "human" or len(turn.node.text) > _REQUEST_CHARS:
        return False
    stated = closing_statements.without_questions(text)
    if conclusion_wording.concludes(stated) or conclusion_wording.amends(stated):
        return False
    return bool(prose.questions(text)) or any(each.closing() for each in closing_statements.episodes_of(graph, [turn]))


def _objections(graph: Graph, prompt: str) -> list[Hit]:
    """Return the rules that speak against a tool that the prompt names, however little else the two have in common."""
    tools = tools_named(prompt)
    if not tools:
        return []
    asked = [stance_of(f"use {tool}") for tool in tools]
    hits = Ranking(graph, " ".join(with_rivals(tools)), ["persona"]).top(_CANDIDATES)
    return [hit for hit in hits if any(map(stance_of(hit.stored.node.text).contradicts, asked))][
        : tuning.MOST_OBJECTIONS
    ]
