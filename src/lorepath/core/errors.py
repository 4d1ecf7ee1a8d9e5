"""Every failure that Lorepath expects. A message gives the failure, its cause and the remedy."""

import re


class LorepathError(Exception):
    """The base of all Lorepath's errors."""


class InputError(LorepathError, ValueError):
    """An argument cannot be used as it was given."""


class NotFoundError(LorepathError):
    """An id, thread or project matches nothing, or more than one thing."""


class ChangedError(LorepathError):
    """What a write is about has changed since its caller saw it, so nothing was written."""


class ReadError(LorepathError):
    """A whole source cannot be read. The message is the cause; the caller names the file."""


class StoreError(LorepathError):
    """The store cannot be opened, read or written."""


class IntegrityError(LorepathError):
    """A write would break a rule of the graph, so nothing was written."""

    def __init__(self, rule: str, message: str) -> None:
        super().__init__(f"Refused by rule '{rule}': {message}")
        self.rule = rule


class BlueprintError(LorepathError):
    """A blueprint cannot be read, or asks for something impossible."""


class LimitError(LorepathError):
    """A write would pass a limit of the blueprint, so nothing was written."""


class PolicyError(LorepathError):
    """Policy or the blueprint does not allow the operation."""


class ModelError(LorepathError):
    """A language model or an embedding model cannot be used."""


def without_advice_to_widen(error: LorepathError) -> str:
    """Return the error's message without its `--all-projects` hint, for a caller that has no use for that flag."""
    return re.sub(r"(?:, or|\. If [^.,]*,) add --all-projects\.$", ".", str(error))
