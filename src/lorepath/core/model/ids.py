"""Ids: 14 hex digits of a hash of what a thing is, never of where or when it was read."""

import os
import re
from hashlib import blake2b

LENGTH = 14
_PREFIX = re.compile(rf"[0-9a-f]{{1,{LENGTH}}}")


def make_id(*parts: object) -> str:
    return blake2b("\0".join(map(str, parts)).encode("utf-8", "replace"), digest_size=LENGTH // 2).hexdigest()


def fresh_id() -> str:
    """Return a random id, for something said through the API, where saying it twice makes two things."""
    return os.urandom(LENGTH // 2).hex()


def could_be_id(text: str) -> bool:
    """Return whether the text has the form of an id or of the start of one."""
    return _PREFIX.fullmatch(text) is not None
