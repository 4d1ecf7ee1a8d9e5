"""`Memory` and its groups. This is the public surface, and the only layer that wires the features together."""
