import io
import json
import zipfile

import pytest
from hypothesis import given

from lorepath.core.errors import ReadError
from lorepath.readers import archives, json_stream, limits
from lorepath.readers.probe import probe
from lorepath.readers.transcripts.exports import READER
from tests.readers.checked_reads import assert_instalments_agree, mutated, read, read_damaged, write


def node(parent, role, text, **fields):
    content = {"content_type": "text", "parts": [text]}
    return {"parent": parent, "message": {"author": {"role": role}, "content": content, **fields}}


def chat(name="c1", current=None, **mapping):
    return {"id": name, "create_time": 1.8e9, "mapping": mapping, "current_node": current}


def settings(parent):
    content = {"content_type": "user_editable_context", "user_instructions": "They said:\n```Be brief```"}
    return node(parent, "user", "", content=content)


def block_message(name, sender, *content, **fields):
    return {"uuid": name, "sender": sender, "content": list(content), **fields}


CHATGPT = chat(
    current="a1",
    a1=node("t", "assistant", 'Try \ue200entity\ue202["city","Köln"]\ue201.\ue200cite\ue202turn0\ue201'),
    root={"parent": None, "message": None},
    s=settings("root"),
    u=node("s", "user", "A café?"),
    c=node("u", "assistant", "search(cafe)", recipient="web"),
    t=node("c", "tool", "Bulk"),
    a2=node("u", "assistant", "No", metadata={"finish_details": {"type": "interrupted"}}),
)
CLAUDE = {
    "uuid": "k1",
    "chat_messages": [
        block_message("h", "human", text=" Sum it"),
        block_message("a", "assistant", {"type": "text", "text": "Four"}),
        block_message(
            "b",
            "assistant",
            {"type": "thinking", "thinking": "Hmm"},
            {"type": "tool_use", "name": "repl", "input": {}},
            {"type": "tool_result", "name": "repl", "is_error": True, "content": [{"text": "Bad sum"}]},
            {"type": "text", "text": "Five"},
            parent_message_uuid="h",
        ),
    ],
}


@pytest.fixture
def export(tmp_path):
    return lambda value: read(READER, write(tmp_path / "conversations.json", value))


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, value in files.items():
            archive.writestr(name, json.dumps(value))
    return path


def test_chatgpts_current_node_is_live_and_a_regenerated_answer_is_a_branch(export):
    reading = export(CHATGPT)
    assert reading.live == ["A café?", "web: search(cafe)", "Try Köln."]
    assert (reading.branch_points, reading.thread.general) == (1, True)
    assert ("interruption", "human", "") in reading.said


def test_custom_instructions_are_one_event_outside_the_tree(export):
    reading = export([CHATGPT, CHATGPT | {"id": "c2"}])
    (instruction,) = (event for event in reading.events.values() if event.kind == "instruction")
    assert (instruction.text, instruction.origin, instruction.parent) == ("Be brief", "human", None)
    assert instruction.key not in {event.parent for event in reading.events.values()}


def test_a_claude_retry_is_a_branch_and_a_blank_conversation_is_no_thread(export):
    reading = export([{"uuid": "k0", "chat_messages": [block_message("x", "human", text="")]}, CLAUDE])
    assert reading.live == ["Sum it", "repl", "repl failed: Bad sum", "Five"]
    assert reading.branch_points == 1


def test_missing_parents_cycles_and_long_chains_make_no_branch(export):
    chain = {f"n{n}": node(f"n{n - 1}", "user", "Go") for n in reversed(range(3000))}
    loops = {"x": node("y", "user", "X"), "y": node("x", "user", "Y"), "z": node("z", "user", "Z")}
    reading = export(chat(**chain, **loops))
    assert (len(reading.live), reading.branch_points) == (3003, 0)


def test_a_live_branch_with_nothing_to_read_does_not_hide_the_conversation(export):
    assert export(chat(current="b", a=node(None, "user", "Go"), b=node(None, "user", ""))).live == ["Go"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_every_encoding_reads_the_same(tmp_path, encoding):
    text = json.dumps([chat(u=node(None, "user", "A “café”?"))], ensure_ascii=False)
    (tmp_path / "a.json").write_bytes(text.encode(encoding))
    assert read(READER, tmp_path / "a.json").live == ["A “café”?"]


def test_half_an_emoji_costs_one_character_wherever_chunks_end():
    class Trickle(io.BytesIO):
        def read(self, size=-1):
            return super().read(5)

    text = json.dumps([{"text": "\ude00 😀\\ud83d\ud83dx"}])
    assert list(json_stream.elements(Trickle(text.encode()))) == [{"text": "\ufffd 😀\\ud83d\ufffdx"}]


def test_a_cut_download_keeps_its_whole_conversations(export, tmp_path):
    reading = export(json.dumps([CHATGPT, CLAUDE])[:-20])
    assert list(reading.threads) == ["chatgpt:c1"]
    assert reading.skips == ["nothing after conversation 1 was read: its JSON ends too early"]
    assert_instalments_agree(READER, write(tmp_path / "b.json", json.dumps([CHATGPT, CLAUDE])))


def test_endless_nesting_is_refused(export):
    with pytest.raises(ReadError, match="nested deeper"):
        export('[{"uuid": "k", "chat_messages": ' + "[" * 100_000)


def test_the_downloaded_zip_is_read_without_its_uploads(tmp_path, monkeypatch):
    files = {"x/conversations-000.json": [CHATGPT], "x/conversations-001.json": [CLAUDE], "x/user.json": {}}
    path = zipped(tmp_path / "a.zip", files | {"x/file-1.json": [CHATGPT | {"id": "upload"}]})
    assert list(read(READER, path).threads) == ["chatgpt:c1", "claude-ai:k1"]
    assert not archives.is_archive(probe(path))
    monkeypatch.setattr(limits, "MAX_EXPANDED_BYTES", 100)
    with pytest.raises(ReadError, match="expands past"):
        read(READER, path)


def test_a_zip_of_mixed_sources_is_left_to_the_pipeline(tmp_path):
    mixed = probe(zipped(tmp_path / "a.zip", {"conversations.json": [CHATGPT], "notes.md": ""}))
    assert (READER.recognises(mixed), archives.is_archive(mixed)) == (False, True)


@given(conversations=mutated([CHATGPT, CLAUDE]))
def test_damage_never_breaks_the_tree(tmp_path, conversations):
    assert len(read_damaged(READER, write(tmp_path / "a.json", conversations)).threads) <= 2


def test_an_attachment_is_found_and_is_not_taken_for_the_person_s_words(memory, tmp_path):
    pasted = {"file_name": "paste.txt", "extracted_content": "No, never open the solenoid. Always drain it instead."}
    messages = [
        block_message("a", "assistant", text="Send the notes."),
        block_message("h", "human", text="", attachments=[pasted, {"file_name": "empty.pdf"}]),
    ]
    path = write(tmp_path / "conversations.json", [{"uuid": "k1", "chat_messages": messages}])
    memory.ingest(path, strict=True)
    (hit,) = (each for each in memory.search("solenoid", all_projects=True) if "solenoid" in each.text)
    assert (hit.kind, hit.origin, hit.source.ref) == ("attachment", "document", "h")
    assert hit.text.startswith("Attached paste.txt:")
    assert memory.search("empty.pdf", all_projects=True)[0].text == "Attached empty.pdf, whose text the export lacks."
