"""A long list, a page at a time."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from msgspec import Struct

SIZE = 50
_T = TypeVar("_T")


class Page(Struct, Generic[_T], frozen=True):
    """Some of a list, and how long the whole is."""

    items: Sequence[_T]
    total: int
    size: int = SIZE


def page_of(everything: Sequence[_T], offset: int) -> Page[_T]:
    return Page(everything[offset : offset + SIZE], len(everything))
