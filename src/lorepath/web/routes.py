"""What the page may ask for. Every answer is bounded, whatever the size of the store."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import msgspec

from lorepath.errors import InputError
from lorepath.memory import Memory
from lorepath.model.items import Item
from lorepath.model.kinds import Kind
from lorepath.model.marks import marks_of

Arguments = Mapping[str, str]
Route = Callable[[Memory, Arguments], object]

PAGE = 50
THREAD_PAGE = 300
_HITS = _NEIGHBOURS = 40
_PACKAGE_TOKENS, _MAX_PACKAGE_TOKENS = 2000, 50_000

_OF_AN_ITEM = set(Item.__struct_fields__)

READS: dict[str, Route] = {}
WRITES: dict[str, Route] = {}


def _route(table: dict[str, Route]) -> Callable[[Route], Route]:
    """Serves a function at /api/ and its name."""

    def register(function: Route) -> Route:
        table[f"/api/{function.__name__}"] = function
        return function

    return register


def with_marks(value: Any) -> Any:
    """An answer in which each item has the `marks` that the page shows for it."""
    if not isinstance(value, dict):
        return list(map(with_marks, value)) if isinstance(value, list | tuple) else value
    marks = {"marks": marks_of(msgspec.convert(value, Item), brief=True)} if value.keys() >= _OF_AN_ITEM else {}
    return {key: each if key == "details" else with_marks(each) for key, each in value.items()} | marks


def _number(given: Arguments, name: str, usual: int) -> int:
    text = given.get(name) or str(usual)
    if not (text.isascii() and text.isdecimal() and len(text) < 10):
        raise InputError(f"{name} must be a whole number.")
    return int(text)


def _id(given: Arguments) -> str:
    if not given.get("id"):
        raise InputError("An id is needed.")
    return given["id"]


def _page(items: Sequence[object], total: int) -> dict[str, object]:
    return {"items": items, "total": total, "size": PAGE}


def _page_of(everything: Sequence[object], given: Arguments) -> dict[str, object]:
    start = _number(given, "offset", 0)
    return _page(everything[start : start + PAGE], len(everything))


@_route(READS)
def status(memory: Memory, given: Arguments) -> object:
    return memory.status()


@_route(READS)
def search(memory: Memory, given: Arguments) -> object:
    return {"hits": memory.search(given.get("q", ""), _HITS, memory=given.get("memory"))}


@_route(READS)
def item(memory: Memory, given: Arguments) -> object:
    return memory.show(_id(given))


@_route(READS)
def decisions(memory: Memory, given: Arguments) -> object:
    if given.get("show") == "stale":
        return _page_of(memory.decisions.stale(), given)
    offset = _number(given, "offset", 0)
    listed = memory.decisions.list(limit=PAGE, offset=offset)
    # Slight and dismissed decisions are stored but not listed, so a short page is the last.
    total = memory.status().kinds.get(Kind.DECISION, 0) if len(listed) == PAGE else offset + len(listed)
    return _page(listed, total)


@_route(READS)
def threads(memory: Memory, given: Arguments) -> object:
    listed = memory.threads.list(limit=PAGE, offset=_number(given, "offset", 0))
    return _page(listed, memory.status().kinds.get(Kind.THREAD, 0))


@_route(READS)
def thread(memory: Memory, given: Arguments) -> object:
    """The page from `offset`, or around the event `at`, or else the last."""
    ids = memory.threads.event_ids(_id(given))
    usual = ids.index(given["at"]) - THREAD_PAGE // 2 if given.get("at") in ids else len(ids) - THREAD_PAGE
    start = _number(given, "offset", max(usual, 0))
    is_whole = start == 0 and len(ids) <= THREAD_PAGE
    tree = memory.threads.show(_id(given), only=None if is_whole else ids[start : start + THREAD_PAGE])
    return {
        "thread": tree.thread,
        "events": tree.events,
        "subagents": tree.subagents[:PAGE],
        "facts": memory.threads.facts(tree.thread.id)[:PAGE],
        "start": start,
        "later": max(0, len(ids) - start - THREAD_PAGE),
        "size": THREAD_PAGE,
    }


@_route(READS)
def graph(memory: Memory, given: Arguments) -> object:
    if node := given.get("node"):
        return memory.graph.neighbors(node, depth=1, limit=_NEIGHBOURS)
    return memory.graph.query(kinds=given.get("kind") or Kind.ARTIFACT, limit=2 * PAGE)


@_route(READS)
def persona(memory: Memory, given: Arguments) -> object:
    facet = given.get("facet")
    items = memory.persona.observations(facet=facet) if facet else memory.persona.review()
    return {"overview": memory.persona.overview(), **_page_of(items, given)}


@_route(READS)
def package(memory: Memory, given: Arguments) -> object:
    if saved := given.get("id"):
        return memory.packages.show(saved)
    budget = min(_number(given, "tokens", _PACKAGE_TOKENS), _MAX_PACKAGE_TOKENS)
    return memory.recall(given.get("q", ""), thread=given.get("thread"), max_tokens=budget, explain=True)


@_route(READS)
def packages(memory: Memory, given: Arguments) -> object:
    return _page_of(memory.packages.list(), given)


@_route(READS)
def usage(memory: Memory, given: Arguments) -> object:
    return {"status": memory.status(), "usage": memory.blueprints.usage()}


@_route(WRITES)
def approve(memory: Memory, given: Arguments) -> object:
    everywhere = given.get("reach") == "everywhere"
    return {"id": memory.persona.approve(_id(given), text=given.get("text"), everywhere=everywhere)}


@_route(WRITES)
def reject(memory: Memory, given: Arguments) -> object:
    return {"id": memory.persona.reject(_id(given))}


@_route(WRITES)
def confirm(memory: Memory, given: Arguments) -> object:
    return {"id": memory.decisions.confirm(_id(given))}


@_route(WRITES)
def forget(memory: Memory, given: Arguments) -> object:
    return memory.forget(_id(given))
