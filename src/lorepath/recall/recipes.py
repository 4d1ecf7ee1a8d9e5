"""The running of a recipe, which gathers what its kind asks for and hands that to the compiler."""

from typing import Any

from msgspec.structs import replace

from lorepath.core.arguments import at_least_one, storable, texts
from lorepath.core.errors import InputError
from lorepath.core.model.data import PersonaData
from lorepath.core.model.found_decisions import is_found
from lorepath.core.model.items import Item, MemoryNamespace
from lorepath.core.model.kinds import Kind, kind_of
from lorepath.core.model.mermaid import name_of
from lorepath.core.model.nodes import Stored
from lorepath.core.model.notes import NoteData
from lorepath.core.model.packages import RetrievalRecipe
from lorepath.core.model.vocabulary import MEMORIES
from lorepath.core.secrets.redaction import redact
from lorepath.core.text.tokens import TokenCounter, count_tokens
from lorepath.memories.items import to_items
from lorepath.memories.notes.active_notes import is_for_everyone
from lorepath.memories.reasoning import why
from lorepath.memories.search_hits import memories_named, withheld_from
from lorepath.recall.compiler import Compiled, compile_package
from lorepath.recall.matches import SHARES, select_matches
from lorepath.recall.rules_and_decisions import without_spent_notes
from lorepath.recall.selection import Candidate, Selection
from lorepath.search import tuning
from lorepath.search.corpus import corpus_of
from lorepath.store.graph import Graph
from lorepath.store.index import TASK
from lorepath.workspace.caller import Caller
from lorepath.workspace.workspace import Workspace


def recipe_within(
    workspace: Workspace, max_tokens: int | None, max_items: int | None, **fields: Any
) -> RetrievalRecipe:
    """Return a recipe whose budget, where none is given, is the blueprint's."""
    usual = workspace.blueprint.outputs.context_packages
    return RetrievalRecipe(
        max_tokens=usual.max_tokens if max_tokens is None else max_tokens,
        max_items=usual.max_items if max_items is None else max_items,
        **fields,
    )


def build(
    workspace: Workspace, recipe: RetrievalRecipe, count: TokenCounter | None = None, *, explain: bool = False
) -> Compiled:
    ceilings = workspace.blueprints.layers.stated.get("outputs", {}).get("context_packages", {})
    recipe = replace(
        recipe,
        query=redact(storable(recipe.query)),
        terms=tuple(redact(storable(each)) for each in texts("terms", recipe.terms)),
        memories=memories_named(recipe.memories) if recipe.memories else (),
        **{
            name: min(at_least_one(name, getattr(recipe, name)), ceilings.get(name, 1 << 62))
            for name in ("max_tokens", "max_items")
        },
    )
    with workspace.read(all_projects=recipe.all_projects, as_of=recipe.as_of, known_at=recipe.known_at) as graph:
        selection, thread = _select(workspace, graph, recipe)
        compiled = finish(workspace, graph, selection, recipe, thread, count)
        if explain and graph.view.gate and recipe.query:
            refused = withheld_from(graph, recipe.query, recipe.memories or MEMORIES, recipe.max_items, recipe.terms)
            compiled = compiled._replace(package=replace(compiled.package, withheld=tuple(refused)))
    return compiled


def finish(
    workspace: Workspace,
    graph: Graph,
    selection: Selection,
    recipe: RetrievalRecipe,
    thread: str | None = None,
    count: TokenCounter | None = None,
) -> Compiled:
    profiles = workspace.blueprint.profiles
    selection.caps = {name: each.activation_max_tokens for name, each in profiles.items() if each.activation_max_tokens}
    project = graph.view.project_names.get(workspace.project, workspace.here.project.name)
    namespace = MemoryNamespace(owner=workspace.owner, project=project, thread=thread, task=recipe.task)
    return compile_package(selection, recipe, namespace, count or count_tokens)


def _select(workspace: Workspace, graph: Graph, recipe: RetrievalRecipe) -> tuple[Selection, str | None]:
    parts, thread = [], None
    if recipe.thread:
        from lorepath.memories.conversation import thread_lookup
        from lorepath.recall.thread_state import select_thread

        found = thread_lookup.find(workspace, graph, recipe.thread)
        parts.append(select_thread(graph, found, workspace.blueprint.profile("conversation").hot_window_turns))
        thread = found.id
    if select := {"decision": _decision_path, "neighbourhood": _neighbourhood, "item": _item}.get(recipe.kind):
        if not recipe.start:
            raise InputError(f"A {recipe.kind} recipe needs a `start`.")
        parts.append(select(workspace, graph, recipe))
    if recipe.task and (own := _of_task(workspace, graph, recipe.task)).candidates:
        parts.append(own)
    if recipe.query.strip() or any(map(str.strip, recipe.terms)):
        parts.append(select_matches(workspace, graph, recipe))
    selection = Selection.joined(parts or [_overview(workspace, graph, recipe)])
    return selection if recipe.kind == "item" else without_spent_notes(selection), thread


def with_reasoning(caller: Caller, graph: Graph, nodes: list[Stored]) -> list[Item]:
    """Return the nodes as items, in which each decision has its reason and options, and what is stale says so."""
    decisions = why.explain(caller, graph, [each for each in nodes if each.node.kind == Kind.DECISION])
    others = to_items(graph, [each for each in nodes if each.node.kind != Kind.DECISION])
    by_id = {each.id: each for each in (*decisions, *others)}
    return [by_id[each.id] for each in nodes]


