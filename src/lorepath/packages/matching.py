"""The recipe behind `recall`: what matches a query, with what the graph says belongs beside it."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from msgspec.structs import replace

from lorepath.model.items import Item
from lorepath.model.nodes import Stored
from lorepath.model.packages import RetrievalRecipe
from lorepath.model.vocabulary import MEMORIES
from lorepath.packages.selection import Candidate, Selection
from lorepath.reasoning import why
from lorepath.reasoning.staleness import Staleness
from lorepath.search.hits import ranked_items
from lorepath.search.ranking import Hit, Ranking
from lorepath.store.graph import Graph
from lorepath.store.items import successors, to_items
from lorepath.workspace.workspace import Workspace

SECTIONS = {
    "persona": "Rules and preferences",
    "reasoning": "Decisions",
    "conversation": "Said before",
    "knowledge": "Docs and notes",
}
SHARES = dict(zip(SECTIONS.values(), (0.2, 0.25, 0.25, 0.2), strict=True))

# A match is weak below this score, where 1 is every word of the query, or below this share of the best.
FLOOR, RELATIVE_FLOOR = 0.11, 0.22
_PATH_LIKE = re.compile(r"[\w.-]*(?:[/\\][\w.-]+)+|[\w-]+\.\w{1,8}\b")
_NAMED_FILES = 8
# Looking for what overrides an observation takes a search of its own, so only the best are judged.
_JUDGED = 8
_DECISIONS_PER_FILE = 500


def select_matches(workspace: Workspace, graph: Graph, recipe: RetrievalRecipe, floor: float = FLOOR) -> Selection:
    memories = recipe.memories or MEMORIES
    ranking = Ranking(graph, recipe.query, memories, now=workspace.now())
    threshold = max(floor, RELATIVE_FLOOR * min(ranking.best_score(), 1.5))
    # Half as many again as could fit leaves enough after duplicates have gone.
    fetch = min(recipe.max_items, recipe.max_tokens // 25 + 1) * 3 // 2 + 2
    hits = [hit for each in memories for hit in ranking.top(fetch, among=ranking.of_memory(each), at_least=threshold)]
    selection = Selection(SHARES, weights=ranking.weights)
    selection.omitted["weaker"] = ranking.matches - len(hits)
    selection.omitted["policy"] = len(ranking.withheld())
    selection.candidates = candidates_of(workspace, graph, hits, named_files(workspace, graph, recipe.query), memories)
    return selection


def candidates_of(
    workspace: Workspace, graph: Graph, hits: Sequence[Hit], paths: Sequence[str], memories: Sequence[str]
) -> list[Candidate]:
    """The hits, the successors of any that are superseded, and what these memories hold on the named files."""
    top = max([1.0, *(hit.score for hit in hits)])
    candidates = _decisions(workspace, graph, hits, paths, top) if "reasoning" in memories else []
    if "persona" in memories and paths:
        candidates += _rules_for(graph, paths, top * 0.6)
    others = [hit for hit in hits if hit.stored.node.kind != "decision"]
    items = Staleness(workspace, graph).mark(ranked_items(graph, others))
    if any(each.tier for each in items):
        from lorepath.persona.observations import with_conflicts

        marked = {each.id: each for each in with_conflicts(graph, [each for each in items if each.tier][:_JUDGED])[0]}
        items = [marked.get(each.id, each) for each in items]
    first_of_thread: dict[str | None, float] = {}
    for hit, item in zip(others, items, strict=True):
        matched = f"matches the query ({hit.score:.2f})" if "words" in hit.parts else "is next to a turn that matches"
        order: tuple[float | str, ...] = (0,)
        if item.memory == "conversation":
            order = (
                -first_of_thread.setdefault(item.namespace.thread, hit.score),
                item.namespace.thread or "",
                hit.stored.seq,
            )
        rank = hit.score * (0.5 if _governs_elsewhere(item, paths) else 1)
        candidates.append(Candidate(item, SECTIONS[item.memory], matched, rank, order))
    return candidates


def _decisions(
    workspace: Workspace, graph: Graph, hits: Sequence[Hit], paths: Sequence[str], top: float
) -> list[Candidate]:
    found: dict[str, tuple[Stored, float, str]] = {}
    for path in paths:
        for position, each in enumerate(why.decisions_about(workspace, graph, path, _DECISIONS_PER_FILE)):
            found.setdefault(each.id, (each, top / (1 + position / 10), f"bears on {path}"))
    for hit in (each for each in hits if each.stored.node.kind == "decision"):
        found.setdefault(hit.stored.id, (hit.stored, hit.score, f"matches the query ({hit.score:.2f})"))
    frontier = list(found)
    while frontier:
        replaced, frontier = successors(graph, frontier), []
        for old, newer in replaced.items():
            for each in newer:
                rank = found[old][1] * 1.001
                frontier += [] if each.id in found else [each.id]
                if each.id not in found or found[each.id][1] < rank:
                    found[each.id] = each, rank, f"supersedes {old}"
    ranks = [round(rank, 6) for _, rank, _ in found.values()]
    decisions = why.explain(workspace, graph, [stored for stored, _, _ in found.values()], ranks)
    return [
        Candidate(decision, SECTIONS["reasoning"], reason, rank, (0,), size=1.2)
        for decision, (_, rank, reason) in zip(decisions, found.values(), strict=True)
    ]


def named_files(workspace: Workspace, graph: Graph, query: str) -> list[str]:
    words = list(dict.fromkeys(each.rstrip(".") for each in _PATH_LIKE.findall(query[:4000])))[:_NAMED_FILES]
    return [path for word in words if (path := why.named_path(workspace, graph, word))]


def _governs(item: Item, path: str) -> bool:
    folder, globs = item.details.get("folder", ""), item.details.get("globs", ())
    if folder and not f"{path}/".startswith(f"{folder}/"):
        return False
    names = (path, path.removeprefix(f"{folder}/"), path.rpartition("/")[2])
    patterns = [
        each for glob in globs for expanded in _expanded(glob) for each in (expanded, expanded.replace("**/", ""))
    ]
    return not globs or any(fnmatchcase(name, pattern) for name in names for pattern in patterns)


def _expanded(glob: str) -> list[str]:
    """`*.{ts,tsx}` as two patterns."""
    match = re.fullmatch(r"([^{]*)\{([^}]*)\}(.*)", glob)
    return [match[1] + each + match[3] for each in match[2].split(",")] if match else [glob]


def _is_local_rule(item: Item) -> bool:
    return item.kind == "directive" and bool(item.details.get("folder") or item.details.get("globs"))


def _governs_elsewhere(item: Item, paths: Sequence[str]) -> bool:
    return bool(paths) and _is_local_rule(item) and not any(_governs(item, path) for path in paths)


def _rules_for(graph: Graph, paths: Sequence[str], rank: float) -> list[Candidate]:
    """Rules that were written for the very files that the query names."""
    rules = sorted(graph.of_kind("directive"), key=lambda each: (each.node.path or "", each.node.start_line or 0))
    return [
        Candidate(replace(item, score=round(rank, 6)), SECTIONS["persona"], f"governs {path}", rank, (0,))
        for item in to_items(graph, rules)
        if _is_local_rule(item) and (path := next((each for each in paths if _governs(item, each)), None))
    ]
