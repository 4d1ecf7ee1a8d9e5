"""The explorer's API routes. A list that grows with the store comes a page at a time."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext

import msgspec

from lorepath.api.memory import Memory
from lorepath.core.errors import InputError
from lorepath.interfaces.explorer.pages import SIZE, Page, page_of
from lorepath.interfaces.explorer.queries import Queries

Arguments = Mapping[str, str]
Route = Callable[[Memory, Arguments], object]

_HITS = 40
_PACKAGE_TOKENS, _MAX_PACKAGE_TOKENS = 2000, 50_000

READS: dict[str, Route] = {}
WRITES: dict[str, Route] = {}


def _read(function: Route) -> Route:
    """Register a function as the GET route at /api/ and its name."""
    READS[f"/api/{function.__name__}"] = function
    return function


def _write(function: Route) -> Route:
    """Register a function as a POST route. Given the version `seen`, it is refused if the item has changed since."""

    def guarded(memory: Memory, given: Arguments) -> object:
        seen = _number(given, "seen", 0)
        with Queries(memory).unless_changed(_id(given), seen) if "seen" in given else nullcontext():
            return function(memory, given)

    WRITES[f"/api/{function.__name__}"] = guarded
    return function


def _number(given: Arguments, name: str, usual: int) -> int:
    text = given.get(name) or str(usual)
    if not (text.isascii() and text.isdecimal() and len(text) <= 10):
        raise InputError(f"{name} must be a whole number.")
    return int(text)


def _id(given: Arguments) -> str:
    if not given.get("id"):
        raise InputError("An id is needed.")
    return given["id"]


def _offset(given: Arguments) -> int:
    return _number(given, "offset", 0)


def _budget(given: Arguments) -> int:
    return min(_number(given, "tokens", _PACKAGE_TOKENS), _MAX_PACKAGE_TOKENS)


@_read
def version(memory: Memory, given: Arguments) -> object:
    return Queries(memory).version()


@_read
def status(memory: Memory, given: Arguments) -> object:
    return memory.status()


@_read
def projects(memory: Memory, given: Arguments) -> object:
    return {"projects": memory.projects.list(), "current": memory.status().project}


@_read
def tellings(memory: Memory, given: Arguments) -> object:
    return {"tellings": Queries(memory).tellings()}


@_read
def trial(memory: Memory, given: Arguments) -> object:
    return Queries(memory).trial(given.get("q", ""), max_tokens=_budget(given))


@_read
def search(memory: Memory, given: Arguments) -> object:
    return {"hits": memory.search(given.get("q", ""), _HITS, memory=given.get("memory"))}


@_read
def named(memory: Memory, given: Arguments) -> object:
    return Queries(memory).named_by(given.get("q", ""))


@_read
def dossier(memory: Memory, given: Arguments) -> object:
    return Queries(memory).dossier(_id(given))


@_read
def file(memory: Memory, given: Arguments) -> object:
    return Queries(memory).file(given.get("path", ""), offset=_offset(given))


@_read
def lessons(memory: Memory, given: Arguments) -> object:
    return page_of(memory.lessons.list(given.get("q", ""), everything=given.get("show") == "all"), _offset(given))


@_read
def decisions(memory: Memory, given: Arguments) -> object:
    offset = _offset(given)
    if given.get("show") == "stale":
        return page_of(memory.decisions.stale(), offset)
    if given.get("show") == "open":
        return page_of(memory.decisions.open(), offset)
    return Page(memory.decisions.list(limit=SIZE, offset=offset), Queries(memory).decisions_listed())


@_read
def conversations(memory: Memory, given: Arguments) -> object:
    query, agent, show = given.get("q", ""), given.get("agent"), given.get("show")
    return Queries(memory).conversations(query, agent=agent, show=show, offset=_offset(given))


@_read
def transcript(memory: Memory, given: Arguments) -> object:
    return Queries(memory).transcript(_id(given), at=given.get("at"), offset=_offset(given))


@_read
def facts(memory: Memory, given: Arguments) -> object:
    return page_of(memory.threads.facts(_id(given)), _offset(given))


@_read
def catalogue(memory: Memory, given: Arguments) -> object:
    return Queries(memory).catalogue(given.get("kind"), given.get("q", ""), offset=_offset(given))


@_read
def neighbourhood(memory: Memory, given: Arguments) -> object:
    opened = given.get("relation", ""), given.get("direction", "")
    return Queries(memory).neighbourhood(given.get("node", ""), opened=opened, offset=_offset(given))


@_read
def persona(memory: Memory, given: Arguments) -> object:
    facet, in_passing = given.get("facet"), given.get("show") == "passing"
    items = memory.persona.observations(facet=facet) if facet else memory.persona.review(in_passing=in_passing)
    return {"overview": memory.persona.overview(), **msgspec.structs.asdict(page_of(items, _offset(given)))}


@_read
def package(memory: Memory, given: Arguments) -> object:
    if saved := given.get("id"):
        return msgspec.structs.asdict(memory.packages.show(saved)) | {"changes": memory.packages.changes(saved)}
    return memory.recall(given.get("q", ""), thread=given.get("thread"), max_tokens=_budget(given), explain=True)


@_read
def packages(memory: Memory, given: Arguments) -> object:
    return page_of(memory.packages.list(), _offset(given))


@_read
def usage(memory: Memory, given: Arguments) -> object:
    return {"status": memory.status(), "usage": memory.blueprints.usage()}


@_read
def would_forget(memory: Memory, given: Arguments) -> object:
    return Queries(memory).would_forget(_id(given))


@_write
def approve(memory: Memory, given: Arguments) -> object:
    everywhere = given.get("reach") == "everywhere"
    return {"id": memory.persona.approve(_id(given), text=given.get("text"), everywhere=everywhere)}


@_write
def reject(memory: Memory, given: Arguments) -> object:
    return {"id": memory.persona.reject(_id(given))}


@_write
def accept(memory: Memory, given: Arguments) -> object:
    return {"id": memory.decisions.accept(_id(given))}


@_write
def decline(memory: Memory, given: Arguments) -> object:
    return {"id": memory.decisions.reject(_id(given))}


@_write
def confirm(memory: Memory, given: Arguments) -> object:
    return {"id": memory.decisions.confirm(_id(given))}


@_write
def close(memory: Memory, given: Arguments) -> object:
    return {"id": memory.decisions.close(_id(given))}


@_write
def dismiss(memory: Memory, given: Arguments) -> object:
    return {"id": memory.notes.dismiss(_id(given))}


@_write
def restore(memory: Memory, given: Arguments) -> object:
    return {"id": memory.notes.restore(_id(given))}


@_write
def forget(memory: Memory, given: Arguments) -> object:
    return memory.forget(_id(given))
