from pathlib import Path

import pytest

from lorepath.core.errors import ReadError
from lorepath.readers.decoding import decode, read_text

TEXT = "A “café” costs 3 €\nand more\n"


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(codec, line_end):
    assert decode(TEXT.replace("\n", line_end).encode(codec)) == TEXT


@pytest.mark.parametrize("data", [bytes(range(256)), b"\0" * 64, TEXT.encode("cp1252"), "設計".encode("shift_jis")])
def test_what_is_not_unicode_text_is_refused(data):
    with pytest.raises(ReadError, match="save it as UTF-8"):
        decode(data)


@pytest.mark.parametrize(("name", "cause"), [("missing", "no such file"), (".", "regular"), ("big", "larger")])
def test_an_unreadable_file_names_the_cause(name, cause):
    Path("big").write_text("x" * 11)
    with pytest.raises(ReadError, match=cause):
        read_text(Path(name), limit=10)
