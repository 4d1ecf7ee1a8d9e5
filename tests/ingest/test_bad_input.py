import errno
import os
import tarfile
import zipfile
from pathlib import Path

import pytest

import lorepath
from lorepath.ingest import commits, transcripts
from lorepath.readers import limits
from tests.ingest.planted import claude_session, texts
from tests.surroundings import chat, write


def zipped(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


def loop(name):
    os.symlink(name, name)
    return name


def pipe(name):
    os.mkfifo(name)
    return name


BAD = {
    "no such file": lambda: "gone.md",
    "binary": lambda: write("picture.md", bytes(range(256)) * 4),
    "binary file of no kind": lambda: write("picture.png", b"\x89PNG" + bytes(range(256)) * 4),
    "link loop": lambda: loop("loop.md"),
    "not a regular file": lambda: pipe("pipe.jsonl"),
    "any format": lambda: write("table.jsonl", '{"price": 3}\n'),
    "damaged": lambda: write("notes.zip", b"PK\x03\x04 and no more"),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_path_is_named_with_its_cause_and_the_rest_is_read(cause, cli):
    bad = str(BAD[cause]())
    report = cli.json("ingest", bad, write("good.md", "Walrus."))
    assert [(each["path"], cause in each["reason"]) for each in report["skipped"]] == [(bad, True)]
    assert report["added"] == 1
    assert "Nothing could be read" in cli("ingest", bad, code=1).stderr
    assert bad in cli("ingest", bad, "good.md", "--strict", code=1).stderr


@pytest.mark.parametrize("cause", ["any format", "damaged", "no such file"])
def test_a_path_that_could_not_be_read_is_not_remembered(cause, memory):
    memory.ingest([BAD[cause](), write("good.md", "Walrus.")])
    assert memory.ingest().skipped == []


def test_a_mistyped_path_that_starts_a_known_one_is_missing(memory):
    memory.ingest(write("README.md", "Walrus."))
    with pytest.raises(lorepath.IngestError, match="README: no such file"):
        memory.ingest("README")


def test_a_folder_s_loops_are_told_once(memory):
    os.symlink(".", "again")
    loop("loop.md")
    memory.ingest([write("good.md", "Walrus."), "."])
    assert sorted(each.path for each in memory.ingest().skipped) == ["again", "loop.md"]


def test_what_becomes_unreadable_stays_remembered(memory, monkeypatch):
    def refusing(name, function):  # Permission bits would not stop a test that runs as root.
        def call(path):
            if Path(path).name == name:
                raise PermissionError(errno.EACCES, "Permission denied")
            return function(path)

        return call

    for name in ("docs/a.md", "b.md", "c.md"):
        write(name, f"Walrus in {name}.")
    memory.ingest()
    write("b.md", "Changed.")
    monkeypatch.setattr(os, "scandir", refusing("docs", os.scandir))
    monkeypatch.setattr(Path, "read_bytes", refusing("b.md", Path.read_bytes))
    skipped = {each.path: each.reason for each in memory.ingest().skipped}
    assert skipped == {"docs": "permission denied", "b.md": "permission denied"}
    assert len(texts(memory, "walrus")) == 3


def test_torn_lines_and_unknown_records_are_told_and_strict_tells_them_again(memory, tmp_path):
    path = claude_session(tmp_path / "s.jsonl", tmp_path / "shop", "Walrus one.", "Walrus two.")
    first, second = path.read_text().splitlines()
    write(path, f'{first}\n{second[:40]}\n{{"type": "hologram", "content": "Hello"}}\n{second}\n')
    report = memory.ingest(path)
    assert (report.added, [each.line for each in report.skipped]) == (2, [2, 3])
    assert memory.ingest(path).skipped == []
    with pytest.raises(lorepath.IngestError, match="2 skipped"):
        memory.ingest(path, strict=True)


def test_new_records_without_conversation_are_counted_in_one_line_and_pass_strict(cli, tmp_path):
    paths = [claude_session(tmp_path / f"{name}.jsonl", tmp_path / "shop", f"Walrus {name}.") for name in "ab"]
    for path in paths:
        write(path, path.read_text() + '{"type": "odometer", "miles": 3}\n' * 2 + '{"type": "cost-state"}\n')
    done = cli("ingest", *paths, "--strict")
    assert "Passed over 4 of the transcripts' records" in done.stdout
    assert "odometer" not in done.output


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_another_encoding_reads_the_same(encoding, memory):
    files = {"a.md": "# Café\n\nCrème “brûlée”.\n", "a.jsonl": '{"role": "user", "content": "Crème"}\n'}
    memory.ingest([write(name, text) for name, text in files.items()])
    report = memory.ingest([write(name, text.replace("\n", "\r\n").encode(encoding)) for name, text in files.items()])
    assert (report.files_read, report.added, report.updated, report.removed, report.skipped) == (2, 0, 0, 0, [])


def test_files_past_the_limits_are_refused(memory, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TRANSCRIPT_BYTES", 10)
    os.truncate(write("huge.md", "Text. " * 20_000), limits.MAX_DOCUMENT_BYTES + 1)
    report = memory.ingest(["huge.md", chat("chat.jsonl", "Hello."), write("good.md", "Walrus.")])
    assert ["larger than the limit" in each.reason for each in report.skipped] == [True, True]


def test_a_file_that_is_not_a_store_is_left_alone(cli, store):
    write(store, "My notes. " * 200)
    assert str(store) in cli("ingest", code=1).stderr
    assert store.read_text() == "My notes. " * 200


def test_an_archive_is_read_by_content_and_follows_its_changes(memory, tmp_path):
    said = chat(tmp_path / "chat.jsonl", "Walrus said.").read_text()
    zipped("bundle.bin", {"docs/a.md": "Walrus one.", "b.md": "Walrus two.", "chat.jsonl": said})
    memory.ingest("bundle.bin")
    paths = {hit.source.path for hit in memory.search("walrus")}
    assert paths == {"bundle.bin!/docs/a.md", "bundle.bin!/b.md", "bundle.bin!/chat.jsonl"}
    assert memory.ingest().files_read == 0
    zipped("bundle.bin", {"docs/a.md": "Walrus one."})
    assert memory.ingest().removed == 1
    os.remove("bundle.bin")
    memory.ingest()
    assert sorted(texts(memory, "walrus")) == ["Walrus one.", "Walrus said."]


def test_a_compressed_tar_file_gives_rules(memory, tmp_path):
    with tarfile.open("rules.tgz", "w:gz") as archive:
        archive.add(write(tmp_path / "AGENTS.md", "Indent by tabs."), "AGENTS.md")
    memory.ingest("rules.tgz")
    assert memory.search("tabs")[0].kind == "directive"


def test_bad_members_cost_only_themselves(memory):
    members = {"../out.md": "Out.", "a": "A file.", "a/b.md": "Under a file.", "n" * 300: "", "z.md": "Walrus."}
    report = memory.ingest(zipped("notes.zip", members))
    assert (len(report.skipped), texts(memory, "walrus")) == (3, ["Walrus."])


def stop_in(stage):
    def progress(now, done, total):
        if now == stage and done:
            raise KeyboardInterrupt

    return progress


def test_interrupted_documents_are_finished_by_a_plain_ingest(memory, tmp_path):
    for number in range(70):  # A batch has 64.
        write(tmp_path / f"wiki/{number}.md", f"Walrus {number}.")
    with pytest.raises(KeyboardInterrupt):
        memory.ingest(tmp_path / "wiki", progress=stop_in("Documents"))
    report = memory.ingest()
    assert (report.files_unchanged, report.files_read, len(memory.search("walrus", 100))) == (64, 6, 70)


def test_interrupted_commits_carry_on(memory, repo, monkeypatch):
    monkeypatch.setattr(commits, "_BATCH_COMMITS", 2)
    for number in range(5):
        repo.commit(f"Feed walrus {number}")
    with pytest.raises(KeyboardInterrupt):
        memory.ingest(progress=stop_in("Commits"))
    steps = []
    assert memory.ingest(progress=lambda stage, done, total: steps.append(done)).added == 3
    assert steps == [0, 2]


def test_an_interrupted_transcript_carries_on_from_its_checkpoint(memory, tmp_path, monkeypatch):
    monkeypatch.setattr(transcripts, "_BATCH_EVENTS", 10)
    path = chat(tmp_path / "long.jsonl", *(f"Step {number}." + " " * 4000 for number in range(600)))
    positions = []

    def stop_at_second_checkpoint(stage, done, total):
        positions.extend([done] if done else [])
        if len(positions) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        memory.ingest(path, progress=stop_at_second_checkpoint)
    resumed = []
    assert 0 < memory.ingest(progress=lambda stage, done, total: resumed.append(done)).added < 600
    assert min(filter(None, resumed)) > positions[0]
    assert memory.threads.list()[0].prompts == 300
