"""The application of the present redaction rules to text that was stored under older ones."""

import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from msgspec.structs import replace

from lorepath.admin.removal import ask_for_scrub
from lorepath.core.model.events import Payload, Placed, ProjectChanged
from lorepath.core.model.kinds import DIGEST, kinds_with
from lorepath.core.model.nodes import Node
from lorepath.core.secrets import redaction
from lorepath.core.secrets.assigned_secrets import looks_generated
from lorepath.store import audit, log, thread_counts
from lorepath.store.database import Transaction
from lorepath.store.schema import get_meta, meta_under, set_meta
from lorepath.store.writer import redacted

# Fewer characters than this could be any word's, and tell little of a secret.
_SHORTEST_FRAGMENT = 8
_RUN = re.compile(rf"[A-Za-z0-9]{{{_SHORTEST_FRAGMENT},}}")
_ID_OR_REVISION = re.compile(r"[0-9a-f]{14}|[0-9a-f]{16}")
_MADE_FROM_OTHERS = kinds_with(DIGEST)


class Redactor:
    """A redactor of one log's payloads, in order. What refers to a revision follows it to its new hash."""

    def __init__(self) -> None:
        self.changed: set[str] = set()
        """The ids of the nodes, and the keys of the projects, that held a secret."""
        self._revisions: dict[str, str] = {}
        self._secrets: dict[str, set[str]] = {}
        """The random runs of known secrets, in lower case, by their first and by their last characters."""

    def learn(self, payload: Payload) -> None:
        """Note a payload's secrets, since a title or an excerpt may hold part of one, where no rule knows it."""
        if not isinstance(payload, Node) or redacted(payload) == payload:
            return
        for text in _strings((payload.text, payload.title, payload.quote, payload.data)):
            for run in _RUN.findall(" ".join(redaction.secrets_in(text))):
                if looks_generated(run) and not _ID_OR_REVISION.fullmatch(run):
                    for end in (run[:_SHORTEST_FRAGMENT], run[-_SHORTEST_FRAGMENT:]):
                        self._secrets.setdefault(end.lower(), set()).add(run.lower())

    def __call__(self, payload: Payload) -> Payload:
        match payload:
            case Node():
                return self.node(payload)
            case Placed() if payload.revision in self._revisions:
                return replace(payload, revision=self._revisions[payload.revision])
            case ProjectChanged():
                name, aliases, dropped = redaction.redact_values((payload.name, payload.aliases, payload.dropped))
                project = replace(payload, name=name, aliases=tuple(aliases), dropped=tuple(dropped))
                if project != payload:
                    self.changed.add(payload.key)
                return project
        return payload

    def node(self, old: Node) -> Node:
        new = redacted(old)
        if self._secrets and (new != old or _is_derived(old)):
            fields = {name: getattr(new, name) for name in ("text", "title", "quote", "keywords", "data")}
            new = replace(new, **_mapped(fields, lambda text: _RUN.sub(self._unless_secret, text)))
        if new != old:
            self.changed.add(old.id)
        if self._revisions and new.data:  # Otherwise a saved package would take its sources for edited.
            new = replace(new, data=_mapped(new.data, lambda text: self._revisions.get(text, text)))
        if new != old:
            self._revisions[old.revision] = new.revision
        return new

    def _unless_secret(self, match: re.Match[str]) -> str:
        run = match[0].lower()
        known = self._secrets.get(run[:_SHORTEST_FRAGMENT], set()) | self._secrets.get(run[-_SHORTEST_FRAGMENT:], set())
        is_part = any(each.startswith(run) or each.endswith(run) for each in known)
        return "[REDACTED:secret]" if is_part else match[0]


def unredacted(tx: Transaction) -> int:
    """Return how many items the present rules would redact. A store that has been through them is not read."""
    if _version(tx) >= redaction.VERSION:
        return 0
    redactor = Redactor()
    for payload in _payloads(tx):
        redactor(payload)
    return len(redactor.changed)


def redact_store(tx: Transaction) -> list[str]:
    """Rewrite the log, whatever its version, and say what was done. Replay it afterwards."""
    redactor = Redactor()
    for payload in _payloads(tx):
        redactor.learn(payload)
    first = audit.rewrite(tx, redactor)
    set_meta(tx, "redactor", max(_version(tx), redaction.VERSION))
    done = [f"Redacted {len(redactor.changed):,} stored items."]
    if first is None:
        return done
    thread_counts.drop_all(tx)  # They quote commands and errors.
    ask_for_scrub(tx)
    copies = [name for name, seq in meta_under(tx, "backup:").items() if int(seq) >= first and os.path.exists(name)]
    return done + [f"The copy {name} was not redacted. Delete it, or make it again." for name in copies]


def _version(tx: Transaction) -> int:
    return int(get_meta(tx, "redactor", "1"))


def _payloads(tx: Transaction) -> Iterator[Payload]:
    return (event.payload for page, _ in log.pages(tx) for event in page)


def _is_derived(node: Node) -> bool:
    return node.kind in _MADE_FROM_OTHERS or any(link.relation == "derived_from" for link in node.links)


def _strings(value: Any) -> list[str]:
    found: list[str] = []
    _mapped(value, found.append)
    return found


def _mapped(value: Any, change: Callable[[str], object]) -> Any:
    """Return a JSON value with each of its strings changed."""
    if isinstance(value, dict):
        return {key: _mapped(child, change) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_mapped(child, change) for child in value)
    return change(value) if isinstance(value, str) else value