def _in_order(items: list[Item], reason: str, rank: float = 1.0) -> list[Candidate]:
    return [
        Candidate(item, kind_of(item.kind).section, reason, rank / (1 + position / 100), (0,))
        for position, item in enumerate(items)
    ]


def _always_applies(stored: Stored) -> bool:
    node = stored.node
    if node.kind == Kind.NOTE:
        return NoteData.of(node).cues.always and is_for_everyone(stored)
    in_force = node.status in ("active", "accepted", "open", "unknown")
    return in_force and not PersonaData.of(node).reach and not is_found(node)


def _as_written(stored: Stored) -> tuple[Any, ...]:
    return stored.node.path or "", stored.node.start_line or 0, stored.recency


def _newest(stored: Stored) -> tuple[Any, ...]:
    return stored.recency


def _overview(caller: Caller, graph: Graph, recipe: RetrievalRecipe) -> Selection:
    """Select the rules for the whole project, the decisions in force and the notes, for a recipe that asks nothing."""
    selection = Selection(SHARES)
    for memory, kinds in (
        ("persona", (Kind.STANDING_PREFERENCE, Kind.DIRECTIVE)),
        ("reasoning", (Kind.DECISION, Kind.OBLIGATION)),
        ("knowledge", (Kind.FACT,)),
        ("conversation", (Kind.NOTE,)),
    ):
        if recipe.memories and memory not in recipe.memories:
            continue
        nodes = sorted(
            filter(_always_applies, graph.of_kind(*kinds)), key=_as_written if memory == "persona" else _newest
        )
        items = with_reasoning(caller, graph, nodes[: 2 * recipe.max_items])
        selection.candidates += _in_order(
            [each for each in items if each.status not in ("superseded", "closed")], "always applies"
        )
        selection.beyond += len(nodes) - len(items)
    return selection


def _item(caller: Caller, graph: Graph, recipe: RetrievalRecipe) -> Selection:
    return Selection(
        SHARES,
        _in_order(with_reasoning(caller, graph, [graph.resolve(recipe.start or "")]), "was asked for"),
    )


def _of_task(caller: Caller, graph: Graph, task: str) -> Selection:
    corpus = corpus_of(graph, MEMORIES)
    found = corpus.postings(graph, [TASK + task])
    seqs = [seq for places, _ in found.values() for seq in corpus.column("seq", places).tolist()]
    nodes = sorted(graph.at(seqs).values(), key=lambda each: each.recency)
    items = with_reasoning(caller, graph, nodes)
    return Selection(SHARES, _in_order(items, "belongs to the task", tuning.TASK_ITEM_RANK))


def _decision_path(caller: Caller, graph: Graph, recipe: RetrievalRecipe) -> Selection:
    """Select a decision, the decisions around it to some depth, and the grounds and results of each."""
    level = list(why.why(caller, graph, recipe.start or "", 1).decisions[:1])
    selection = Selection({"Decisions": 0.5, "Grounds": 0.3, "What came of it": 0.2})
    seen = {each.id for each in level}
    for distance in range(recipe.depth + 1):
        rank = tuning.DECISION_PATH_FADE**distance
        for decision in level:
            reason = "is the decision asked for" if distance == 0 else "is on the decision's path"
            selection.candidates.append(Candidate(decision, "Decisions", reason, rank, size=tuning.PATH_DECISION_SIZE))
            grounds = (decision.question, *decision.hypotheses, *decision.assumptions, *decision.evidence)
            results = (*decision.tradeoffs, *decision.actions, *decision.outcomes, *decision.open)
            for section, items in (("Grounds", grounds), ("What came of it", results)):
                selection.candidates += [
                    Candidate(each, section, f"belongs to {decision.id}", rank * tuning.DECISION_PART_RANK)
                    for each in items
                    if each
                ]
        related = {
            each.id for one in level for each in (*one.superseded_by, *one.amended_by, *one.depends_on, *one.supersedes)
        }
        nodes = [each for _, each in sorted(graph.get(related - seen).items()) if each.node.kind == Kind.DECISION]
        seen |= related
        level = why.explain(caller, graph, nodes)
    return selection


def _neighbourhood(caller: Caller, graph: Graph, recipe: RetrievalRecipe) -> Selection:
    from lorepath.memories.knowledge import walks

    start = walks.find(caller, graph, recipe.start or "")
    around = walks.neighbourhood(
        graph, start, depth=recipe.depth, direction="both", relations=(), kinds=(), limit=3 * recipe.max_items
    )
    names = {each.id: name_of(each, 50) for each in around.nodes}
    stored = graph.get(names)
    items = []
    for item in with_reasoning(caller, graph, [stored[each] for each in names]):
        if stored[item.id].node.implied or item.text == item.title:
            edges = [each for each in around.edges if item.id in (each.source, each.target)]
            text = "\n".join(f"{names[each.source]} {each.relation} {names[each.target]}" for each in edges)
            quoted = sorted({node for each in edges for node in (each.source, each.target, each.stated_by)})
            items.append(replace(item, title=names[item.id], text=text, details={**item.details, "quotes": quoted}))
        else:
            items.append(item)
    return Selection(SHARES, _in_order(items, f"is near {start.id}"), beyond=int(around.truncated))
