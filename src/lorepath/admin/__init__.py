"""The upkeep of the store and its install: status, checks, forgetting, expiry, export, embeddings and repair."""
