"""The readers of documents are pure functions from decoded text to records."""

VERSIONS = {"rules": "5", "markdown": "2.4", "manifest": "2", "codeowners": "2", "notes": "1"}
"""Raise one when the same file would give other records. That of Markdown is the sections' and then the decisions'.

They stand here so that an ingest with nothing new need not load the readers.
"""
