"""Analysis, redaction and token counts. Nothing here does I/O."""
