"""Forgetting reaches every store and the folder, through `sync` and through `import`."""

import shutil
from pathlib import Path

import pytest

from tests.admin.stocked import GUIDE, TALK, found, stock
from tests.admin.sync.machines import decrypted, files_in, settle
from tests.surroundings import Repository, chat, write


def forget(machine, word, kind):
    with machine.open() as memory:
        memory.forget(found(memory, word, kind).id)


def in_folder(machine, word):
    return word.encode() in decrypted(machine.folder, machine.sync_key())


@pytest.mark.parametrize("way", ["sync", "import"])
def test_the_text_leaves_the_other_store_and_is_not_read_again_there(laptop, desktop, tmp_path, way):
    with laptop.open() as memory:
        stock(memory, Repository(laptop.checkout))
    shutil.copytree(laptop.checkout, desktop.checkout, dirs_exist_ok=True)
    Repository(desktop.checkout).write(
        "docs/more.md", GUIDE.replace("noon on quokka days.", "noon on quokka days. Yaks.")
    )
    desktop.owner = laptop.owner
    desktop.ingest()
    desktop.ingest([chat(desktop.home / "own-copy.jsonl", *TALK)])
    desktop.recall("tapir quokka", save=True)
    forget(laptop, "tapir", "turn")
    forget(laptop, "quokka", "section")
    if way == "sync":
        laptop.sync()
        assert desktop.sync().erased >= 2
    else:
        laptop.export(tmp_path / "log.jsonl")
        assert desktop.import_log(tmp_path / "log.jsonl").erased >= 2
    assert not (desktop.has("tapir") or desktop.has("quokka"))
    assert desktop.texts("yaks")  # The rest of a passage stays, as does the reply to the turn.
    assert desktop.texts("ibex") == laptop.texts("ibex") != []
    desktop.ingest(reread=True)
    assert not (desktop.has("tapir") or desktop.has("quokka"))
    assert desktop.doctor().problems == ()


def test_the_text_leaves_a_store_that_is_held_open(laptop, desktop):
    laptop.remember("The okapi sleeps.")
    laptop.sync()
    with desktop.open() as memory:
        memory.sync()
        forget(laptop, "okapi", "fact")
        laptop.sync()
        assert (memory.sync().erased, desktop.has("okapi")) == (1, False)


def test_what_only_the_other_machine_had_of_a_forgotten_session_goes_too(laptop, desktop):
    laptop.ingest([chat(laptop.home / "talk.jsonl", *TALK[:2])])
    desktop.ingest([chat(desktop.home / "talk.jsonl", *TALK)])
    desktop.sync()
    with laptop.open() as memory:
        memory.forget(thread=found(memory, "tapir", "turn").namespace.thread)
    settle(laptop, desktop)
    assert not (laptop.has("ibex") or desktop.has("ibex") or in_folder(laptop, "ibex"))


def test_a_machine_that_stays_away_has_its_files_replaced_after_a_week(laptop, desktop, machine):
    desktop.remember("The okapi sleeps.")
    desktop.remember("The gerbil wakes.")
    settle(desktop, laptop)
    theirs = files_in(laptop.folder)
    forget(laptop, "okapi", "fact")
    assert "Files of desktop still hold forgotten text" in laptop.sync().notices[0]
    assert theirs.items() <= files_in(laptop.folder).items()
    laptop.clock.advance(7)
    assert laptop.sync().notices == []
    assert not in_folder(laptop, "okapi")
    newcomer = machine("newcomer")
    newcomer.join(laptop)
    assert (newcomer.has("okapi"), newcomer.has("gerbil")) == (False, True)
    settle(desktop, laptop)
    assert not (desktop.has("okapi") or laptop.has("okapi") or in_folder(laptop, "okapi"))


def test_every_revision_of_a_forgotten_projects_note_leaves_the_folder(laptop):
    with laptop.open() as memory:
        memory.notes.add("Run the okapi check on port 80 before every single release.", always=True)
        memory.notes.add("Run the okapi check on port 81 before every single release.", always=True)
        memory.sync()
        memory.forget(project="shop")
        memory.sync()
    assert not in_folder(laptop, "okapi")


def test_a_secret_that_the_sender_missed_is_redacted_on_arrival(laptop, desktop, monkeypatch):
    secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    with monkeypatch.context() as patch:
        patch.setattr("lorepath.store.writer.redacted", lambda node: node)
        laptop.remember(f"The okapi token is {secret}.")
    laptop.sync()
    assert in_folder(laptop, secret)
    desktop.sync()
    assert (desktop.has("okapi"), desktop.has(secret)) == (True, False)


def test_a_forgotten_project_goes_with_what_only_the_other_machine_had_by_then(laptop, desktop, tmp_path):
    laptop.remember("The okapi sleeps.")
    settle(laptop, desktop)
    with desktop.open() as memory:
        stock(memory, Repository(desktop.checkout))
    laptop.forget(project="shop")
    laptop.sync()
    desktop.clock.advance(400)
    desktop.remember("The gerbil wakes in `shop/cart.py`.")
    settle(desktop, laptop)
    for each in (laptop, desktop):
        assert not any(map(each.has, ("okapi", "tapir", "quokka")))
        assert (each.has("gerbil"), each.doctor().problems) == (True, ())
    desktop.clock.advance(-400)  # In a new folder the erasure comes again, and takes nothing more.
    desktop.remember("The vole digs.")
    laptop.sync(tmp_path / "another")
    assert desktop.sync(tmp_path / "another").erased == 0


@pytest.mark.parametrize("case", ["kept there", "kept here", "not yet synced"])
def test_a_project_that_was_not_shared_keeps_what_only_the_other_machine_has(laptop, machine, case):
    here = machine("desktop")
    laptop.remember("The okapi sleeps.")
    here.remember("The gerbil wakes.")
    if case != "not yet synced":
        with (laptop if case == "kept there" else here).open() as memory:
            memory.projects.keep_local()
        here.join(laptop)
    here.forget(project="shop")
    here.join(laptop)
    laptop.sync()
    assert laptop.has("okapi")


@pytest.mark.parametrize("way", ["sync", "import"])
def test_a_forgotten_source_file_leaves_the_other_machines_index(laptop, desktop, tmp_path, way):
    for each in (laptop, desktop):
        write(each.checkout / "pens.py", "def feed_okapi(): ...\n")
        write(each.checkout / "cages.py", "def feed_gerbil(): ...\n")
        each.ingest()
    settle(laptop, desktop)
    laptop.forget(source="pens.py")
    if way == "sync":
        settle(laptop, desktop)
    else:
        desktop.import_log(laptop.export(tmp_path / "log.jsonl").path)
    assert not desktop.has("pens.py")
    desktop.ingest()
    assert [each.path for each in desktop.files("okapi gerbil")] == ["cages.py"]


def test_a_carriers_copies_of_a_file_go_with_its_forgotten_text(laptop):
    laptop.remember("The okapi sleeps.")
    laptop.sync()
    path = max(laptop.folder.rglob("*.changes"), key=lambda each: each.stat().st_size)
    early, late, content = path.with_stem(f"{path.stem} 2"), f"{path}.conflict1", path.read_bytes()
    write(early, content)
    forget(laptop, "okapi", "fact")
    laptop.sync()
    assert not in_folder(laptop, "okapi")
    write(Path(late), content)
    laptop.sync()
    assert not in_folder(laptop, "okapi")
