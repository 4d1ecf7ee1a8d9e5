"""The explorer's API routes. A list that grows with the store comes a page at a time."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import msgspec

from lorepath.api.memory import Memory
from lorepath.core.errors import InputError
from lorepath.core.model.items import Item
from lorepath.interfaces.explorer.notes_by_cue import SORTS, by_cue
from lorepath.interfaces.explorer.pages import SIZE, Listed, page_of
from lorepath.interfaces.explorer.queries import Queries

Arguments = Mapping[str, str]
Route = Callable[[Memory, Arguments], object]

# By write, what else must be as the page showed it: the hash of that is sent as `state`.
_STATES: dict[str, Callable[[Queries, str], str | None]] = {
    "forget": lambda queries, id: queries.would_forget(id).state,
    "confirm": Queries.stale_state,
}

READS: dict[str, Route] = {}
WRITES: dict[str, Route] = {}


def _read(function: Route) -> Route:
    """Register a function as the GET route at /api/ and its name."""
    READS[f"/api/{function.__name__}"] = function
    return function


def _write(function: Route) -> Route:
    """Register a function as a POST route, which is refused if its item has changed since the version `seen`."""

    def guarded(memory: Memory, given: Arguments) -> object:
        queries, seen = Queries(memory), _number(given, "seen", 0)

        def is_as_shown() -> bool:
            if {"id", "seen"} <= given.keys() and not queries.is_untouched(_id(given), seen):
                return False
            state = _STATES.get(function.__name__)
            return not (state and "state" in given) or state(queries, _id(given)) == given["state"]

        with queries.unless_changed(is_as_shown):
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


def _budget(given: Arguments) -> int | None:
    return _number(given, "tokens", 0) if given.get("tokens") else None


def _listed(listing: Callable[..., Sequence[Item]], given: Arguments) -> Listed:
    """Return a page of lessons or of notes. Where none is in force, it counts the others by their status."""
    query, everything = given.get("q", ""), given.get("show") == "all"
    found = listing(query, everything=everything)
    others = () if found or everything else listing(query, everything=True)
    statuses = Counter("abandoned" if each.abandoned else each.status for each in others)
    return Listed(found[_offset(given) :][:SIZE], len(found), others=statuses)


@_read
def version(memory: Memory, given: Arguments) -> object:
    return Queries(memory).version()


@_read
def status(memory: Memory, given: Arguments) -> object:
    return memory.status()


@_read
def projects(memory: Memory, given: Arguments) -> object:
    return {"projects": memory.projects.list(), "current": Queries(memory).project_name()}


@_read
def told(memory: Memory, given: Arguments) -> object:
    return Queries(memory).told(given.get("show"), offset=_offset(given))


@_read
def budget(memory: Memory, given: Arguments) -> object:
    return {"tokens": Queries(memory).budget()}


@_read
def trial(memory: Memory, given: Arguments) -> object:
    return Queries(memory).trial(given.get("q", ""), max_tokens=_budget(given))


@_read
def search(memory: Memory, given: Arguments) -> object:
    return Queries(memory).matches(given.get("q", ""), given.get("memory"), offset=_offset(given))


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
def commits(memory: Memory, given: Arguments) -> object:
    return Queries(memory).commits(given.get("path", ""), offset=_offset(given))


@_read
def lessons(memory: Memory, given: Arguments) -> object:
    return _listed(memory.lessons.list, given)


@_read
def notes(memory: Memory, given: Arguments) -> object:
    if (sort := given.get("show", "")) in SORTS:
        return by_cue(memory.notes.list(given.get("q", "")), sort, _offset(given))
    return _listed(memory.notes.list, given)


@_read
def decisions(memory: Memory, given: Arguments) -> object:
    offset = _offset(given)
    if given.get("show") == "stale":
        return page_of(memory.decisions.stale(), offset)
    if given.get("show") == "open":
        return page_of(memory.decisions.open(), offset)
    total, others = Queries(memory).decisions_listed()
    return Listed(memory.decisions.list(limit=SIZE, offset=offset), total, others={"rejected or slight": others})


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
    if (saved := given.get("id")) and given.get("show") == "now":
        return memory.compile(memory.packages.show(saved).recipe, explain=True)
    if saved:
        return msgspec.structs.asdict(memory.packages.show(saved)) | {"changes": memory.packages.changes(saved)}
    return memory.recall(given.get("q", ""), thread=given.get("thread"), max_tokens=_budget(given), explain=True)


@_read
def packages(memory: Memory, given: Arguments) -> object:
    return page_of(memory.packages.list(), _offset(given))


@_read
def usage(memory: Memory, given: Arguments) -> object:
    own = memory.in_project(None).blueprints.usage()
    return {"status": memory.status(), "project": memory.blueprints.usage(), "own": own}


@_read
def would_forget(memory: Memory, given: Arguments) -> object:
    return Queries(memory).would_forget(_id(given))


@_write
def approve(memory: Memory, given: Arguments) -> object:
    if "text" in given and not given["text"].strip():
        raise InputError("The wording is empty, so nothing was approved. Write one, or reject the proposal.")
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
def add_note(memory: Memory, given: Arguments) -> object:
    files, commands, errors, words = (
        [*filter(None, map(str.strip, given.get(each, "").splitlines()))] for each in SORTS
    )
    files = [*map(Queries(memory).from_root, files)]
    text, always = given.get("text", ""), bool(given.get("always"))
    return {"id": memory.notes.add(text, files=files, commands=commands, errors=errors, words=words, always=always)}


@_write
def reword(memory: Memory, given: Arguments) -> object:
    return {"id": memory.notes.reword(_id(given), given.get("text", ""))}


@_write
def dismiss(memory: Memory, given: Arguments) -> object:
    return {"id": memory.notes.dismiss(_id(given))}


@_write
def restore(memory: Memory, given: Arguments) -> object:
    return {"id": memory.notes.restore(_id(given))}


@_write
def forget(memory: Memory, given: Arguments) -> object:
    return memory.forget(_id(given))
