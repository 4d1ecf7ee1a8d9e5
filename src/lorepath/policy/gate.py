"""The decision on each text: the user's rules, its repository's rules, and any outside service must all allow.

A decision depends only on a text's project, memory, path and labels. That lets search ask once for all the
documents that share them, before it ranks anything.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from lorepath.blueprint.layers import Layers
from lorepath.blueprint.values import PathLabel, Policy, Rule
from lorepath.model.nodes import Stored
from lorepath.model.scopes import project_of


class Request(NamedTuple):
    owner: str
    channel: str
    action: str


class Resource(NamedTuple):
    project: str | None
    memory: str
    path: str | None
    labels: tuple[str, ...]


class Gate:
    def __init__(
        self,
        request: Request,
        layers_of: Callable[[str | None], Layers],
        name_of: Callable[[str | None], str | None],
        observe: Callable[..., None],
    ) -> None:
        """`layers_of` and `name_of` take a project's key, or None for the user's own scope."""
        self._request, self._layers_of, self._name_of, self._observe = request, layers_of, name_of, observe
        self._refusals: dict[Resource, str | None] = {}

    def __call__(self, nodes: Sequence[Stored]) -> list[bool]:
        return [refusal is None for refusal in self.refusals(nodes)]

    def labels_of(self, stored: Stored) -> tuple[str, ...]:
        return self._labels(_resource(stored), repository=True)

    def refusals(self, nodes: Sequence[Stored]) -> list[str | None]:
        """For each node, why it is withheld, or None."""
        resources = [_resource(each) for each in nodes]
        fresh = {each: self._local_refusal(each) for each in resources if each not in self._refusals}
        fresh |= self._outside_refusals([each for each, refusal in fresh.items() if refusal is None])
        self._refusals |= fresh
        if denied := [each for each, refusal in fresh.items() if refusal]:
            self._observe("policy", {each.memory for each in denied}, action=self._request.action, denied=len(denied))
        return [self._refusals[each] for each in resources]

    def _labels(self, resource: Resource, *, repository: bool) -> tuple[str, ...]:
        layers = self._layers_of(resource.project)
        rules = layers.own.policy.labels + (
            layers.repository_policy.labels if repository and layers.repository_policy else ()
        )
        by_path = (rule.label for rule in rules if resource.path and _matcher(rule)(resource.path))
        return tuple(dict.fromkeys((*resource.labels, *by_path)))

    def _local_refusal(self, resource: Resource) -> str | None:
        layers = self._layers_of(resource.project)
        labels = self._labels(resource, repository=True)
        # A label that a repository's blueprint gives can get text denied, but cannot earn it the user's `allow`.
        refusal = self._judge(layers.own.policy, "your", labels, self._labels(resource, repository=False))
        if refusal is None and layers.repository_policy:
            refusal = self._judge(layers.repository_policy, "the repository's", labels, labels)
        policies = (layers.own.policy, layers.repository_policy or Policy())
        if refusal is None and any(each.external_pdp == "required" for each in policies) and not _endpoint(layers):
            return "a policy service is required, and your blueprint sets no pdp_endpoint"
        return refusal

    def _judge(self, policy: Policy, whose: str, labels: Iterable[str], earned: Iterable[str]) -> str | None:
        applying = [(number, rule) for number, rule in enumerate(policy.rules, 1) if self._applies(rule)]
        for number, rule in applying:
            if rule.effect == "deny" and (label := _matched(rule, labels)):
                return f"rule {number} of {whose} blueprint denies the label '{label}'"
        if policy.default_action == "read" or any(
            rule.effect == "allow" and _matched(rule, earned) for _, rule in applying
        ):
            return None
        return f"{whose} blueprint denies by default, and no rule allows it"

    def _applies(self, rule: Rule) -> bool:
        owner, channel, action = self._request
        subjects = {"*", owner, channel, f"{owner}/{channel}"}
        return not subjects.isdisjoint(rule.subject) and not {"read", action}.isdisjoint(rule.action)

    def _outside_refusals(self, resources: list[Resource]) -> dict[Resource, str | None]:
        layers = self._layers_of(None)
        endpoint = _endpoint(layers)
        if not (endpoint and resources):
            return {}
        from lorepath.policy.authzen import ServiceError, evaluate

        described = [
            each._replace(project=self._name_of(each.project), labels=self._labels(each, repository=True))._asdict()
            for each in resources
        ]
        try:
            decisions = evaluate(endpoint, *self._request, described, layers.own.policy.pdp_timeout / 1000)
        except ServiceError as error:
            self._observe("policy", {each.memory for each in resources}, warning=f"The policy service {error}.")
            lenient = {each for each in resources if layers.own.profile(each.memory).fallback.on_policy_error != "deny"}
            return {each: f"the policy service {error}" for each in resources if each not in lenient}
        return {
            each: "the policy service denies it"
            for each, allowed in zip(resources, decisions, strict=True)
            if not allowed
        }


def is_needed(layers: Layers) -> bool:
    policies = (layers.own.policy, layers.repository_policy or Policy())
    return bool(_endpoint(layers)) or any(
        each.restricts or each.labels or each.external_pdp == "required" for each in policies
    )


def _endpoint(layers: Layers) -> str | None:
    return None if layers.own.policy.external_pdp == "none" else layers.own.policy.pdp_endpoint


def _resource(stored: Stored) -> Resource:
    return Resource(project_of(stored.scope), stored.node.memory, stored.node.path, stored.node.labels)


def _matched(rule: Rule, labels: Iterable[str]) -> str | None:
    carried = {"*", *(label.casefold() for label in labels)}
    return next((label for label in rule.label if label.casefold() in carried), None)


@lru_cache(maxsize=256)
def _matcher(rule: PathLabel) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines(rule.paths)
    return lambda path: spec.match_file(path) or spec.match_file(f"{path}/")
