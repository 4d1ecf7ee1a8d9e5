"""Recipes and the packages that they compile to."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from lorepath.core.model.items import Item, MemoryNamespace

DEFAULT_MAX_TOKENS = 6000
DEFAULT_MAX_ITEMS = 40


class RetrievalRecipe(Struct, frozen=True, kw_only=True):
    """What to retrieve, as data, so that it can be stored and run again."""

    kind: Literal["search", "thread", "decision", "neighbourhood", "item"] = "search"
    query: str = ""
    terms: tuple[str, ...] = ()
    """Other wordings of the query, each a few keywords that its answer is likely to have."""
    memories: tuple[str, ...] = ()
    """The memories to search; empty for all four."""
    start: str | None = None
    """The decision, the centre of the neighbourhood, or the one item."""
    depth: int = 2
    thread: str | None = None
    task: str | None = None
    max_tokens: int = DEFAULT_MAX_TOKENS
    max_items: int = DEFAULT_MAX_ITEMS
    as_of: str | None = None
    known_at: str | None = None
    all_projects: bool = False


class ContextPackageItem(Item, frozen=True, kw_only=True):
    """An item as a package holds it: `text` is what the package shows of it."""

    section: str
    reason: str
    """The reason that the item was included."""
    tokens: int
    clipped: bool


class ContextPackage(Struct, frozen=True, kw_only=True):
    """What a recipe compiles to: cited items and their text, within a token budget."""

    id: str
    text: str
    tokens: int
    items: tuple[ContextPackageItem, ...]
    omitted: dict[str, int]
    """How many matches were left out, by reason: `budget`, `max_items`, `duplicate`, `weaker` or `policy`."""
    recipe: RetrievalRecipe
    namespace: MemoryNamespace
    summary: str
    labels: tuple[str, ...] = ()
    withheld: tuple["Withheld", ...] = ()
    """The items that were kept out. This is filled by activation, and when an explanation is asked for."""
    unmatched: tuple[str, ...] = ()
    """The query's significant words that nothing remembered mentions."""


class Withheld(Struct, frozen=True):
    """An item that was kept out, without any of its text."""

    id: str
    memory: str
    reason: str


class SavedEntry(Struct, frozen=True, kw_only=True):
    """One item of a saved package, with its text as it was rendered."""

    item: ContextPackageItem
    rendered: str
    sources: dict[str, str]
    """The nodes whose text it shows, each with the revision that it showed."""


class SavedPackage(Struct, frozen=True, kw_only=True):
    """A package as it is stored: entry by entry, so that one can be withheld or erased alone."""

    recipe: RetrievalRecipe
    namespace: MemoryNamespace
    entries: tuple[SavedEntry, ...]
    omitted: dict[str, int]
    snapshot: str
    """The state of the repository when it was compiled."""
    erased: tuple[Withheld, ...] = ()
    unmatched: tuple[str, ...] = ()


class ContextActivation(Struct, frozen=True, kw_only=True):
    """The record that a package was given to an agent."""

    id: str
    """The event on the thread's path."""
    package_id: str
    thread: str
    task: str | None
    active: bool
    """Whether the activation holds: not once it is deactivated, has lapsed, or lies on an abandoned branch."""
    activated_at: datetime
    item_ids: tuple[str, ...]
    package: ContextPackage | None
    """What the agent was told, less anything since denied or forgotten. None if the package itself is gone."""
