"""Lorepath: a local-first memory for coding agents."""
