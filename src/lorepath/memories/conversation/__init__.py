"""Conversation memory: threads as trees, with one live path and what still holds along it."""
