"""Looking after the store: status, retention, erasure, export and repair."""
