"""How much of each limit a project uses."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from lorepath.blueprint.values import LIMITS, PROFILES, Blueprint
from lorepath.model.vocabulary import memory_of
from lorepath.store.graph import Tally


class Usage(Struct, frozen=True, kw_only=True):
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
        if kind != "erased":
            totals[memory_of(kind)] = totals[memory_of(kind)].plus(tally)
    for memory, total in totals.items():
        profile = blueprint.profile(memory)
        for limit in (each for each in LIMITS if each != "max_packages" or memory == "package"):
            used = total.nodes if limit == "max_packages" else getattr(total, limit.removeprefix("max_"))
            yield Usage(
                memory=memory, limit=limit, used=used, maximum=getattr(profile, limit), on_limit=profile.on_limit
            )


def has_limits(blueprint: Blueprint) -> bool:
    return any(getattr(profile, limit) is not None for profile in blueprint.profiles.values() for limit in LIMITS)
