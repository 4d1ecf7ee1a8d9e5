"""The decisions, rules and lessons that bear on a request: by its words, or by the files that it names."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache, partial

from msgspec.structs import replace

from lorepath.model.data import PersonaData
from lorepath.model.found import is_found
from lorepath.model.items import Item
from lorepath.model.kinds import RULE, Kind, has_trait, kind_of
from lorepath.model.nodes import Node, Stored
from lorepath.packages.request import Request
from lorepath.packages.selection import Candidate
from lorepath.persona.preference_conflicts import sounds_lasting
from lorepath.reasoning import why
from lorepath.reasoning.answers import Decision
from lorepath.search import tuning
from lorepath.search.hits import ranked_items
from lorepath.search.ranking import Hit, Ranking
from lorepath.store.graph import Graph
from lorepath.store.items import successors, to_items
from lorepath.text.globs import governs
from lorepath.text.prompts import telling_terms
from lorepath.workspace.workspace import Workspace

_PATH_LIKE = re.compile(r"[\w.-]*(?:[/\\][\w.-]+)+|[\w-]+\.\w{1,8}\b")
_RELATIVE_FILE = re.compile(r"(?:[\w-]+/)+[\w.-]+\.[a-z]\w{0,7}")
_NAMED_FILES = 8
_READ = 40
_LESSONS = 2
# Looking for what overrides an observation takes a search of its own, so only the best are judged.
_JUDGED = 8
_DECISIONS_PER_FILE = 500
_OPENING_CHARS = 60
_RULE_CHARS = 2000


def candidates(workspace: Workspace, request: Request, likely_paths: Sequence[str]) -> list[Candidate]:
    """`likely_paths` are the files in which the work will probably be. They count if the request names none."""
    graph, paths = request.graph, _named_files(workspace, request.graph, request.text)
    found: list[Candidate] = []
    if "reasoning" in request.memories:
        hits = list(_reasoning_hits(request.ranking, request.terms, request.bar))
        found += _decisions(workspace, graph, [each for each in hits if each.stored.node.kind == Kind.DECISION], paths)
        others = [each for each in hits if each.stored.node.kind != Kind.DECISION]
        found = _by_record(found, as_candidates(graph, others))
    if "persona" in request.memories:
        at, strict = paths or likely_paths, request.unasked and request.form == "task"
        hits = [each for each in _persona_hits(request) if not _is_elsewhere(each.stored.node, at, strict)]
        found += _rules_for(graph, paths) + as_candidates(graph, hits)
    if "conversation" in request.memories:
        found += _lessons(workspace, request)
    distinct = {each.item.id: each for each in sorted(found, key=lambda each: each.rank)}.values()
    best_first = sorted(distinct, key=lambda each: -each.rank)
    # Exact copies stay for now: the host may have loaded one of them, and then none is news.
    is_new = cache(request.said.is_new)
    return [each for each in best_first if isinstance(each.item, Decision) or is_new(each.item.text)]


def _lessons(workspace: Workspace, request: Request) -> list[Candidate]:
    graph = request.graph
    if Kind.LESSON not in graph.tallies():
        return []
    from lorepath.lessons.matching import for_task
    from lorepath.lessons.standing import lessons_here

    bearing = partial(for_task, request=request.text, asked=not request.unasked)
    items = to_items(graph, lessons_here(workspace, graph, bearing)[:_LESSONS])
    return [_candidate(item, "is about a command of this task", 0.98**place) for place, item in enumerate(items)]


def _named_files(workspace: Workspace, graph: Graph, request: str) -> list[str]:
    """A file that is yet to be written has rules too, but only its spelling says that it is a file."""
    words = list(dict.fromkeys(each.rstrip(".") for each in _PATH_LIKE.findall(request[:4000])))[:_NAMED_FILES]
    known = [path for word in words if (path := why.named_path(workspace, graph, word))]
    return known or [word for word in words if _RELATIVE_FILE.fullmatch(word)]


def as_candidates(graph: Graph, hits: Sequence[Hit]) -> list[Candidate]:
    items = ranked_items(graph, hits)
    if observations := [each for each in items if each.tier][:_JUDGED]:
        from lorepath.persona.observations import with_conflicts

        judged = {each.id: each for each in with_conflicts(graph, observations)[0]}
        items = [judged.get(each.id, each) for each in items]
    return [
        _candidate(item, f"matches the query ({hit.score:.2f})", hit.score)
        for hit, item in zip(hits, items, strict=True)
    ]


def _candidate(item: Item, reason: str, rank: float) -> Candidate:
    return Candidate(
        item, kind_of(item.kind).section, reason, rank, (0,), size=1.2 if isinstance(item, Decision) else 1
    )


def _reasoning_hits(ranking: Ranking, asked: set[str], bar: tuning.Bar) -> Iterator[Hit]:
    hits = why.past_found(ranking, _READ, ranking.of_memory("reasoning"), tuning.WEAK)
    written = [each for each in hits if not _was_said_in_passing(each.stored.node)]
    best = min(max((each.score for each in written), default=0), 1)
    doubtful = bar.doubtful if best >= tuning.WEAK_SHARE * min(ranking.best_score(), 1.5) else 0
    for place, hit in enumerate(each for each in written if each.score >= tuning.NEAR_THE_BEST * best):
        if hit.score >= tuning.BEARS_ON or place < doubtful or _is_named(hit.stored.node, asked):
            yield hit
    in_passing = (
        each for each in hits if _was_said_in_passing(each.stored.node) and each.stored.node.kind == Kind.DECISION
    )
    # However well it matches, it gets room only after the record that clearly bears on the request.
    ceiling = 0.99 * best if best >= tuning.BEARS_ON else math.inf
    strong = [each for each in in_passing if each.score >= tuning.IN_PASSING]
    yield from (each._replace(score=min(each.score, ceiling)) for each in strong[:1])


def _is_named(node: Node, asked: set[str]) -> bool:
    """A long request has few of its words in any one decision, and may still have most of that decision's title."""
    title = set(telling_terms(node.title or "")) if node.kind == Kind.DECISION and node.status == "accepted" else set()
    return len(title & asked) >= max(2, len(title) * tuning.TITLE_SHARE)


