"""Text processing: index terms, sentences, excerpts, token counts and what a wording shows."""
