"""Values, errors and text processing that every layer uses. Nothing here does I/O."""
