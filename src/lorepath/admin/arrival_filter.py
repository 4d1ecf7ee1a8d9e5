"""The filter that keeps forgotten text out of what `import` and `sync` bring from another store."""

from collections.abc import Sequence

from lorepath.admin.export_format import stub_for
from lorepath.admin.spared_copies import spared_among
from lorepath.core.model.nodes import Node
from lorepath.store import tombstones
from lorepath.store.database import Transaction


class ArrivalFilter:
    """A filter over another log's nodes, in order. What rests on a node that it kept out is kept out too."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self.has_tombstones = bool(tombstones.salts(tx))
        self.forgotten: set[str] = set()
        """The ids whose latest revision was kept out."""
        self.named: set[str] = set()
        """The ids that the revisions which were kept out had named."""

    def each(self, nodes: Sequence[tuple[str, Node]]) -> list[Node | None]:
        """Return each node, given with its scope, or None if it was forgotten, or a stub if its thread remains."""
        if not self.has_tombstones:
            return [node for _, node in nodes]
        # An edited passage that still has a forgotten sentence is left out whole, with what was derived from it.
        verdicts = {
            scope: iter(self._left_of(scope, [node for own, node in nodes if own == scope]))
            for scope in {scope for scope, _ in nodes}
        }
        buried = tombstones.marked_keys(self._tx, (key for _, node in nodes for key in (node.id, node.thread) if key))
        kept: list[Node | None] = []
        for scope, node in nodes:
            has_only_names = node.id in buried and not node.text
            if next(verdicts[scope]) != node or has_only_names or self.forgotten & {*tombstones.grounds_of(node)}:
                self.forgotten.add(node.id)
                self.named |= tombstones.ends_of([node])
                kept.append(None if node.thread in buried or node.thread in self.forgotten else stub_for(node))
            else:
                self.forgotten.discard(node.id)  # New text has come to stand in its place.
                kept.append(node)
        return kept

    def _left_of(self, scope: str, nodes: Sequence[Node]) -> list[Node | None]:
        pairs = list(zip(nodes, tombstones.ForgottenTextFilter(self._tx, scope).each(nodes), strict=True))
        spared = spared_among(self._tx, scope, [node for node, left in pairs if left is None], nodes)
        return [node if node.id in spared else left for node, left in pairs]
