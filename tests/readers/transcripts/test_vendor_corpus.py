import shutil

import pytest

from lorepath.readers.probe import probe
from lorepath.readers.transcripts import claude_code, codex, cursor, exports, gemini, opencode
from tests.readers.checked_reads import read

READERS = {
    "gemini-cli": gemini,
    "opencode": opencode,
    "cursor": cursor,
    "chatgpt": exports,
    "claude-ai": exports,
}


@pytest.mark.parametrize("vendor", READERS)
def test_every_real_file_is_read_by_its_own_reader_alone(corpus, tmp_path, vendor):
    folder = shutil.copytree(corpus / "transcripts" / vendor, tmp_path / vendor)
    events = []
    for path in sorted(file for file in folder.rglob("*.*") if file.is_file() and file.suffix != ".txt"):
        start = probe(path)
        claims = {each for each in (claude_code, codex, *READERS.values()) if each.READER.recognises(start)}
        assert claims == {READERS[vendor]}, path
        reading = read(READERS[vendor].READER, path)
        assert reading.skips == [], path
        events += reading.said
    prompts = [text for kind, origin, text in events if (kind, origin) == ("turn", "human")]
    assert prompts
    assert not any(text.startswith(("<session_context>", "<user_query>")) for text in prompts)
