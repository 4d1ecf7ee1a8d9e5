"""A stored note on every surface: found while it holds, and ended, forgotten or moved like anything else."""

import pytest

import lorepath
from lorepath.api.group import workspace_of
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node, drawn_from
from lorepath.core.model.notes import Cues, NoteData
from lorepath.memories.notes.written_notes import stored_form
from lorepath.store.thread_moves import move_thread
from tests.memories.notes.agents import no_stat
from tests.surroundings import chat, stored_bytes
from tests.workspace.blueprint.deployment import own_blueprint

TEXT = "Totals are rounded once, at the very end."
SAID = "We round the totals once because the auditors compare every cent with the ledger."


def ids(items):
    return [each.id for each in items if each.kind == Kind.NOTE]


def told(memory, session):
    return ids(memory.sessions.start(session).items)


def derive(memory, text="The reason for this file."):
    """Store a note that quotes the only turn, as a deriver does each time that it runs."""
    workspace, turn = workspace_of(memory), memory.threads.show("t1").events[0].id
    data = NoteData(cues=Cues(files=("cart.py",)), made_by="test", marks=("cart",))
    note = Node(id=make_id("cart"), kind=Kind.NOTE, origin="tool", text=text, quote=SAID, data=stored_form(data))
    with workspace.write() as writer:
        writer.put(workspace.project, [drawn_from(writer.current([turn])[turn], note)])
    return note.id


@pytest.mark.parametrize(
    ("query", "is_found"),
    [
        ("how are totals rounded?", True),
        ("src/pay/cart.py", True),
        ("tidy up src/pay/cart.py", True),
        ("pnpm --silent db:seed", True),
        ("bundle -j4", True),
        ("Traceback:\n  ValueError: Decimal overflow in line 4", True),
        ("add the invoices page", True),
        ("docs/guide.md", False),
        ("restyle the login page", False),
    ],
)
def test_words_a_file_a_command_or_an_error_bring_a_note_up(memory, query, is_found):
    cues = {"files": "src/**/*.py", "commands": ["pnpm db:seed", "bundle"], "errors": "decimal overflow"}
    note = memory.notes.add(TEXT, words="invoice", **cues)
    assert ids(memory.notes(query)) == ids(memory.recall(query).items) == [note] * is_found


def test_a_note_without_a_cue_is_found_and_never_told(memory):
    note = memory.notes.add(TEXT)
    assert ids(memory.search("totals")) == ids(memory.recall("totals rounded").items) == [note]
    assert told(memory, "s") == ids(memory.recall().items) == []


@pytest.mark.parametrize("status", ["lapsed", "dismissed", "superseded"])
def test_a_note_that_has_ended_says_so_and_is_not_given(memory, repo, status):
    repo.commit(files={"cart.py": ""})
    note = memory.remember(TEXT, files="cart.py", always=True, task="T-1")
    recalls = [{"query": "totals rounded"}, {"query": "cart.py"}, {"task": "T-1"}, {}]
    assert [ids(memory.recall(**each).items) for each in recalls] == [[note]] * 4
    assert told(memory, "before") == [note]
    if status == "lapsed":
        (repo.root / "cart.py").unlink()
    elif status == "dismissed":
        memory.notes.dismiss(note)
    else:
        memory.remember("Each line is exact.", supersedes=note)
    assert [ids(memory.recall(**each).items) for each in recalls] == [[]] * 4
    assert told(memory, "after") == memory.notes() == []
    (listed,) = memory.notes("cart.py", everything=True)
    assert listed.cause
    assert listed.status == memory.show(note).status == memory.search("totals")[0].status == status


def test_a_note_follows_its_file_through_renames(memory, repo):
    repo.commit(files={"cart.py": "TOTAL = 0\n" * 20})
    note = memory.notes.add(TEXT, files="cart.py")
    for day, (old, new) in enumerate((("cart.py", "basket.py"), ("basket.py", "bag.py")), 3):
        repo.git("mv", old, new)
        repo.commit(date=f"2026-03-0{day}T10:00:00Z")
    memory.ingest()
    (given,) = memory.sessions.before_tool("s", "Read", {"file_path": str(repo.root / "bag.py")}).items
    assert given.text == memory.show(note).text == f"{TEXT} (cart.py is now bag.py.)"
    assert ids(memory.notes("bag.py")) == [note]


