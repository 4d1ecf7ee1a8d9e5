"""Large JSON documents, one element at a time, in any encoding that `decoding` reads.

Memory use is bounded by the largest element. Every element before a damaged place is still yielded.
"""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import IO, Any

from lorepath.core.errors import ReadError
from lorepath.readers import jsonl, limits
from lorepath.readers.decoding import NOT_UNICODE

_CHUNK_BYTES = 128 * 1024
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_LONE_SURROGATE = re.compile(r"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)


def elements(stream: IO[bytes]) -> Iterator[Any]:
    """Yield each element of a top-level array, or else each top-level value. Raises `ReadError` at damage.

    The stream is one from `jsonl.as_utf8`.
    """
    return _build_values(_tokens(stream), [])


@lru_cache(maxsize=1)  # Several readers ask about the same probe in turn.
def first_object(start: str) -> dict[str, Any]:
    """Return the first object of a document that starts with this text, as far as the text goes."""
    unfinished: list[Any] = []
    if start.lstrip().startswith(("{", "[")):
        with suppress(ReadError):
            for element in _build_values(_tokens(io.BytesIO(start.encode())), unfinished):
                if isinstance(element, dict):
                    return element
    return unfinished[0] if unfinished and isinstance(unfinished[0], dict) else {}


def parse_or_none(text: object) -> Any:
    """Parse JSON that is kept in a database column or in a string, or return None when it is not valid."""
    with suppress(ValueError):
        return jsonl.parse(text) if isinstance(text, str) else None
    return None


def _build_values(tokens: Iterator[tuple[str, Any]], stack: list[Any]) -> Iterator[Any]:
    # ijson's own builder has no depth limit, and its memory grows with the square of the depth.
    key, in_array = "", False
    for token, value in tokens:
        if token == "map_key":
            key = value
        elif token in ("end_map", "end_array"):
            if not stack:
                in_array = False
            elif len(stack) > 1:
                stack.pop()
            else:
                yield stack.pop()
        elif token == "start_array" and not stack and not in_array:
            in_array = True
        else:
            opens = token in ("start_map", "start_array")
            if opens:
                value = {} if token == "start_map" else []
            elif type(value) is Decimal:
                value = float(value)
            if stack and type(stack[-1]) is dict:
                stack[-1][key] = value
            elif stack:
                stack[-1].append(value)
            elif not opens:
                yield value
            if opens:
                stack.append(value)
                if len(stack) > limits.MAX_NESTING:
                    raise ReadError(f"it is nested deeper than the limit of {limits.MAX_NESTING} levels")


def _tokens(stream: IO[bytes]) -> Iterator[tuple[str, Any]]:
    import ijson

    tokens = ijson.sendable_list()
    parser = ijson.basic_parse_coro(tokens, multiple_values=True)
    cause, since_token = "it is not valid JSON", 0
    try:
        for chunk in _chunks(stream):
            parser.send(chunk)
            since_token = 0 if tokens else since_token + len(chunk)
            _limit_value(since_token)
            yield from tokens
            tokens.clear()
        cause = "its JSON ends too early"
        parser.close()
    except UnicodeDecodeError as error:
        raise ReadError(NOT_UNICODE) from error
    except (ijson.JSONError, ValueError, ArithmeticError):
        yield from tokens
        raise ReadError(cause) from None  # The parser's own message quotes the source.
    finally:
        with suppress(ijson.JSONError, ValueError, ArithmeticError):
            parser.close()
    yield from tokens


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield chunks of valid UTF-8. A chunk ends after a space, comma or brace, so that no escape is cut in two."""
    decoder = codecs.getincrementaldecoder("utf-8-sig")()
    held: list[str] = []
    while raw := stream.read(_CHUNK_BYTES):
        text = decoder.decode(raw)
        if cut := max(map(text.rfind, " ,}")) + 1:
            yield _without_lone_surrogates("".join([*held, text[:cut]]))
            held = []
        held.append(text[cut:])
        _limit_value((len(held) - 1) * _CHUNK_BYTES)
    # An empty chunk would tell the parser that the input has ended.
    yield _without_lone_surrogates("".join(held).rstrip("\0\x1a") + " ")


def _without_lone_surrogates(text: str) -> bytes:
    if _SURROGATE_ESCAPE.search(text):
        text = _LONE_SURROGATE.sub(lambda match: match[1] or "\ufffd", text)
    return text.encode()


def _limit_value(size: int) -> None:
    if size > limits.MAX_LINE_BYTES:
        raise ReadError(f"a value is longer than the limit of {limits.MAX_LINE_BYTES // limits.MEGABYTE} MB")
