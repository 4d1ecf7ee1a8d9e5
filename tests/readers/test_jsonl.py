from pathlib import Path

import pytest
import zstandard

from lorepath.core.errors import ReadError
from lorepath.core.model.records import Checkpoint, Skip
from lorepath.readers import limits
from lorepath.readers.jsonl import read_lines
from lorepath.readers.probe import probe

TEXT = '{"a": "café"}\n{"b": 2}\n'
FORMS = [
    TEXT.encode(),
    TEXT.rstrip().encode("utf-8-sig"),
    TEXT.replace("\n", "\r\n").encode(),
    TEXT.encode("utf-16"),
    TEXT.encode("utf-16-be"),
    TEXT.encode("utf-32"),
    zstandard.compress(TEXT.encode()),
    TEXT.replace("\n", "\n" + "\0" * 99, 1).encode(),
    b"\0" * 99 + TEXT.encode(),
]


def saved(data):
    Path("file").write_bytes(data)
    return Path("file")


def lines_of(data, since=None):
    return [line.reason if isinstance(line, Skip) else line.record for line in read_lines(saved(data), since)]


@pytest.mark.parametrize("data", FORMS)
def test_every_encoding_reads_probes_and_resumes_alike(data):
    assert lines_of(data) == list(probe(saved(data)).records) == [{"a": "café"}, {"b": 2}]
    second = list(read_lines(saved(data)))[1]
    assert lines_of(data, Checkpoint(second.start, second.number)) == [{"b": 2}]


@pytest.mark.parametrize(
    ("line", "records", "problem"),
    [
        (b'{"a": 1}{"b": 2}', [{"a": 1}, {"b": 2}], None),
        (b'{"a": "\\ud83d"}', [{"a": "\ufffd"}], None),
        (b"  ", [], None),
        (b'{"a": "cu{"b": 2}', [{"b": 2}], "torn"),
        (b'{"a": "caf\xe9"}', [], "UTF-8"),
        (b"[1]", [], "not a whole JSON object"),
        (b'{"a":' * 300 + b"1" + b"}" * 300, [], "nested"),
        (b'{"a":' * 100_000, [], "nested"),
        (b'{"a" ' * 20_000, [], "not a whole JSON object"),
    ],
    ids=range(9),
)
def test_a_damaged_line_costs_only_itself(line, records, problem):
    found = lines_of(line + b'\n{"z": 0}\n')
    if problem:
        assert problem in found.pop(0)
    assert found == [*records, {"z": 0}]


def test_an_unfinished_last_line_gives_no_record():
    assert lines_of(b'{"a": {"b": 2}') == ["the last line is incomplete; it will be read once it is finished"]


def test_limits_are_enforced(monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 20)
    monkeypatch.setattr(limits, "MAX_EXPANDED_BYTES", 100)
    reason, record = lines_of(b'{"a": "' + b"x" * 50 + b'"}\n{"z": 0}\n')
    assert ("longer than the limit" in reason, record) == (True, {"z": 0})
    with pytest.raises(ReadError, match="expands past"):
        lines_of(zstandard.compress(b"{}\n" * 99))


def test_unreadable_files_name_the_cause():
    with pytest.raises(ReadError, match="damaged"):
        lines_of(b"\x28\xb5\x2f\xfd" + b"\xff" * 40)
    with pytest.raises(ReadError, match="no such file"):
        probe(Path("missing"))


@pytest.mark.parametrize("data", [b"", bytes(range(256)), b'[\n{"a": 1}\n]', b'# Notes\nSo:\n{"a": 1}\n'])
def test_only_json_lines_have_records_in_their_probe(data):
    assert probe(saved(data)).records == ()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32"])
def test_a_long_log_in_a_wide_encoding_is_read_up_to_its_half_written_character(encoding):
    text = "😀\u2028é" * 999
    data = (f'{{"a": "{text}"}}\n' * 20).encode(encoding)
    assert lines_of(data[:-1]) == [{"a": text}] * 20
