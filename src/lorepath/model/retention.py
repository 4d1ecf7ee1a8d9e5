"""What retention can reach. It takes raw items, and leaves what was made to last."""

_LASTING = frozenset(
    {"thread", "episode", "summary", "evidence", "directive", "standing_preference", "erased", "link"}
    | {"entity", "concept", "artifact", "module", "capability", "person", "role", "contract", "api"}
)


def is_lasting(kind: str, origin: str) -> bool:
    """What a document says lasts for as long as the document says it."""
    return origin == "document" or kind in _LASTING
