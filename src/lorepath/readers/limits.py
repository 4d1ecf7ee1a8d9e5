"""How much a reader accepts. Each limit is far above real use; docs/sources.md states them."""

MEGABYTE = 1024 * 1024

MAX_DOCUMENT_BYTES = 16 * MEGABYTE
# A transcript in Markdown is read whole.
MAX_LOG_BYTES = 512 * MEGABYTE
MAX_TRANSCRIPT_BYTES = 16 * 1024 * MEGABYTE
# A pasted screenshot is one base64 line of a transcript, and can reach 20 MB or so.
MAX_LINE_BYTES = 64 * MEGABYTE
MAX_EXPANDED_BYTES = 8 * 1024 * MEGABYTE
MAX_NESTING = 200