def test_a_note_outlasts_one_of_its_cues_but_not_a_file_that_it_names(memory, repo):
    repo.commit(files=dict.fromkeys(("cart.py", "tax.py"), ""))
    kept = memory.notes.add(TEXT, files=["cart.py", "tax.py"])
    memory.notes.add("The rates are in tax.py.", files="cart.py")
    (repo.root / "tax.py").unlink()
    assert [(each.id == kept, each.cause) for each in memory.notes(everything=True)] == [
        (True, None),
        (False, "tax.py is gone"),
    ]


def test_recall_gives_a_derived_note_or_the_passage_that_it_quotes(memory):
    memory.ingest(chat("chat.jsonl", SAID))
    note = derive(memory)
    assert ids(memory.recall("cart.py").items) == [note]
    assert [each.kind for each in memory.recall("why does cart.py round totals once for auditors?").items] == ["turn"]


def test_a_dismissal_and_forgetting_outlast_deriving_again(memory):
    memory.ingest(chat("chat.jsonl", SAID))
    note = memory.notes.dismiss(derive(memory))
    derive(memory, "In other words.")
    assert memory.notes() == []
    memory.notes.restore(note)
    assert [each.text for each in memory.notes] == ["In other words."]
    memory.forget(note)
    derive(memory, "In yet other words.")
    assert memory.notes(everything=True) == []


def test_a_restored_lesson_has_the_status_that_it_has_earned_meanwhile(agent, memory, cli):
    agent.session(*no_stat())
    (lesson,) = memory.lessons.list(everything=True)
    memory.lessons.dismiss(lesson.id)
    assert cli.json("lessons", "restore", lesson.id) == {"id": lesson.id}
    assert agent.statuses == [(lesson.status, None)]
    memory.lessons.dismiss(lesson.id)
    agent.session(*no_stat(), times=2)
    assert agent.lessons == []
    memory.lessons.restore(lesson.id)
    assert [each.details["sessions"] for each in memory.lessons] == [3]


@pytest.mark.parametrize("by", ["id", "turn", "thread"])
def test_a_note_is_forgotten_by_its_id_or_with_its_grounds(memory, store, by):
    memory.ingest(chat("chat.jsonl", SAID))
    note = memory.notes.add("Zanzibar audits us.", "the auditors compare", "t1", words="zanzibar")
    targets = {"id": {"ids": note}, "turn": {"ids": memory.threads.show("t1").events[0].id}, "thread": {"thread": "t1"}}
    memory.forget(**targets[by])
    with pytest.raises(lorepath.LorepathError):
        memory.notes.add("Zanzibar audits us.", "the auditors compare", "t1", words="zanzibar")
    assert b"zanzibar" not in stored_bytes(store).lower()


def test_notes_and_dismissals_are_exported_and_imported(memory, tmp_path):
    memory.ingest(chat("chat.jsonl", SAID))
    memory.notes.add(TEXT, "round the totals", "t1", files="cart.py")
    memory.notes.dismiss(memory.notes.add("Staging is slow.", always=True))
    memory.export(tmp_path / "log.jsonl")
    with lorepath.open(tmp_path / "other.db") as other:
        other.import_log(tmp_path / "log.jsonl")
        assert other.notes(everything=True) == memory.notes(everything=True)
        assert [each.text for each in other.notes] == [TEXT]


def test_a_note_expires_with_its_turn(memory, store, clock):
    memory.ingest(chat("chat.jsonl", SAID))
    memory.notes.add("Zanzibar audits us.", "the auditors compare", "t1", always=True)
    own_blueprint({"profiles.conversation.retention": "30d"})
    assert len(memory.notes()) == 1
    clock.advance(60)
    assert memory.notes(everything=True) == []
    assert memory.gc().expired["conversation"] == 2


def test_a_note_moves_with_its_thread_and_stays_dismissed(memory, store):
    memory.ingest(chat("chat.jsonl", SAID))
    kept = memory.notes.add(TEXT, "round the totals", "t1", words="invoice")
    gone = memory.notes.dismiss(memory.notes.add("We are audited.", "the auditors compare", "t1", always=True))
    thread, old = memory.threads.show("t1").thread.id, workspace_of(memory).project
    with lorepath.open(store, project="other") as other:
        with workspace_of(other).write() as writer:
            move_thread(writer, thread, old, workspace_of(other).project)
        assert {each.id: each.status for each in other.notes(everything=True)} == {kept: "active", gone: "dismissed"}
    assert memory.notes(everything=True) == []
