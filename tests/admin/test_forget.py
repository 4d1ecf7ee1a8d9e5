import shutil
import sqlite3
from contextlib import closing

import pytest

import lorepath
from lorepath.core.errors import NotFoundError, StoreError
from tests.admin.stocked import RULE, found, own_blueprint, stock
from tests.ingest.planted import claude_session
from tests.surroundings import chat, stored_bytes


def holds(store, word):
    return word.encode() in stored_bytes(store).lower()


def by_id(kind):
    return lambda memory, word: memory.forget(found(memory, word, kind).id)


def alternative(memory, word):
    return next(each.id for one in memory.decisions.list() for each in one.alternatives if word in each.text)


CASES = {
    "note": ("lemur", by_id("fact")),
    "section": ("quokka", by_id("section")),
    "rule in two files": ("narwhal", by_id("directive")),
    "decision record": ("axolotl", by_id("decision")),
    "alternative of a record": ("pangolin", lambda memory, _: memory.forget(alternative(memory, "pangolin"))),
    "prompt": ("ocelot", by_id("turn")),
    "reply": ("tapir", by_id("turn")),
    "corrected turn": ("ibex", by_id("turn")),
    "alternative": ("marmot", by_id("alternative")),
    "evidence": ("gecko", by_id("evidence")),
    "cited file": ("gecko", lambda memory, _: memory.forget(source="src/http.py")),
    "document": ("quokka", lambda memory, _: memory.forget(source="docs/guide.md")),
    "folder": ("axolotl", lambda memory, _: memory.forget(source="docs")),
    "transcript": ("ocelot", lambda memory, _: memory.forget(source="../talk.jsonl")),
    "thread": ("ibex", lambda memory, _: memory.forget(thread=memory.threads.list()[0].id)),
    "project": ("narwhal", lambda memory, _: memory.forget(project="shop")),
}


@pytest.mark.parametrize("case", CASES)
def test_a_forgotten_word_is_in_no_byte_and_stays_gone(case, memory, repo, store, tmp_path):
    word, forget = CASES[case]
    talk = stock(memory, repo)
    memory.remember("The lemur key is in the top drawer.")
    decision = memory.decisions.record("Poll hourly", rejected=[("A marmot hook", "slow")], evidence="src/http.py:1")
    memory.decisions.summary(decision)
    memory.threads.compact(memory.threads.list()[0].id)
    memory.recall(word, save=True)
    memory.recall(f"{word} tickets", memory="persona", save=True)
    memory.export(tmp_path / "older.jsonl")

    def rename():
        repo.git("mv", "docs", "manual")
        repo.git("mv", "CLAUDE.md", "GEMINI.md")
        repo.commit()
        memory.ingest()
        memory.ingest([talk.rename(tmp_path / "moved.jsonl")])

    with lorepath.open(store) as bystander:
        assert bystander.search(word)
        steps = {
            "forget": lambda: forget(memory, word),
            "ingest": memory.ingest,
            "reread": lambda: memory.ingest(reread=True),
            "rebuild": lambda: memory.doctor(rebuild=True),
            "import": lambda: memory.import_log(tmp_path / "older.jsonl"),
            "rename": rename,
        }
        for name, step in steps.items():
            step()
            assert not holds(store, word), name
            assert bystander.search(word) == [], name
            assert memory.doctor().problems == (), name


def test_the_rest_stays_and_can_be_compacted_again(memory, repo):
    stock(memory, repo)
    thread = memory.threads.list()[0].id
    memory.threads.compact(thread)
    package = memory.recall("ocelot tickets", save=True)
    memory.forget(found(memory, "ocelot", "turn").id)
    assert not found(memory, "tapir", "turn").abandoned
    assert "archive is complete" in memory.threads.compact(thread).text
    assert "Tickets are answered" in memory.packages.show(package.id).text
    assert memory.packages.show(package.id).recipe.query == "tickets"


def test_a_name_goes_with_the_last_text_that_mentions_it(memory, repo, store, tmp_path):
    stock(memory, repo)
    decision = memory.decisions.record("Split the client", affects="src/capybara.py")
    memory.recall(around=decision, save=True)
    memory.export(tmp_path / "older.jsonl")
    memory.forget([decision, found(memory, "quokka", "section").id])
    assert not holds(store, "capybara") and not holds(store, "wombat")
    memory.import_log(tmp_path / "older.jsonl")
    assert not holds(store, "capybara") and not holds(store, "wombat")
    assert memory.doctor().ok


def test_forgetting_a_file_does_not_bar_the_words_of_another(memory, repo):
    stock(memory, repo)
    memory.forget(source="CLAUDE.md")
    repo.git("mv", "AGENTS.md", "GEMINI.md")
    repo.commit()
    memory.ingest()
    assert found(memory, "narwhal", "directive").text in RULE


