"""Frozen values and the vocabulary. Nothing here does I/O."""
