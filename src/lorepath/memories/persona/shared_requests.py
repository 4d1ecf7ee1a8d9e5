"""This module hides the words of a request made in several projects until approval, since every project sees it."""

from msgspec.structs import replace

from lorepath.core.model.data import PersonaData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node, Stored
from lorepath.core.model.scopes import project_of


class _SharedData(PersonaData, frozen=True):
    """The data of a request whose words are kept only in `said`, which is neither indexed nor part of any item."""

    wording: tuple[int, ...] = ()  # Where its text starts and ends in the first of `said`.


def is_shared(stored: Stored) -> bool:
    return stored.node.kind == Kind.REQUEST and project_of(stored.scope) is None


def without_place(node: Node) -> Node:
    """Return the node without its transcript's path, which names the project. Its links still lead there."""
    return replace(node, path=None, start_line=None, end_line=None, ref=None)


def without_words(request: Node) -> Node:
    start = PersonaData.of(request).said[0].index(request.text)
    data = request.data | {"wording": [start, start + len(request.text)]}
    return replace(without_place(request), text="", quote=None, data=data)


def with_words(node: Node) -> Node:
    """Return the node as the person sees it in review."""
    data = _SharedData.of(node)
    if not data.wording:
        return node
    text = data.said[0][slice(*data.wording)]
    return replace(node, text=text, quote=text)


def for_every_project(preference: Node) -> Node:
    """Return the preference with only the words that the person approved."""
    return replace(without_place(preference), quote=preference.quote if preference.quote == preference.text else None)
