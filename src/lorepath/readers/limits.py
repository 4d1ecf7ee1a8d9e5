"""How much a reader accepts. Each limit is far above real use; docs/sources.md states them."""

from lorepath.core.errors import ReadError

MEGABYTE = 1024 * 1024

MAX_DOCUMENT_BYTES = 16 * MEGABYTE
# A transcript in Markdown is read whole.
MAX_LOG_BYTES = 512 * MEGABYTE
MAX_TRANSCRIPT_BYTES = 16 * 10**9
# A pasted screenshot is one base64 line of a transcript, and can reach 20 MB or so.
MAX_LINE_BYTES = 64 * MEGABYTE
# A line of an export can hold a whole document, with every character escaped.
MAX_EXPORT_LINE_BYTES = 128 * MEGABYTE
MAX_GRAPH_BYTES = 1024 * MEGABYTE
MAX_EXPANDED_BYTES = 8 * 1024 * MEGABYTE
MAX_NESTING = 200


def refuse_huge_transcript(size: int) -> None:
    """Raise `ReadError` if a transcript of this many bytes is past the limit."""
    if size > MAX_TRANSCRIPT_BYTES:
        raise ReadError(f"it is larger than the limit of {MAX_TRANSCRIPT_BYTES // 10**9} GB")
