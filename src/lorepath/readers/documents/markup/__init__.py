"""This package parses Markdown for the readers of documents, rule files and decision records."""
