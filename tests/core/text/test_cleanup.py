import base64
import hashlib
import json
import random
import textwrap

import pytest

from lorepath.core.text.cleanup import with_blobs_replaced

DATA = random.Random(0).randbytes(30_000)
ENCODED = base64.b64encode(DATA).decode()
PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n" + DATA).decode()


@pytest.mark.parametrize(
    ("blob", "note"),
    [
        (f"data:image/webp;base64,{ENCODED}", "[image/webp, 30 KB]"),
        (f"data:image/svg+xml;charset=utf-8;base64,{ENCODED * 50}", "[image/svg+xml, 1.5 MB]"),
        (PNG, "[image/png, 30 KB]"),
        (base64.urlsafe_b64encode(DATA).decode(), "[base64 data, 30 KB]"),
        (base64.encodebytes(DATA + b"!").decode().strip(), "[base64 data, 30 KB]"),
        ("\r\n  ".join(textwrap.wrap(ENCODED, 64)), "[base64 data, 30 KB]"),
        (json.dumps("\n".join(textwrap.wrap(ENCODED, 64)))[1:-1], "[base64 data, 30 KB]"),
        (DATA.hex(), "[hexadecimal data, 30 KB]"),
    ],
    ids=["address", "large", "bare", "url-safe", "mime", "indented", "escaped", "hex"],
)
def test_a_blob_becomes_a_note_of_its_kind_and_size(blob, note):
    assert with_blobs_replaced(f'Why is "{blob}" blurred?\nFix it.') == f'Why is "{note}" blurred?\nFix it.'


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(hashlib.sha256(bytes([each])).hexdigest() for each in range(40)),
        "\n".join(f"src/main/java/com/Shop2/{'billing/' * (5 + each % 4)}Invoice" for each in range(40)),
        "=" * 2000,
        "The signature is " + ENCODED[:344] + ". " + "More words. " * 100,
        "価格を税込みで表示する" * 200,
    ],
    ids=["hashes", "paths", "rule", "signature", "unspaced"],
)
def test_text_that_only_looks_dense_stays(text):
    assert with_blobs_replaced(text) == text


def test_in_a_dump_short_blobs_and_minified_files_go_too():
    pieces = textwrap.wrap(ENCODED * 3, 400)
    assert with_blobs_replaced(json.dumps(pieces)) == json.dumps(["[base64 data, 300 bytes]"] * 300)
    minified = json.dumps([{"id": each} for each in range(10_000, 20_000)], separators=(",", ":"))
    assert with_blobs_replaced(f"Sort {minified} by id.") == "Sort [minified data, 130 KB] by id."
