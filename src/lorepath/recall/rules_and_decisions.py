"""The decisions, rules, lessons and notes that apply to a request, by its words or by the files that it names."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial

from msgspec.structs import replace

from lorepath.core.model.data import PersonaData
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind, kind_of
from lorepath.core.model.nodes import Node, Stored
from lorepath.core.model.notes import NoteData
from lorepath.core.text.analysis import plain_words
from lorepath.core.text.globs import governs
from lorepath.core.text.tokens import count_tokens
from lorepath.memories.items import to_items
from lorepath.memories.persona.preference_conflicts import sounds_lasting
from lorepath.memories.reasoning import why
from lorepath.memories.reasoning.results import Decision
from lorepath.memories.search_hits import ranked_items
from lorepath.recall.selection import Candidate, Request, Selection
from lorepath.search import relevance, tuning
from lorepath.search.ranker import Hit
from lorepath.store.graph import Graph
from lorepath.store.items import successors
from lorepath.workspace.caller import Caller

_PATH_LIKE = re.compile(r"[\w.-]*(?:[/\\][\w.-]+)+|[\w-]+\.\w{1,8}\b")
_RELATIVE_FILE = re.compile(r"(?:[\w-]+/)+[\w.-]+\.[a-z]\w{0,7}")
_NAMED_FILES = 8
_DECISIONS_PER_FILE = 500
_OPENING_CHARS = 60
# A package has at most this many notes by their cues, and this many are read to find those that match its words.
_MOST_CUED_NOTES, _NOTES_READ = 5, 40
# A note first gets this multiple of the usual room, so that its quotation is not cut off.
_NOTE_SIZE = 2.5
# A passage shows a quotation if it has this many words of its start or its end, within this many tokens.
_ECHO_WORDS, _WHOLE = 10, 4000


def candidates(caller: Caller, request: Request, likely_paths: Callable[[], Sequence[str]]) -> list[Candidate]:
    """Return what applies, best first. If the request names no file, the `likely_paths` of the work stand in."""
    graph, paths = request.graph, _named_files(caller, request.graph, request.text)
    found: list[Candidate] = []
    if "reasoning" in request.memories:
        hits = list(relevance.relevant_reasoning(request.ranking, request.terms, request.thresholds))
        found += _decisions(caller, graph, [each for each in hits if each.stored.node.kind == Kind.DECISION], paths)
        others = [each for each in hits if each.stored.node.kind != Kind.DECISION]
        found = _by_record(found, as_candidates(graph, others))
    if "persona" in request.memories:
        at, strict = cache(lambda: paths or likely_paths()), request.unasked and request.form == "task"
        observed = relevance.relevant_observations(request.ranking, request.terms, request.thresholds, sounds_lasting)
        hits = [each for each in observed if not _is_for_other_files(each.stored.node, at, strict)]
        governing = _rules_for(graph, paths)
        # Unasked, the first few of a folder's many rules would be an arbitrary choice.
        found += governing * (not request.unasked or len(governing) <= tuning.MOST_NOTES) + as_candidates(graph, hits)
    if "conversation" in request.memories:
        found += _lessons(caller, request) + _notes(caller, request)
    distinct = {each.item.id: each for each in sorted(found, key=lambda each: each.rank)}.values()
    best_first = sorted(distinct, key=lambda each: -each.rank)
    # Exact copies stay for now: the host may have loaded one of them, and then none is news.
    is_new = cache(request.said.is_new)
    return [each for each in best_first if isinstance(each.item, Decision) or is_new(each.item.text)]


def _lessons(caller: Caller, request: Request) -> list[Candidate]:
    graph = request.graph
    if Kind.LESSON not in graph.tallies():
        return []
    from lorepath.memories.notes.active import lessons_here
    from lorepath.memories.notes.lesson_lookup import for_task

    matching = partial(for_task, request=request.text, asked=not request.unasked)
    items = to_items(graph, lessons_here(caller, graph, matching)[: tuning.MOST_LESSONS])
    return [_candidate(item, "is about a command of this task", 1.0) for item in items]


def _notes(caller: Caller, request: Request) -> list[Candidate]:
    """Return the notes that hold and that the request's cues or words bring up. Unasked, the chooser finds them."""
    graph, ranking = request.graph, request.ranking
    if request.unasked or Kind.NOTE not in graph.tallies():
        return []
    from lorepath.memories.notes.active_notes import standing_notes
    from lorepath.memories.notes.note_lookup import by_cue, holds

    items = to_items(graph, by_cue(caller, standing_notes(graph), request.recipe.query))
    cued = list(filter(holds, items))[:_MOST_CUED_NOTES]
    found = [_candidate(item, "has a cue in the query", 1 - at / 1e6) for at, item in enumerate(cued)]
    # A derived note's words are its source's, which is found by them itself.
    hits = ranking.top(_NOTES_READ, among=ranking.of_kind(Kind.NOTE), at_least=tuning.WEAK)
    best = ranking.best_score() if hits else 0
    written = [each for each in hits if not NoteData.of(each.stored).is_derived and each.matches_itself]
    relevant = as_candidates(graph, [each for each in written if not relevance.is_weak(each.score, best)])
    found += [each for each in relevant if holds(each.item)][: tuning.MOST_NOTES]
    return [each._replace(size=_NOTE_SIZE) for each in found]