def test_a_chat_named_only_by_its_file_stays_forgotten_under_another_name(memory, store, tmp_path):
    talk = chat(tmp_path / "a.jsonl", "Hello.", "Done.", "No, never use the ibex tool.", thread=None)
    memory.ingest([talk])
    memory.forget(source=str(talk))
    memory.ingest([talk.rename(tmp_path / "b.jsonl")])
    assert not holds(store, "ibex")
    assert memory.doctor().ok


@pytest.mark.parametrize("by", ["ids", "source", "thread"])
def test_forgetting_reaches_the_episode_of_what_has_expired(by, store, home, clock, tmp_path):
    own_blueprint(home, conversation="retention: 1d")
    with lorepath.open(store, clock=clock) as memory:
        talk = chat(tmp_path / "talk.jsonl", "Archive the ocelot invoices.", "Done.", day="2026-06-01")
        memory.ingest([talk])
        names = {"ids": found(memory, "ocelot", "turn").id, "source": str(talk), "thread": memory.threads.list()[0].id}
        clock.advance(5)
        assert memory.gc().episodes == 1
        memory.forget(**{by: names[by]})
        assert not holds(store, "ocelot")
        assert memory.doctor().ok


def test_copies_that_hold_the_text_are_named(cli, tmp_path):
    cli("remember", "Something earlier.")
    cli("backup", tmp_path / "before.db")
    note = cli.json("remember", "The lemur key is in the drawer.")["id"]
    for command, name in (("backup", "after.db"), ("export", "after.jsonl"), ("export", "deleted.jsonl")):
        cli(command, tmp_path / name)
    (tmp_path / "deleted.jsonl").unlink()
    copies = [str(tmp_path / "after.db"), str(tmp_path / "after.jsonl")]
    report = cli.json("forget", note[:8])
    assert (report["erased"], report["backups"]) == (1, copies)


def test_one_wrong_id_erases_nothing(memory, cli):
    note = memory.remember("The lemur key is in the drawer.")
    with pytest.raises(NotFoundError):
        memory.forget([note, "0123456789abcd"])
    assert memory.show(note).id == note
    cli("forget", code=2)


@pytest.mark.parametrize("engine", ["sqlite"])
def test_a_reader_that_keeps_old_pages_is_reported_and_gc_finishes(store):
    with lorepath.open(store, wait_seconds=0.05) as memory, closing(sqlite3.connect(store)) as reader:
        note = memory.remember("The lemur key is in the drawer.")
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM events").fetchall()
        with pytest.raises(StoreError, match="still on disk until `lorepath gc`"):
            memory.forget(note)
        reader.rollback()
        memory.gc()
        assert not holds(store, "lemur")


def test_real_transcripts_leave_no_text_behind(memory, corpus, store, tmp_path):
    shutil.copytree(corpus / "transcripts", tmp_path / "logs")
    with lorepath.open(store, project="real") as real:
        real.ingest([tmp_path / "logs"])
        texts = [each.text for each in real.search("the file test error please", k=200) if len(each.text) > 60]
        real.forget(project="real")
        real.ingest([tmp_path / "logs"], reread=True)
        assert real.doctor().problems == ()
    left = stored_bytes(store)
    assert len(texts) > 50
    assert [text for text in texts if text[20:60].encode() in left] == []


def test_a_name_that_only_a_forgotten_section_mentions_is_not_read_again(memory, repo, store):
    page = "# A\n\n## One\n\nQuokka days use [[Wombat Gate]] and [x](../src/capybara.py).\n\n## Two\n\nOther words.\n"
    repo.commit(files={"docs/a.md": page, "src/capybara.py": "x\n"})
    memory.ingest()
    memory.forget(found(memory, "quokka", "section").id)
    assert b"wombat" not in stored_bytes(store).lower()
    memory.ingest(reread=True)
    assert b"wombat" not in stored_bytes(store).lower()


@pytest.mark.crossed
@pytest.mark.parametrize(
    "result",
    [
        {"content": "3 passed"},
        {"content": "", "is_error": True},
        {"content": "The user doesn't want to proceed with this tool use. ", "is_error": True},
    ],
)
@pytest.mark.parametrize("command", ["pytest -k okapi", "pytest -k okapi " + "tests/cart.py " * 60, "rm okapi"])
def test_a_tool_call_takes_the_result_that_quotes_it(memory, store, tmp_path, command, result):
    calls = [
        {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": text}}
        for name, text in (("a", command), ("b", "pytest -k bison"))
    ]
    results = [
        {"type": "tool_result", "tool_use_id": "b", "content": "1 passed"},
        {"type": "tool_result", "tool_use_id": "a", **result},
    ]
    memory.ingest(claude_session(tmp_path / "s.jsonl", None, "Check it", ("assistant", calls), ("user", results)))
    memory.forget(found(memory, "okapi", "tool_call").id)
    memory.ingest(reread=True)
    assert not holds(store, "okapi")
    assert found(memory, "bison", "validation")
