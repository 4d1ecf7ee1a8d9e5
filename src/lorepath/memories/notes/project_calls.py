"""A project's recent calls and their judge. Several derivers need them, so they are made once for each snapshot."""

from lorepath.memories.notes.bypasses import Judge
from lorepath.memories.notes.calls import Call, recent_calls
from lorepath.store.graph import Graph


def own_calls(graph: Graph, project: str) -> list[list[Call]]:
    """Return the recent calls of each of the project's threads, without other people's. They are not to be changed."""
    if (key := (own_calls, project)) not in graph.cache:
        graph.cache[key] = recent_calls(graph, [project]).own
    calls: list[list[Call]] = graph.cache[key]
    return calls


def judge_of(graph: Graph, project: str) -> Judge:
    if (key := (judge_of, project)) not in graph.cache:
        graph.cache[key] = Judge(own_calls(graph, project))
    judge: Judge = graph.cache[key]
    return judge
