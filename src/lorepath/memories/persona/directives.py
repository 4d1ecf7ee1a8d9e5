"""This module turns rule files into T0 directives, verbatim and with their headings."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node
from lorepath.core.model.provenance import Provenance
from lorepath.core.model.records import Rule, RuleFile
from lorepath.core.text.facets import facets_of

_KEY_WORDS = 5
# Above this likeness, an edited rule is the same rule. A fixed typo scores about 0.97.
_SAME_RULE = 0.8
_COMPARED_AT_MOST = 40
_COMPARED_CHARS = 400


def directive_nodes(origin: Provenance, file: RuleFile, before: Sequence[Node]) -> list[Node]:
    """Return a node for each rule of a file. `before` holds its nodes from when it was last read."""
    return [
        origin.node(
            node_id,
            Kind.DIRECTIVE,
            text=rule.text,
            title=_heading(rule),
            tier="T0",
            facet="directives",
            start_line=rule.start_line,
            end_line=rule.end_line,
            data=_details(file, rule),
        )
        for rule, node_id in zip(file.rules, _ids(origin, file.rules, before), strict=True)
    ]


def _heading(rule: Rule) -> str | None:
    return " › ".join(rule.headings) or None


def _details(file: RuleFile, rule: Rule) -> dict[str, object]:
    topics = facets_of(" ".join((*rule.headings[-1:], rule.lead or "", rule.text)))
    details = {"folder": file.folder, "globs": list(file.globs), "lead": rule.lead, "topics": topics}
    return {key: value for key, value in details.items() if value}


def _ids(origin: Provenance, rules: Sequence[Rule], before: Sequence[Node]) -> list[str]:
    """Return an id for each rule, made from its first words since it has no heading. An edited rule keeps its id."""
    ids = _inherited_ids(rules, before)
    taken = set(ids.values())
    repeats: Counter[tuple[str, ...]] = Counter()
    for position, rule in enumerate(rules):
        key = (*rule.headings[-1:], *rule.text.lower().split()[:_KEY_WORDS])
        while position not in ids:
            repeats[key] += 1
            if (fresh := origin.id_of("rule", *key, repeats[key])) not in taken:
                ids[position] = fresh
                taken.add(fresh)
    return [ids[position] for position in range(len(rules))]


def _inherited_ids(rules: Sequence[Rule], before: Sequence[Node]) -> dict[int, str]:
    """Return the earlier ids that rules keep, by position. Unchanged rules claim theirs before edited ones."""
    unclaimed = {node.id: node for node in before}
    by_wording: dict[tuple[str | None, str], list[str]] = {}
    for node in unclaimed.values():
        by_wording.setdefault((node.title, node.text), []).append(node.id)
    ids = {}
    for position, rule in enumerate(rules):
        if same := by_wording.get((_heading(rule), rule.text)):
            ids[position] = unclaimed.pop(same.pop(0)).id
    candidates = list(unclaimed.values())[:_COMPARED_AT_MOST]
    for position, rule in enumerate(rules):
        if position not in ids and (earlier := _most_alike(rule, candidates)):
            ids[position] = earlier.id
            candidates.remove(earlier)
    return ids


def _most_alike(rule: Rule, nodes: Sequence[Node]) -> Node | None:
    best, best_ratio = None, _SAME_RULE
    for node in nodes:
        matcher = SequenceMatcher(None, node.text[:_COMPARED_CHARS], rule.text[:_COMPARED_CHARS], autojunk=False)
        if matcher.quick_ratio() > best_ratio and (ratio := matcher.ratio()) > best_ratio:
            best, best_ratio = node, ratio
    return best
