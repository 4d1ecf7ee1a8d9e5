"""Readers of documents: pure functions from decoded text to records."""
