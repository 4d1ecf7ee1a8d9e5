"""What the page may ask for. Every answer is bounded, whatever the size of the store."""

from collections.abc import Callable, Mapping
from typing import Any

from lorepath.errors import InputError
from lorepath.memory import Memory

Arguments = Mapping[str, str]
PAGE = 100
_THREAD_EVENTS = 600


def _number(arguments: Arguments, name: str, usual: int, most: int = 1 << 30) -> int:
    text = arguments.get(name) or str(usual)
    if not (text.isascii() and text.isdecimal() and len(text) < 10):
        raise InputError(f"{name} must be a whole number.")
    return min(int(text), most)


def _page(items: list[Any], arguments: Arguments) -> dict[str, Any]:
    start = _number(arguments, "offset", 0)
    return {"items": items[start : start + PAGE], "total": len(items)}


def _thread(memory: Memory, arguments: Arguments) -> object:
    tree = memory.threads.show(arguments.get("id", ""))
    ids = [each.id for each in tree.events]
    around = ids.index(arguments["at"]) + _THREAD_EVENTS // 2 if arguments.get("at") in ids else len(ids)
    end = min(_number(arguments, "end", max(around, _THREAD_EVENTS)), len(ids))
    start = max(0, end - _THREAD_EVENTS)
    shown = {"events": tree.events[start:end], "start": start, "later": len(ids) - end}
    return {"thread": tree.thread, "subagents": tree.subagents, "facts": memory.threads.facts(tree.thread.id), **shown}


def _package(memory: Memory, arguments: Arguments) -> object:
    if saved := arguments.get("id"):
        return memory.packages.show(saved)
    budget = _number(arguments, "tokens", 2000, 50_000)
    return memory.recall(arguments.get("q", ""), thread=arguments.get("thread"), max_tokens=budget, explain=True)


def _persona(memory: Memory, arguments: Arguments) -> object:
    facet = arguments.get("facet")
    items = memory.persona.observations(facet=facet) if facet else memory.persona.review()
    return {"overview": memory.persona.overview(), **_page(list(items), arguments)}


def _graph(memory: Memory, arguments: Arguments) -> object:
    if node := arguments.get("node"):
        return memory.graph.neighbors(node, depth=_number(arguments, "depth", 1, 3), limit=40)
    return memory.graph.query(kinds=arguments.get("kind") or "artifact", limit=PAGE)


READS: dict[str, Callable[[Memory, Arguments], object]] = {
    "/api/status": lambda memory, _: memory.status(),
    "/api/search": lambda memory, given: {"hits": memory.search(given.get("q", ""), 40, memory=given.get("memory"))},
    "/api/item": lambda memory, given: memory.show(given.get("id", "")),
    "/api/decisions": lambda memory, given: {
        "items": memory.decisions.list(limit=PAGE, offset=_number(given, "offset", 0)),
        "total": memory.status().kinds.get("decision", 0),
    },
    "/api/threads": lambda memory, given: {
        "items": memory.threads.list(limit=PAGE, offset=_number(given, "offset", 0)),
        "total": memory.status().kinds.get("thread", 0),
    },
    "/api/thread": _thread,
    "/api/graph": _graph,
    "/api/persona": _persona,
    "/api/package": _package,
    "/api/packages": lambda memory, given: _page(memory.packages.list(), given),
    "/api/usage": lambda memory, _: {"status": memory.status(), "usage": memory.blueprints.usage()},
}

WRITES: dict[str, Callable[[Memory, Arguments], object]] = {
    "/api/approve": lambda memory, given: {
        "id": memory.persona.approve(
            given.get("id", ""), text=given.get("text"), everywhere=given.get("reach") == "everywhere"
        )
    },
    "/api/reject": lambda memory, given: {"id": memory.persona.reject(given.get("id", ""))},
    "/api/confirm": lambda memory, given: {"id": memory.decisions.confirm(given.get("id", ""))},
    "/api/forget": lambda memory, given: memory.forget(given.get("id") or ()),
}
