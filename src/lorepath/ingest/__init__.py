"""The pipeline from files to the store: find, read, redact, and write in short transactions."""