def _was_said_in_passing(node: Node) -> bool:
    """Whether it was drawn from a transcript or a commit, and no one has made it a record."""
    return is_found(node) or (bool(node.source) and node.origin != "document" and not node.reviewed)


def _persona_hits(request: Request) -> Iterator[Hit]:
    """A rule covers a part of a task. So it bears on one with few of the task's words, if those are many of its own."""
    ranking, bar = request.ranking, request.bar
    persona = ranking.of_memory("persona")
    few = int((persona & ranking.corpus.visible).sum()) <= tuning.FEW_RULES
    floor = max(tuning.WEAK if few else tuning.AMONG_MANY_RULES, bar.rule_beside_best * min(ranking.best_score(), 2))
    given = 0
    for hit in ranking.top(_READ, among=persona, at_least=floor):
        node = hit.stored.node
        own = set(telling_terms(node.text[:_RULE_CHARS]))
        is_about = len(own & request.terms) >= max(1, len(own) * tuning.OWN_SHARE)
        if node.kind != Kind.CORRECTION:
            doubtful = given < bar.doubtful and has_trait(node.kind, RULE)
            bears = hit.score >= bar.rule or (is_about and (doubtful or hit.score >= tuning.BEARS_ON))
        elif is_about and sounds_lasting(node.text):
            bears = hit.score >= tuning.CORRECTED_BEFORE
        else:
            bears = hit.score >= (tuning.BEARS_ON if few and is_about else tuning.IN_PASSING)
        if bears:
            given += 1
            yield hit


def _decisions(workspace: Workspace, graph: Graph, hits: Sequence[Hit], paths: Sequence[str]) -> list[Candidate]:
    """Those that match or affect the files, and the successors of any that are superseded."""
    top = max([1.0, *(hit.score for hit in hits)])
    found: dict[str, tuple[Stored, float, str]] = {}
    for path in paths:
        for position, each in enumerate(why.decisions_about(workspace, graph, path, _DECISIONS_PER_FILE)):
            found.setdefault(each.id, (each, top / (1 + position / 10), f"bears on {path}"))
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
    decisions = why.explain(workspace, graph, [stored for stored, _, _ in found.values()], ranks)
    return [_candidate(each, reason, rank) for each, (_, rank, reason) in zip(decisions, found.values(), strict=True)]


def _by_record(decisions: list[Candidate], parts: list[Candidate]) -> list[Candidate]:
    """Each record's passages right after its decision, less the context that a decision without a reason quotes."""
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


def _governed(node: Node, paths: Sequence[str]) -> str | None:
    """The first of the paths for which a rule was written."""
    scope = PersonaData.of(node)
    return next((path for path in paths if scope.reach and governs(scope.folder, scope.globs, path)), None)


def _is_elsewhere(node: Node, paths: Sequence[str], strict: bool) -> bool:
    """With no file in view, a rule for some files is given all the same, unless `strict`."""
    return bool((paths or strict) and PersonaData.of(node).reach) and not _governed(node, paths)


def _rules_for(graph: Graph, paths: Sequence[str]) -> list[Candidate]:
    """Rules that were written for the very files that the request names."""
    rules = graph.of_kind(Kind.DIRECTIVE) if paths else []
    governing = {each.id: path for each in rules if (path := _governed(each.node, paths))}
    rules = sorted(
        (each for each in rules if each.id in governing),
        key=lambda each: (each.node.path or "", each.node.start_line or 0),
    )
    return [
        _candidate(
            replace(item, score=tuning.FOR_THE_FILE), f"governs {governing[item.id]}", tuning.FOR_THE_FILE - at / 1e6
        )
        for at, item in enumerate(to_items(graph, rules))
    ]
