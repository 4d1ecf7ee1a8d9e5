"""These two derivers propose recurring requests: a project's, and the user's from several projects."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from msgspec.structs import replace

from lorepath.core.model.kinds import MESSAGE, OBJECTS, Kind, kinds_with
from lorepath.core.model.nodes import Link, Node, Stored, drawn_from
from lorepath.core.model.scopes import personal_scope, project_of
from lorepath.core.text.facets import facet_of, facets_of
from lorepath.memories.persona.authorship import is_owners_turn
from lorepath.memories.persona.recurrence import Group, Saying, recurring
from lorepath.memories.persona.repeated_answers import repeated_answers
from lorepath.memories.persona.requests import MOST_QUOTES, marks_of
from lorepath.memories.persona.shared_requests import for_every_project, without_words
from lorepath.memories.persona.single_requests import replaced_programs, written_as_rules
from lorepath.memories.persona.verdicts import Settled, request_id
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller
from lorepath.workspace.workspace import Workspace

# Preferences drift, and counting has to stay cheap enough for a hook.
_RECENT_TURNS, _RECENT_TURNS_IN_ALL = 1500, 3000
# Few requests below this rank are lasting. The next come up as the first are settled.
_MOST_PROPOSED = 12


def of_project(caller: Caller, graph: Graph, project: str) -> Iterator[Node]:
    scope = personal_scope(project, caller.owner)
    turns = recent_turns(graph, project, caller.owner, _RECENT_TURNS)
    answers = repeated_answers(graph, [*turns, *recent_turns(graph, project, caller.owner, _RECENT_TURNS, Kind.ANSWER)])
    groups = recurring(graph, turns)
    counted = {each.turn.id for group in groups for each in group.sayings}
    rest = [each for each in turns if each.id not in counted]
    once = {each.core: each for each in (*replaced_programs(graph, rest), *written_as_rules(graph, project, rest))}
    groups = sorted([*groups, *answers, *once.values()], key=lambda each: -each.strength)
    return _unsettled(graph, scope, groups, Settled(graph, [scope, caller.user]))


def of_user(workspace: Workspace) -> list[Node]:
    """Return the user's requests across projects.

    They are cached, since an ingest asks once for each project.
    """
    with workspace.read(all_projects=True) as graph:
        tallies = graph.tallies()
        read = [tallies.get(kind) for kind in (*kinds_with(MESSAGE | OBJECTS), Kind.VERDICT)]
        grounds = (workspace.blueprints.layers, workspace.owner, workspace.channel, graph.view.project_names, read)
        known, nodes = graph.lasting_cache.get(of_user, (None, []))
        if known != grounds:
            nodes = _across_projects(workspace, graph)
            graph.lasting_cache[of_user] = grounds, nodes
        return [*nodes, *_mended_preferences(graph, workspace.user)]


def _mended_preferences(graph: Graph, scope: str) -> Iterator[Node]:
    """Yield the preferences that were approved for every project while they still cited one project's transcript."""
    preferences = (each.node for page in graph.pages_of_kind(Kind.STANDING_PREFERENCE, scope=scope) for each in page)
    approved = (each for each in preferences if any(link.relation == "derived_from" for link in each.links))
    return (for_every_project(each) for each in approved if each.path)


def _across_projects(caller: Caller, graph: Graph) -> list[Node]:
    projects = sorted(each for each in graph.view.scopes if project_of(each) == each)
    if len(projects) < 2:
        return []
    each_has = _RECENT_TURNS_IN_ALL // len(projects) + 1
    turns = [turn for each in projects for turn in recent_turns(graph, each, caller.owner, each_has)]
    groups = [each for each in recurring(graph, turns) if len(_projects(graph, each.sayings)) > 1]
    settled = Settled(graph, [caller.user], or_rejected=True)
    return list(map(without_words, _unsettled(graph, caller.user, groups, settled)))


def recent_turns(graph: Graph, project: str, owner: str, most: int, *kinds: str) -> list[Stored]:
    """Return the owner's newest turns. They are sorted, since `ingest --history` does not store in order of time."""
    found: list[Stored] = []
    for kind in kinds or kinds_with(MESSAGE | OBJECTS):
        pages = graph.pages_of_kind(kind, origin="human", scope=project)
        found += islice((each for each in chain.from_iterable(pages) if is_owners_turn(each, owner)), 2 * most)
    return sorted(filter(None, map(_as_typed, found)), key=lambda each: each.recency)[:most]


def _as_typed(turn: Stored) -> Stored | None:
    """Return a turn as it is, a slash command with only its arguments, and None for any other command."""
    if turn.node.kind != Kind.COMMAND:
        return turn
    name, _, arguments = turn.node.text.partition(" ")
    is_worded = name.startswith("/") and (" " in arguments.strip() or not arguments.isascii())  # Not a lone setting.
    return replace(turn, node=replace(turn.node, text=arguments)) if is_worded else None


def _projects(graph: Graph, sayings: Sequence[Saying]) -> set[str | None]:
    """Return the names of the sayings' projects. Projects that were merged have one name, and count as one."""
    return {graph.view.project_names.get(each.turn.scope) for each in sayings}


def _unsettled(graph: Graph, scope: str, groups: Sequence[Group], settled: Settled) -> Iterator[Node]:
    waiting = (each for each in groups if not settled.covers(each))
    return (_node(graph, scope, each) for each in islice(waiting, _MOST_PROPOSED))


def _node(graph: Graph, scope: str, group: Group) -> Node:
    # Ten different wordings show more of a request than one wording ten times.
    firsts = {each.request.sentence.casefold(): each.place for each in reversed(group.sayings)}.values()
    quoted, text = sorted(group.sayings, key=lambda each: each.place not in firsts)[:MOST_QUOTES], group.text
    node = Node(
        id=request_id(scope, group.core),
        kind=Kind.REQUEST,
        origin="human",
        text=text,
        quote=quoted[0].request.sentence,
        status="proposed",
        tier="T2",
        facet=facet_of(text),
        confidence=round(1 - 1 / (1 + len(group.sayings)), 2),
        labels=tuple(sorted({label for each in quoted for label in each.turn.node.labels})),
        links=tuple(Link("derived_from", each.turn.id) for each in quoted[1:]),
        data={
            "counted": True,
            "count": len(group.sayings),
            "projects": len(_projects(graph, group.sayings)),
            "said": [each.request.sentence for each in quoted],
            "marks": list(marks_of(group.cores)),
            "strength": round(group.strength, 2),
            "topics": facets_of(text),
        },
    )
    # A request is dated by its latest saying, so it holds for as long as it is still being made.
    latest = max((each.turn.node.occurred_at or 0 for each in group.sayings), default=0)
    return replace(drawn_from(quoted[0].turn.node, node), occurred_at=latest or None)
