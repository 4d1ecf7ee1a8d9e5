"""What the page is told of each item besides its fields, so that it needs no table of kinds of its own."""

from typing import Any

import msgspec

from lorepath.model.actions import actions_of
from lorepath.model.items import Item
from lorepath.model.kinds import EVENT, TRAFFIC, Kind, kind_of
from lorepath.model.marks import marks_of, speaker_of

_OF_AN_ITEM = set(Item.__struct_fields__)
_PAGES = {Kind.THREAD: "thread", Kind.ARTIFACT: "file", Kind.PACKAGE: "packages"}


def annotated(value: Any) -> Any:
    """An answer in which each item, however deep it lies, has its annotations."""
    if not isinstance(value, dict):
        return list(map(annotated, value)) if isinstance(value, list | tuple) else value
    added = _annotations(msgspec.convert(value, Item)) if value.keys() >= _OF_AN_ITEM else {}
    return {key: each if key == "details" else annotated(each) for key, each in value.items()} | added


def _annotations(item: Item) -> dict[str, object]:
    kind = kind_of(item.kind)
    speaker = speaker_of(item) or ("you" if item.origin == "human" else "agent")
    return {
        "label": speaker if item.kind == Kind.TURN else kind.label,
        "marks": marks_of(item, brief=True),
        "offers": actions_of(item),
        "page": "thread" if kind.has(EVENT) and item.namespace.thread else _PAGES.get(item.kind, "item"),
        "is_traffic": kind.has(TRAFFIC),
        "is_code": kind.has(TRAFFIC) or (item.kind == Kind.EVIDENCE and item.source.path is not None),
    }
