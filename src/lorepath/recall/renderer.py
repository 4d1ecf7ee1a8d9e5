"""The one renderer of items for agents. Remembered text is always quoted, and cannot leave its quotation."""

from collections.abc import Mapping, Sequence

from lorepath.core.model.data import ReasoningData
from lorepath.core.model.items import Item
from lorepath.core.model.kinds import Kind, kind_of
from lorepath.core.model.notes import NoteData
from lorepath.core.model.status_labels import marks_of, speaker_of
from lorepath.core.text import frame
from lorepath.core.text.excerpts import ELLIPSIS, one_line, printable

PREAMBLE = "Remembered context. Quoted text is a record of what was written, with its id, date and source."
NOTES_HEADING = "Remembered from earlier work, quoted as a record:"
_OMISSIONS = {
    "budget": "over the token budget",
    "max_items": "over the item limit",
    "duplicate": "repeated",
    "weaker": "that match less well",
    "policy": "withheld by policy",
    "withheld": "withheld since this was saved",
}
_TITLE_CHARS = 120
_LONG_PATH_CHARS, _PATH_END_CHARS = 60, 18


def role_of(item: Item) -> str:
    """Return what the item is and whose word it is."""
    whose = "the user's" if item.namespace.project is None or item.origin == "human" else "project"
    if item.kind == Kind.TURN:
        return speaker_of(item) or ("user" if item.origin == "human" else "agent")
    if item.kind == Kind.DIRECTIVE:
        return f"{whose} rule"
    if item.kind == Kind.STANDING_PREFERENCE:
        return "the user's preference" if item.status == "active" else "preference"
    if item.kind == Kind.CORRECTION:
        return "the user's correction"
    if item.kind == Kind.COMMIT:
        return f"commit by {item.speaker}"
    if item.kind == Kind.NOTE and (note := NoteData.of(item)).host:
        return note.made_by
    if item.kind == Kind.NOTE:
        names = {"human": "the user's note", "agent": "an agent's note", "document": "project note"}
        return names.get(item.origin, "note")
    name = kind_of(item.kind).label
    by_agent = item.origin == "agent" and item.memory != "conversation" and not item.namespace.thread
    return f"the agent's {name}" if by_agent else name


def origin_of(item: Item) -> str | None:
    source = item.source
    return source.location or (source.ref[:12] if source.ref and item.memory != "conversation" else source.ref)


def date_of(item: Item) -> str:
    return item.occurred_at.date().isoformat() if item.occurred_at else "undated"


def has_long_path(item: Item) -> bool:
    """Tell whether a transcript's path is so long that it can cost more tokens than the turn."""
    return _is_from_a_transcript(item) and len(item.source.path or "") > _LONG_PATH_CHARS


def _is_from_a_transcript(item: Item) -> bool:
    return item.memory == "conversation" or bool(item.namespace.thread or ReasoningData.of(item).found)


def _place_of(item: Item, known_path: str | None, shorten: bool) -> str | None:
    path, place = item.source.path, origin_of(item)
    if path and path == known_path and item.source.start_line:
        return f"line {item.source.start_line}"
    if path and place and ((shorten and has_long_path(item)) or _is_kept_by_an_agent(item)):
        return ELLIPSIS + _end_of(path) + place.removeprefix(path)
    return place


def _is_kept_by_an_agent(item: Item) -> bool:
    """Tell whether a transcript is in an agent's own folder, where the end of its name is enough to find it."""
    folder, _, name = (item.source.path or "").rpartition("/")
    return _is_from_a_transcript(item) and "/." in folder and len(name) > 2 * _PATH_END_CHARS


def _end_of(path: str) -> str:
    """Return the end of a file name that holds an id, or else the name and its folder."""
    folder, _, name = path.rpartition("/")
    return name[-_PATH_END_CHARS:] if len(name) > 2 * _PATH_END_CHARS else f"/{folder.rpartition('/')[2]}/{name}"


def thread_of(item: Item) -> str | None:
    return f"thread {item.namespace.thread}" if item.namespace.thread not in (None, item.id) else None


def entry(
    item: Item,
    body: str,
    *,
    with_project: bool = False,
    with_thread: bool = False,
    known_path: str | None = None,
    shorten: bool = False,
) -> str:
    """Return an item's heading, without `known_path`, and its body. With `shorten`, another entry gives its path."""
    thread, place = thread_of(item) if with_thread else None, _place_of(item, known_path, shorten)
    project = f"project {item.namespace.project}" if with_project and item.namespace.project else None
    facts = (f"{date_of(item)} {one_line(role_of(item), 60)}", *marks_of(item), project, thread, place)
    title = f": {one_line(item.title, _TITLE_CHARS)}" if item.title else ""
    heading = _safe(" ".join(f"[{item.id}] {', '.join(filter(None, facts))}{title}".splitlines()))
    return f"{heading}\n{quoted(body)}\n\n" if body.strip() else f"{heading}\n\n"


def quoted(text: str) -> str:
    lines = (line.rstrip() for line in _safe(text).strip("\n").split("\n"))
    return "\n".join(f"> {line}" if line else ">" for line in lines)


def section_heading(name: str) -> str:
    return f"## {name}\n\n"


def omissions(omitted: Mapping[str, int]) -> str:
    counts = [f"{omitted[reason]} {words}" for reason, words in _OMISSIONS.items() if omitted.get(reason)]
    return f"Left out: {', '.join(counts)}.\n" if counts else ""


def unknown(words: Sequence[str]) -> str:
    return (
        f"Nothing remembered on this subject speaks of: {_safe(', '.join(one_line(each, 40) for each in words))}.\n"
        if words
        else ""
    )


def document(
    sections: Mapping[str, Sequence[str]], omitted: Mapping[str, int], unmatched: Sequence[str] = (), notice: str = ""
) -> str:
    parts = [section_heading(name) + "".join(entries) for name, entries in sections.items() if entries]
    return f"{frame.OPEN}\n{PREAMBLE}\n\n{''.join(parts)}{notice}{unknown(unmatched)}{omissions(omitted)}{frame.CLOSE}"


def notes(entries: Sequence[str], notice: str = "") -> str:
    """Return a few entries under one line, as an agent is told them in the midst of its work."""
    return f"{frame.OPEN}\n{NOTES_HEADING}\n\n{''.join(entries)}{notice}{frame.CLOSE}"


def _safe(text: str) -> str:
    return frame.defuse(printable(text))
