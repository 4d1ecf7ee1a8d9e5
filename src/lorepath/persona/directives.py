"""Rule files as T0 directives, verbatim and with their headings."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from lorepath.model.nodes import Node
from lorepath.model.provenance import Provenance
from lorepath.model.records import Rule, RuleFile
from lorepath.text.topics import facets_of

_KEY_WORDS = 5
# Above this likeness, an edited rule is the same rule. A fixed typo scores about 0.97.
_SAME_RULE = 0.8
_COMPARED_AT_MOST = 40


def directive_nodes(origin: Provenance, file: RuleFile, before: Sequence[Node]) -> list[Node]:
    """`before` is what the file said when it was last read."""
    reach = {key: value for key, value in (("folder", file.folder), ("globs", list(file.globs))) if value}
    return [
        origin.node(
            node_id,
            "directive",
            text=rule.text,
            title=_heading(rule),
            tier="T0",
            facet="directives",
            start_line=rule.start_line,
            end_line=rule.end_line,
            data={**reach, **({"lead": rule.lead} if rule.lead else {}), **_topics(rule)},
        )
        for rule, node_id in zip(file.rules, _ids(origin, file.rules, before), strict=True)
    ]


def _heading(rule: Rule) -> str | None:
    return " › ".join(rule.headings) or None


def _topics(rule: Rule) -> dict[str, list[str]]:
    topics = facets_of(" ".join((*rule.headings[-1:], rule.lead or "", rule.text)))
    return {"topics": topics} if topics else {}


def _ids(origin: Provenance, rules: Sequence[Rule], before: Sequence[Node]) -> list[str]:
    """A rule has no heading of its own, so its first words name it. An edited rule keeps the id it had."""
    unchanged: dict[tuple[str | None, str], list[str]] = {}
    for node in before:
        unchanged.setdefault((node.title, node.text), []).append(node.id)
    ids = [kept.pop(0) if (kept := unchanged.get((_heading(rule), rule.text))) else "" for rule in rules]
    taken = set(ids)
    spare = [node for node in before if node.id not in taken][:_COMPARED_AT_MOST]
    repeats: Counter[tuple[str, ...]] = Counter()
    for position, rule in enumerate(rules):
        if not ids[position] and (earlier := _most_alike(rule, [each for each in spare if each.id not in taken])):
            ids[position] = earlier.id
            taken.add(earlier.id)
    for position, rule in enumerate(rules):
        key = (*rule.headings[-1:], *rule.text.lower().split()[:_KEY_WORDS])
        while not ids[position]:
            repeats[key] += 1
            if (fresh := origin.id_of("rule", *key, repeats[key])) not in taken:
                ids[position] = fresh
                taken.add(fresh)
    return ids


def _most_alike(rule: Rule, nodes: Sequence[Node]) -> Node | None:
    best, best_ratio = None, _SAME_RULE
    for node in nodes:
        matcher = SequenceMatcher(None, node.text[:400], rule.text[:400], autojunk=False)
        if matcher.quick_ratio() > best_ratio and (ratio := matcher.ratio()) > best_ratio:
            best, best_ratio = node, ratio
    return best
