"""`blueprint measure`: times a scratch store, copied or synthetic, against the blueprint's targets."""

import random
import statistics
import time
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from typing import NamedTuple

from msgspec import Struct

from lorepath.admin.synthetic_store import Synthetic
from lorepath.api.decisions import Decisions
from lorepath.api.graph import KnowledgeGraph
from lorepath.api.packages import Packages
from lorepath.api.persona import Persona
from lorepath.api.threads import Threads
from lorepath.core.errors import PolicyError
from lorepath.core.model.kinds import Kind, kinds_with
from lorepath.core.model.nodes import Node
from lorepath.memories.knowledge.remember import remember
from lorepath.memories.search_hits import search
from lorepath.recall.recipes import build, recipe_within
from lorepath.recall.saved_packages import save
from lorepath.workspace.blueprint.fields import PROFILES, Blueprint
from lorepath.workspace.workspace import Workspace

SAMPLES = 100
_PAGES_SAMPLED = 300
# The size of a made-up memory for which the blueprint states no maximum.
USUAL_NODES = 20_000
_TARGETS = ("p50_read_ms", "p95_read_ms", "p50_write_ms", "p95_write_ms", "p95_neighborhood_ms")
_SAMPLED = {
    "reasoning": (Kind.DECISION,),
    "conversation": (Kind.THREAD,),
    "knowledge": (Kind.MODULE, Kind.ARTIFACT, Kind.SECTION, Kind.FACT),
}


class Measurement(Struct, frozen=True, kw_only=True):
    """One operation's time, against its target."""

    memory: str
    field: str
    operation: str
    nodes: int
    target_ms: float
    measured_ms: float
    met: bool


class MeasureReport(Struct, frozen=True, kw_only=True):
    """How a store did against a blueprint's latency targets."""

    ok: bool
    store: str
    """`copy` or `synthetic`."""
    measurements: tuple[Measurement, ...]


class Operation(NamedTuple):
    """A call to be timed."""

    name: str
    run: Callable[[], object]


def targets(blueprint: Blueprint) -> Iterator[tuple[str, str, float]]:
    for memory in PROFILES:
        for field, value in _targets_of(blueprint, memory).items():
            yield memory, field, value


def _targets_of(blueprint: Blueprint, memory: str) -> dict[str, float]:
    stated = {field: getattr(blueprint.profile(memory), field) for field in _TARGETS}
    return {field: value for field, value in stated.items() if value is not None}


def populate(workspace: Workspace, blueprint: Blueprint) -> None:
    """Fill each memory that has a target up to its stated maximum. A target for packages fills knowledge."""
    wanted = {"knowledge" if memory == "package" else memory for memory, _, _ in targets(blueprint)}
    for memory in sorted(wanted):
        profile = blueprint.profile(memory)
        maximums = [each for each in (profile.max_nodes, profile.max_events) if each]
        Synthetic().fill(workspace, memory, min(maximums, default=USUAL_NODES))


def measure(workspace: Workspace, blueprint: Blueprint, store: str) -> MeasureReport:
    """Time each target's operation. The workspace's store is written to, and is to be thrown away."""
    names = [name for name in PROFILES if _targets_of(blueprint, name)]
    found = [each for name in names for each in _measurements(workspace, blueprint, name)]
    return MeasureReport(ok=all(each.met for each in found), store=store, measurements=tuple(found))


def _measurements(workspace: Workspace, blueprint: Blueprint, name: str) -> Iterator[Measurement]:
    with workspace.read() as graph:
        nodes = sum(tally.nodes for kind, tally in graph.tallies().items() if kind in kinds_with(memory=name))
    operations = _operations(workspace, name, blueprint)
    timings: dict[str, list[float]] = {}
    for field, target in _targets_of(blueprint, name).items():
        percentile, kind, _ = field.removeprefix("p").split("_")
        if kind not in timings:
            timings[kind] = timed(operations[kind].run, SAMPLES)
        took = round(statistics.quantiles(timings[kind], n=100, method="inclusive")[int(percentile) - 1], 3)
        yield Measurement(
            memory=name,
            field=field,
            operation=operations[kind].name,
            nodes=nodes,
            target_ms=target,
            measured_ms=took,
            met=took <= target,
        )


def timed(run: Callable[[], object], samples: int = SAMPLES) -> list[float]:
    """Return the milliseconds that each call took, after one call that warms the caches."""
    run()
    times = []
    for _ in range(samples):
        started = time.perf_counter()
        run()
        times.append((time.perf_counter() - started) * 1000)
    return times


def _operations(workspace: Workspace, name: str, blueprint: Blueprint) -> dict[str, Operation]:
    made_up, decisions, threads, persona = Synthetic(1), Decisions(workspace), Threads(workspace), Persona(workspace)
    writes = {
        "reasoning": Operation(
            "record a decision", lambda: decisions.record(made_up.text(5), because=made_up.text(12))
        ),
        "conversation": Operation("append a turn", lambda: threads.append("measurement", made_up.text(14))),
        "knowledge": Operation(
            "remember", lambda: remember(workspace, made_up.text(14), user=False, labels=(), supersedes=None, task=None)
        ),
        "persona": Operation("propose a preference", lambda: persona.propose(made_up.text(10))),
        "package": Operation("compile and save", lambda: _compile_and_save(workspace, made_up.text(4))),
    }
    writes[name].run()  # So that there is something to read, even in an empty memory.
    nodes = cycle(_sample(workspace, name, made_up.random))

    def words() -> str:
        return " ".join(next(nodes).text.split()[:4])

    turns = blueprint.profile("conversation").hot_window_turns
    reads = {
        "reasoning": Operation("why, by id", lambda: decisions.why(next(nodes).id)),
        "conversation": Operation("hot window", lambda: threads.window(next(nodes).id, turns=turns)),
        "knowledge": Operation("search", lambda: _search_knowledge(workspace, words())),
        "persona": Operation("persona search", lambda: persona.search(words())),
        "package": Operation("show a package", lambda: Packages(workspace).show(next(nodes).id)),
    }
    around = Operation("two-hop neighbourhood", lambda: KnowledgeGraph(workspace).neighbors(next(nodes).id, depth=2))
    return {"read": reads[name], "write": writes[name], "neighborhood": around}


def _compile_and_save(workspace: Workspace, query: str) -> None:
    save(workspace, build(workspace, recipe_within(workspace, None, None, query=query)))


def _search_knowledge(workspace: Workspace, query: str) -> None:
    with workspace.read() as graph:
        search(graph, query, 10, ["knowledge"], workspace.now())


def _sample(workspace: Workspace, name: str, chance: random.Random) -> list[Node]:
    """Return a shuffled sample of nodes from all over one memory."""
    with workspace.read() as graph:
        pages = islice(graph.pages_of_kind(*_SAMPLED.get(name, kinds_with(memory=name))), _PAGES_SAMPLED)
        sample = [each.node for page in pages for each in chance.sample(page, min(len(page), SAMPLES))]
    if not sample:
        raise PolicyError(f"Your policy lets the `api` channel read no {name}, so its reads cannot be timed.")
    chance.shuffle(sample)
    return sample