def without_spent_notes(selection: Selection) -> Selection:
    """Leave out the notes that no longer hold, and each derived note whose quotation is in a passage that is given."""
    notes = [each.item for each in selection.candidates if each.item.kind == Kind.NOTE]
    if not notes:
        return selection
    from lorepath.memories.notes.note_lookup import holds

    others = (each for each in selection.candidates if each.item.kind != Kind.NOTE)
    shown = " ".join(plain_words(" ".join(selection.body_of(each, _WHOLE, count_tokens) for each in others)))

    def is_echo(note: Item) -> bool:
        words = plain_words(note.quote or "") if NoteData.of(note).made_by else []
        return bool(words) and any(" ".join(end) in shown for end in (words[:_ECHO_WORDS], words[-_ECHO_WORDS:]))

    echoes = {each.id for each in notes if is_echo(each)}
    spent = echoes | {each.id for each in notes if not holds(each)}
    selection.candidates = [each for each in selection.candidates if each.item.id not in spent]
    selection.omitted["duplicate"] += len(echoes)
    return selection


def _named_files(caller: Caller, graph: Graph, request: str) -> list[str]:
    """Return the known files that the request names, or else what is spelt like a file that is yet to be written."""
    words = list(dict.fromkeys(each.rstrip(".") for each in _PATH_LIKE.findall(request[:4000])))[:_NAMED_FILES]
    known = [path for word in words if (path := why.named_path(caller, graph, word))]
    return known or [word for word in words if _RELATIVE_FILE.fullmatch(word)]


def as_candidates(graph: Graph, hits: Sequence[Hit]) -> list[Candidate]:
    items = ranked_items(graph, hits)
    if observations := [each for each in items if each.tier]:
        from lorepath.memories.persona.observations import with_conflicts

        judged = {each.id: each for each in with_conflicts(graph, observations)[0]}
        items = [judged.get(each.id, each) for each in items]
    return [
        _candidate(item, f"matches the query ({hit.score:.2f})", hit.score)
        for hit, item in zip(hits, items, strict=True)
    ]


def _candidate(item: Item, reason: str, rank: float) -> Candidate:
    return Candidate(item, kind_of(item.kind).section, reason, rank, (0,))


def _decisions(caller: Caller, graph: Graph, hits: Sequence[Hit], paths: Sequence[str]) -> list[Candidate]:
    """Return the decisions that match or affect the files, and the successors of any that are superseded."""
    top = max([1.0, *(hit.score for hit in hits)])
    found: dict[str, tuple[Stored, float, str]] = {}
    for path in paths:
        for position, each in enumerate(why.decisions_about(caller, graph, path, _DECISIONS_PER_FILE)):
            rank = top / (1 + position / tuning.FILE_DECISIONS_HALVE_AFTER)
            found.setdefault(each.id, (each, rank, f"bears on {path}"))
    for hit in hits:
        found.setdefault(hit.stored.id, (hit.stored, hit.score, f"matches the query ({hit.score:.2f})"))
    frontier = list(found)
    while frontier:
        replaced, frontier = successors(graph, frontier), []
        for old, newer in replaced.items():
            for each in newer:
                rank = found[old][1] * 1.001
                if each.id not in found:
                    frontier.append(each.id)
                if each.id not in found or found[each.id][1] < rank:
                    found[each.id] = each, rank, f"supersedes {old}"
    ranks = [round(rank, 6) for _, rank, _ in found.values()]
    decisions = why.explain(caller, graph, [stored for stored, _, _ in found.values()], ranks)
    return [_candidate(each, reason, rank) for each, (_, rank, reason) in zip(decisions, found.values(), strict=True)]


def _by_record(decisions: list[Candidate], parts: list[Candidate]) -> list[Candidate]:
    """Put each record's passages after its decision, less any context that the decision quotes already."""
    quoted = {
        (each.item.source.path, _opening(each.item.question.text))
        for each in decisions
        if isinstance(each.item, Decision) and each.item.question and not each.item.reason
    }
    together = [
        *decisions,
        *(each for each in parts if (each.item.source.path, _opening(each.item.text)) not in quoted),
    ]

    def record_of(candidate: Candidate) -> str:
        return candidate.item.source.path or candidate.item.id

    best = {record_of(each): each.rank for each in sorted(together, key=lambda one: one.rank)}
    return [
        each._replace(order=(-best[record_of(each)], record_of(each), each.item.kind != Kind.DECISION))
        for each in together
    ]


def _opening(text: str) -> str:
    return " ".join(text[: 4 * _OPENING_CHARS].split())[:_OPENING_CHARS]


def _governed_path(node: Node, paths: Sequence[str]) -> str | None:
    """Return the first of the paths for which a rule was written."""
    scope = PersonaData.of(node)
    return next((path for path in paths if scope.reach and governs(scope.folder, scope.globs, path)), None)


def _is_for_other_files(node: Node, paths: Callable[[], Sequence[str]], strict: bool) -> bool:
    """Tell whether a rule was written for other files. With no file in view, that holds only if `strict`."""
    return bool(PersonaData.of(node).reach and (paths() or strict)) and not _governed_path(node, paths())


def _rules_for(graph: Graph, paths: Sequence[str]) -> list[Candidate]:
    """Return the rules that were written for the very files that the request names."""
    rules = graph.of_kind(Kind.DIRECTIVE) if paths else []
    governing = {each.id: path for each in rules if (path := _governed_path(each.node, paths))}
    rules = sorted(
        (each for each in rules if each.id in governing),
        key=lambda each: (each.node.path or "", each.node.start_line or 0),
    )
    score = tuning.RULE_FOR_FILE
    return [
        _candidate(replace(item, score=score), f"governs {governing[item.id]}", score - at / 1e6)
        for at, item in enumerate(to_items(graph, rules))
    ]
