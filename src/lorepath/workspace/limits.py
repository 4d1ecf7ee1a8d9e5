"""This module measures how much of each limit a project uses, and decides what becomes of a write that passes one."""

from collections.abc import Callable, Collection, Iterator, Mapping

from msgspec import Struct

from lorepath.core.errors import LimitError
from lorepath.core.model.kinds import Kind, memory_of
from lorepath.core.model.scopes import project_of
from lorepath.store.graph import Tally
from lorepath.workspace.blueprint.fields import PROFILES, Blueprint
from lorepath.workspace.blueprint.layers import Layers
from lorepath.workspace.blueprints_in_force import BlueprintsInForce


class Usage(Struct, frozen=True, kw_only=True):
    """The amount of one limit that a memory uses."""

    memory: str
    limit: str
    used: int
    maximum: int | None
    on_limit: str

    @property
    def excess(self) -> int:
        return 0 if self.maximum is None else max(0, self.used - self.maximum)

    def __str__(self) -> str:
        return f"{self.memory} {self.limit} is {self.maximum:,}, and this needs {self.used:,}"


def usage(blueprint: Blueprint, tallies: Mapping[str, Tally]) -> Iterator[Usage]:
    totals = dict.fromkeys(PROFILES, Tally())
    for kind, tally in tallies.items():
        if kind != Kind.ERASED:
            totals[memory_of(kind)] = totals[memory_of(kind)].plus(tally)
    for memory, total in totals.items():
        profile = blueprint.profile(memory)
        counts = {f"max_{name}": count for name, count in total._asdict().items()}
        if memory == "package":
            counts["max_packages"] = total.nodes
        for limit, used in counts.items():
            yield Usage(
                memory=memory, limit=limit, used=used, maximum=getattr(profile, limit), on_limit=profile.on_limit
            )


def has_limits(blueprint: Blueprint) -> bool:
    return any(profile.is_limited for profile in blueprint.profiles.values())


def enforce(
    blueprints: BlueprintsInForce,
    grown: Collection[tuple[str, str]],
    tallies_of: Callable[[str | None], dict[str, Tally]],
) -> bool:
    """Refuse a write to these scopes and memories, or warn of it. True means that room must be made after it."""
    crowded = False
    for project in {project_of(scope) for scope, _ in grown}:
        layers = blueprints.layers_of(project)
        if not has_limits(layers.project):
            continue
        memories = {memory for scope, memory in grown if project_of(scope) == project}
        for each in usage(layers.project, tallies_of(project)):
            if each.excess and each.memory in memories:
                crowded |= _apply_on_limit(blueprints, layers, each)
    return crowded


def _apply_on_limit(blueprints: BlueprintsInForce, layers: Layers, passed: Usage) -> bool:
    blueprints.observe("limit", [passed.memory], limit=passed.limit, used=passed.used, maximum=passed.maximum)
    if passed.on_limit == "warn":
        blueprints.warn(f"The blueprint's {passed.memory} {passed.limit} of {passed.maximum:,} has been passed.")
        return False
    deleting = layers.deleting.profile(passed.memory)
    if deleting.on_limit == "evict_oldest" and getattr(deleting, passed.limit) == passed.maximum:
        return True
    remedy = "Raise the limit, or make room with `lorepath forget` or `lorepath gc`."
    if passed.on_limit == "evict_oldest":
        remedy = "Nothing is evicted on a repository's word alone. To agree to it, name its file with --blueprint."
    raise LimitError(f"The blueprint's {passed}, so it was not written. {remedy}")
