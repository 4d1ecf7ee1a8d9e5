"""What is done to any text before it is stored."""

from functools import lru_cache

from lorepath.text.arguments import storable
from lorepath.text.blobs import noted_blobs
from lorepath.text.redaction import redact


def cleaned(text: str) -> str:
    """Valid Unicode, without secrets or blobs. Secrets go first, since a private key would pass for a blob."""
    return noted_blobs(redact(storable(text)))


cleaned_name = lru_cache(maxsize=4096)(cleaned)
"""For a speaker, a path or a label, which come up again and again."""


def cleaned_ref(ref: str | None) -> str | None:
    """Most are hashes or UUIDs."""
    return ref if ref is None or not ref.strip("0123456789abcdef-") else cleaned(ref)
