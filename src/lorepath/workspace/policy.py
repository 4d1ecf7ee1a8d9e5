"""This module decides who may see a text: the user's rules, its repository's and any outside service must allow it.

A decision depends only on a text's project, memory, path and labels. That lets search ask once for all the
documents that share them, before it ranks anything. A note is also withheld with any file or text that it speaks of.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Stored
from lorepath.core.model.notes import NoteData
from lorepath.core.model.scopes import project_of
from lorepath.core.text.globs import matches
from lorepath.store.database import Transaction
from lorepath.store.rows import load, rows_where
from lorepath.store.store import Store
from lorepath.workspace.blueprint.fields import Policy, Rule
from lorepath.workspace.blueprint.layers import Layers


class Request(NamedTuple):
    """An owner's request to take an action through a channel."""

    owner: str
    channel: str
    action: str


class Resource(NamedTuple):
    """The facts about a text that a decision may depend on. Many texts share them."""

    project: str | None
    memory: str
    path: str | None
    labels: tuple[str, ...]


def requests_for(owner: str, channel: str, action: str) -> list[Request]:
    """Return the requests to check. What is sent to a model comes back in its answer, so the caller must pass too."""
    if action == "send":
        return [Request(owner, "model", "send"), Request(owner, channel, "read")]
    return [Request(owner, channel, action)]


def is_needed(layers: Layers) -> bool:
    return bool(layers.own.policy.endpoint) or any(
        each.restricts or each.labels or each.external_pdp == "required" for each in layers.policies
    )


class Gate:
    """The policy check of one read. It remembers each decision for as long as the read lasts."""

    def __init__(
        self,
        requests: Sequence[Request],
        layers_of: Callable[[str | None], Layers],
        name_of: Callable[[str | None], str | None],
        observe: Callable[..., None],
        store: Store,
    ) -> None:
        """Start with no decision made. `layers_of` and `name_of` take a project's key, or None for the user's scope."""
        self._requests, self._layers_of, self._name_of, self._observe = requests, layers_of, name_of, observe
        self._store = store
        self._refusals: dict[Resource, str | None] = {}
        self._failure: str | None = None
        """The service's failure, if any. It is then not asked again, so that a read waits for one time-out at most."""

    def __call__(self, nodes: Sequence[Stored]) -> list[bool]:
        return [refusal is None for refusal in self.refusals(nodes)]

    def labels_of(self, stored: Stored) -> tuple[str, ...]:
        return self._labels(_resource(stored))

    def refusals(self, nodes: Sequence[Stored]) -> list[str | None]:
        """Return the reason that each node is withheld, or None where it is not."""
        refusals = self._refusals_of([_resource(each) for each in nodes])
        notes = {at: each for at, each in enumerate(nodes) if each.node.kind == Kind.NOTE and not refusals[at]}
        if revealed := self._store.ask(_revealed_by, notes) if notes else []:
            for (at, _), refusal in zip(revealed, self._refusals_of([each for _, each in revealed]), strict=True):
                refusals[at] = refusals[at] or refusal
        return refusals

    def _refusals_of(self, resources: list[Resource]) -> list[str | None]:
        fresh = {each: self._local_refusal(each) for each in dict.fromkeys(resources) if each not in self._refusals}
        fresh |= self._outside_refusals([each for each, refusal in fresh.items() if refusal is None])
        self._refusals |= fresh
        if denied := [each for each, refusal in fresh.items() if refusal]:
            memories = {each.memory for each in denied}
            self._observe("policy", memories, action=self._requests[0].action, denied=len(denied))
        return [self._refusals[each] for each in resources]

    def _labels(self, resource: Resource) -> tuple[str, ...]:
        return _labels(resource, self._layers_of(resource.project).policies)

    def _local_refusal(self, resource: Resource) -> str | None:
        layers = self._layers_of(resource.project)
        own, theirs = layers.own.policy, layers.repository_policy
        labels = _labels(resource, layers.policies)
        # A label that a repository's blueprint gives can get text denied, but cannot earn it the user's `allow`.
        earned = _labels(resource, [own])
        for request in self._requests:
            if refusal := _judge(own, "your", request, labels, earned):
                return refusal
            if theirs and (refusal := _judge(theirs, "the repository's", request, labels, labels)):
                return refusal
        if not own.endpoint and any(each.external_pdp == "required" for each in layers.policies):
            return "a policy service is required, and your blueprint sets no pdp_endpoint"
        return None

    def _outside_refusals(self, resources: list[Resource]) -> dict[Resource, str]:
        own = self._layers_of(None).own
        if not (own.policy.endpoint and resources):
            return {}
        from lorepath.workspace.authzen import ServiceError

        if self._failure is None:
            try:
                denied = self._denied_by_service(own.policy.endpoint, own.policy.pdp_timeout / 1000, resources)
                return dict.fromkeys(denied, "the policy service denies it")
            except ServiceError as error:
                self._failure = f"the policy service {error}"
                memories = {each.memory for each in resources}
                self._observe("policy", memories, warning=f"The policy service {error}.", failed=True)
        strict = [each for each in resources if own.profile(each.memory).fallback.on_policy_error == "deny"]
        return dict.fromkeys(strict, self._failure)

    def _denied_by_service(self, endpoint: str, timeout: float, resources: list[Resource]) -> list[Resource]:
        """Ask the policy service, and return the resources that it denies."""
        from lorepath.workspace.authzen import evaluate

        described = [
            each._replace(project=self._name_of(each.project), labels=self._labels(each))._asdict()
            for each in resources
        ]
        answers = [evaluate(endpoint, *request, described, timeout) for request in self._requests]
        return [each for each, *decisions in zip(resources, *answers, strict=True) if not all(decisions)]


