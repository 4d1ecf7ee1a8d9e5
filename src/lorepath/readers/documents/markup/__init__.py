"""Markdown syntax, shared by the readers of documents, rule files and decision records."""
