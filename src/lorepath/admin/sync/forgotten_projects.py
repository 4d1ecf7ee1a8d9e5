"""When each project was forgotten whole. An erasure's marks name only what its own store had of the project.

Another machine may have more: its documents, and sessions that it has yet to send. It forgets all that it had stored by
that time. A project that is excluded or kept local, on either machine, is not one memory and loses only what is marked.
"""

from collections.abc import Iterable
from typing import NamedTuple

from lorepath.admin.sync.projects import staying
from lorepath.store import catalog
from lorepath.store.database import Transaction
from lorepath.store.schema import meta_under, set_meta

_META = "forgotten project:"


class Forgotten(NamedTuple):
    """The time at which a project was forgotten, and the event that says so, which is 0 if another machine did it."""

    at: int
    seq: int = 0


def noted(tx: Transaction) -> dict[str, Forgotten]:
    return {key: Forgotten(*map(int, value.split())) for key, value in meta_under(tx, _META).items()}


def note(tx: Transaction, keys: Iterable[str], forgotten: Forgotten) -> None:
    for key in set(keys) - staying(tx):
        set_meta(tx, _META + key, f"{forgotten.at} {forgotten.seq}")


def is_due(tx: Transaction, key: str, at: int) -> bool:
    """Return whether another machine's forgetting is still to be done here. Done twice, it would trust the clocks."""
    return key in catalog.projects(tx).keys() - staying(tx) and noted(tx).get(key, Forgotten(0)).at < at