def _judge(policy: Policy, whose: str, request: Request, labels: Sequence[str], earned: Sequence[str]) -> str | None:
    """Return why a policy refuses a request, or None. A denial looks at `labels`, and a permission at `earned`."""
    applying = {number: rule for number, rule in enumerate(policy.rules, 1) if _applies(rule, request)}
    for number, rule in applying.items():
        if rule.effect == "deny" and (label := _matched(rule, labels)):
            return f"rule {number} of {whose} blueprint denies the label '{label}'"
    allowed = any(rule.effect == "allow" and _matched(rule, earned) for rule in applying.values())
    if allowed or policy.default_action == "read":
        return None
    return f"{whose} blueprint denies by default, and no rule allows it"


def _applies(rule: Rule, request: Request) -> bool:
    owner, channel = request.owner.casefold(), request.channel
    names = {"*", owner, channel, f"{owner}/{channel}", f"{owner}/*", f"*/{channel}"}
    is_subject = any(each.casefold() in names for each in rule.subject)
    return is_subject and ("read" in rule.action or request.action in rule.action)


def _labels(resource: Resource, policies: Iterable[Policy]) -> tuple[str, ...]:
    rules = (rule for policy in policies for rule in policy.labels)
    by_path = (rule.label for rule in rules if resource.path and matches(rule.paths, resource.path))
    return tuple(dict.fromkeys((*resource.labels, *by_path)))


def _resource(stored: Stored) -> Resource:
    return Resource(project_of(stored.scope), stored.node.memory, stored.node.path, stored.node.labels)


def _revealed_by(tx: Transaction, notes: Mapping[int, Stored]) -> list[tuple[int, Resource]]:
    """Return the files that each note names and the texts that it rests on, each with that note's key."""
    links = ((at, link) for at, each in notes.items() for link in each.node.links)
    cited = [(at, link.target) for at, link in links if link.relation == "derived_from"]
    rows = rows_where(tx, "id", {ground for _, ground in cited}, current=True)
    grounds = {each.id: each for each in load(tx, [row for row in rows if row.kind != Kind.ERASED])}
    found = [(at, _resource(grounds[ground])) for at, ground in cited if ground in grounds]
    for at, note in notes.items():
        data = NoteData.of(note)
        paths = (*data.names, *data.cues.files, *data.conditions.changed, *data.conditions.unless_changed)
        found += [(at, _resource(note)._replace(path=path)) for path in dict.fromkeys(paths)]
    return found


def _matched(rule: Rule, labels: Iterable[str]) -> str | None:
    carried = {"*", *(label.casefold() for label in labels)}
    return next((label for label in rule.label if label.casefold() in carried), None)
