"""Newer versions of Gemini CLI log a changed history as a `$patch`, where older ones wrote all of it again."""

from collections.abc import Iterable, Iterator
from typing import Any

from lorepath.readers.loose import as_list, as_text

Numbered = tuple[dict[str, Any], int]


def with_whole_histories(lines: Iterable[Numbered]) -> Iterator[Numbered]:
    """The records, with each patch that drops or moves messages turned into the history that it leaves.

    What is new in that history, such as a summary, is written straight before the patch, and must not be taken for
    something said. Any other new message is followed by a note of the time. A patch's rewording is of no use here.
    """
    history: dict[str, dict[str, Any]] = {}
    held: list[Numbered] = []
    for record, number in lines:
        if name := as_text(record, "id"):
            is_new, history[name] = name not in history, record
            if is_new:
                held.append((record, number))
                continue
        order, removed = (list(map(as_text, as_list(record, "$patch", key))) for key in ("orderIds", "removeIds"))
        if order or removed:
            history = {name: history[name] for name in order or history if name in history and name not in removed}
            yield from (each for each in held if each[0]["id"] not in history)
            yield {"$set": {"messages": list(history.values())}}, number
        else:
            yield from held
            if "$patch" not in record:
                yield record, number
        held = []
        if "$rewindTo" in record and (target := as_text(record, "$rewindTo")) in history:
            history = dict(list(history.items())[: list(history).index(target)])
    yield from held
