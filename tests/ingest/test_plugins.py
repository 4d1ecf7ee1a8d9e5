import sys

import pytest

from lorepath.readers import registry
from tests.ingest.planted import SECRETS, TRACE, texts
from tests.surroundings import chat, stored_bytes, write

PLUGIN = """
from lorepath.readers import EventRecord, Reader, ThreadRecord, read_text

def read(path, since):
    yield ThreadRecord(key="diary:1")
    parent = None
    for number, text in enumerate(read_text(path).splitlines()[1:]):
        if {keeps}:
            key = f"diary:1:{{number}}"
            yield EventRecord(thread="diary:1", key=key, parent=parent, kind={kind!r}, origin="human", text=text)
            parent = key

READER = Reader(name="diary", version={version}, recognises=lambda probe: {recognises}, read=read,
                discover=lambda home: {discovers})
"""
USUAL = {
    "keeps": "True",
    "kind": "turn",
    "version": 1,
    "recognises": "probe.text.startswith('DIARY')",
    "discovers": "home.folder.glob('*.diary')",
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    site = tmp_path / "site"
    write(site / "diary-1.dist-info/METADATA", "Name: diary\nVersion: 1\n")
    write(site / "diary-1.dist-info/entry_points.txt", "[lorepath.readers]\ndiary = diary_reader:READER\n")
    monkeypatch.syspath_prepend(site)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def unload():
        sys.modules.pop("diary_reader", None)
        registry.plugins.cache_clear()

    def put(**changes):
        write(site / "diary_reader.py", PLUGIN.format(**USUAL | changes))
        unload()

    yield put
    unload()


@pytest.fixture
def diary(home):
    return write(home / "may.diary", f"DIARY\nWalrus {SECRETS['github']}\nNoise.\n")


def test_a_third_party_s_reader_takes_a_file_and_its_text_is_redacted(install, diary, memory, store):
    install()
    assert memory.ingest(diary).added == 2
    assert memory.search("walrus")[0].text == "Walrus [REDACTED:key]"
    assert TRACE.encode() not in stored_bytes(store)


def test_it_is_offered_the_files_of_a_folder_and_can_discover_history(install, diary, memory):
    install()
    assert memory.ingest(history=True, all_projects=True).projects == {"unassigned": 2}
    assert memory.ingest(diary.parent).projects == {"shop": 2}


def test_reread_corrects_what_an_older_version_stored(install, diary, memory):
    install()
    memory.ingest(diary)
    install(version=2, keeps="text != 'Noise.'")
    assert memory.ingest().removed == 0
    assert memory.ingest(reread=True).removed == 1
    assert "Noise." not in texts(memory, "noise")
    assert memory.ingest(reread=True).removed == 0


def test_reread_keeps_what_the_vendor_has_cut_from_the_file(install, diary, memory):
    install()
    memory.ingest(diary)
    install(version=2)
    write(diary, "DIARY\nWalrus.\n")
    assert memory.ingest(reread=True).removed == 0


@pytest.mark.parametrize(
    "fault", [{"keeps": "1 / 0"}, {"kind": "decision"}, {"recognises": "1 / 0"}, {"version": "undefined"}]
)
def test_a_faulty_reader_costs_only_its_own_files(fault, install, diary, memory):
    install(**fault)
    report = memory.ingest([diary, chat("chat.jsonl", "Hello.")])
    assert (report.added, {each.path for each in report.skipped}) == (1, {diary.as_posix()})


def test_a_fault_in_discovery_is_a_warning(install, memory):
    install(discovers="1 / 0")
    write("notes.md", "Walrus.")
    assert "diary reader failed" in memory.ingest(history=True).skipped[0].reason
