"""The folder and its key, under the things that carriers and people do to them."""

import json
import shutil
import threading

import pytest
import zstandard

import lorepath
from lorepath.admin.sync import tidying
from lorepath.admin.sync.folder import cipher_of, new_key
from lorepath.api.background_sync import sync_if_due
from lorepath.api.group import workspace_of
from lorepath.core.secrets.redaction import redact
from tests.admin.sync.machines import Machine, files_in, settle
from tests.surroundings import write


def send(machine, text):
    """Send a fact, and return the file that holds it."""
    before = files_in(machine.folder)
    machine.remember(text)
    machine.sync()
    (name,) = files_in(machine.folder).keys() - before.keys()
    return machine.folder / name


def test_nothing_is_in_clear_and_the_key_is_the_owners_alone(laptop):
    send(laptop, "The okapi sleeps.")
    key, files = laptop.sync_key(), repr(files_in(laptop.folder))
    assert not [word for word in ("okapi", "laptop", "work-of", key) if word in files]
    (holder,) = (laptop.home / name for name, content in files_in(laptop.home).items() if key.encode() in content)
    assert (holder.suffix, holder.stat().st_mode & 0o077) == (".key", 0)
    with pytest.raises(lorepath.InputError, match="holds the key"):
        laptop.sync(laptop.home)


def test_a_key_is_redacted_wherever_it_was_printed_or_typed():
    for key in (new_key() for _ in range(200)):
        assert key[-30:] not in redact(f"{key}\nLOREPATH_SYNC_KEY={key} lorepath sync")


def test_another_machine_needs_the_key(laptop, machine, monkeypatch):
    send(laptop, "The okapi sleeps.")
    other, before = machine("desktop"), files_in(laptop.folder)
    assert "lorepath sync FOLDER" in other.cli("sync", code=1).output
    for key, message in (
        ("", "--show-key"),
        ("oops", "not a sync key"),
        (new_key(), "not the key"),
    ):
        monkeypatch.setenv("LOREPATH_SYNC_KEY", key)
        assert message in other.cli("sync", other.folder, code=1).output
    assert (files_in(laptop.folder), files_in(other.home).keys()) == (before, {".local/share/lorepath/sync/lock"})
    monkeypatch.setenv("LOREPATH_SYNC_KEY", laptop.cli("sync", "--show-key").output)
    assert json.loads(other.cli("sync", other.folder, "--json").stdout)["received"] == 1
    monkeypatch.delenv("LOREPATH_SYNC_KEY")
    assert other.cli("sync").output == "Sent 0, received 0, erased 0.\n"
    status = other.cli("status").output
    assert "): this machine" in status
    assert "): last heard from 2026-06-01 12:00 UTC" in status
    other.cli("sync", "--stop")
    assert "not synced" in other.cli("sync", code=1).output
    assert other.sync(other.folder).sent == 0


def test_two_first_syncs_are_told_which_key_to_keep(laptop, tmp_path):
    other = Machine(tmp_path, "desktop", tmp_path / "copy")
    other.remember("The gerbil wakes.")
    other.sync(other.folder)
    send(laptop, "The okapi sleeps.")
    shutil.copytree(other.folder, laptop.folder, dirs_exist_ok=True)
    other.sync(laptop.folder)
    keeping = {"--show-key` here" in each.sync().problems[0]: each for each in (laptop, other)}
    assert not laptop.doctor().ok
    keeping[False].sync(key=keeping[True].sync_key())
    settle(laptop, other)
    assert (laptop.has("gerbil"), other.has("okapi"), laptop.doctor().ok) == (True, True, True)


def test_a_file_that_cannot_be_read_waits_and_the_rest_goes_on(laptop, desktop):
    cut, changed, newer, waiting, converted = (send(laptop, f"Okapi {number} sleeps.") for number in range(5))
    whole = {path: path.read_bytes() for path in (cut, changed, newer, waiting)}
    write(cut, whole[cut][:100])
    write(changed, whole[changed][:50] + whole[changed][50:].swapcase())
    write(newer, cipher_of(laptop.sync_key()).encrypt(zstandard.compress(b'{"version": 2, "changes": 7}')))
    waiting.rename(waiting.with_name(f".{waiting.name}.icloud"))
    write(converted, converted.read_bytes() + b"\r\n")
    for name in (".DS_Store", ".stfolder/marker", f"{cut.stem} (conflicted copy){cut.suffix}", f"{cut.name}.tmp"):
        write(cut.parent / name, "junk")
        write(laptop.folder / name, "junk")
    result = desktop.sync()
    causes = [each.partition("next time: ")[2][:14] for each in result.problems]
    assert (result.received, causes) == (1, ["it is damaged,"] * 2 + ["it is from a n", "the carrier ha"])
    assert desktop.status().sync.problems == desktop.doctor().problems == tuple(result.problems)
    for path, content in whole.items():
        write(path, content)
    assert (desktop.sync().received, desktop.doctor().ok) == (4, True)


def test_an_absent_or_emptied_folder_is_an_error_and_keeps_its_key(laptop, desktop, machine):
    send(desktop, "The okapi sleeps.")
    laptop.sync()
    key = laptop.sync_key()
    shutil.rmtree(laptop.folder)
    for message in ("is not there", "lost all of its files"):
        for folder in (None, laptop.folder):
            with pytest.raises(lorepath.InputError, match=message):
                laptop.sync(folder)
        assert message in laptop.status().sync.problems[0]
        laptop.folder.mkdir(exist_ok=True)
    laptop.stop_syncing()
    laptop.sync(laptop.folder)
    assert laptop.sync_key() == key
    assert machine("newcomer").join(laptop).received == 1


def test_a_lost_file_is_sent_again(laptop, desktop):
    send(laptop, "The okapi sleeps.").unlink()
    settle(laptop, desktop)
    assert desktop.has("okapi")


def test_a_copy_of_the_whole_home_writes_as_another_machine(laptop, machine, tmp_path):
    first = send(laptop, "The okapi sleeps.")
    shutil.copytree(laptop.home, tmp_path / "away")
    laptop.home.rename(tmp_path / "original")
    (tmp_path / "away").rename(laptop.home)  # The copy has the same paths and the same host name.
    assert send(laptop, "The gerbil wakes.").parent != first.parent
    laptop.home.rename(tmp_path / "away")
    (tmp_path / "original").rename(laptop.home)
    assert send(laptop, "The yak eats.").parent == first.parent
    assert (laptop.has("gerbil"), len(laptop.status().sync.machines)) == (True, 2)


def test_a_restored_backup_gets_back_what_it_had_sent_and_forgotten(laptop, desktop, tmp_path):
    fact = laptop.remember("The okapi sleeps.")
    laptop.backup(tmp_path / "backup.db")
    laptop.forget(fact)
    laptop.remember("The gerbil wakes.")
    laptop.sync()
    shutil.copy(tmp_path / "backup.db", laptop.store)
    laptop.remember("The yak eats.")
    settle(laptop, desktop)
    for machine in (laptop, desktop):
        assert list(map(machine.has, ("okapi", "gerbil", "yak"))) == [False, True, True]


def test_many_small_files_become_one(laptop, desktop, monkeypatch):
    monkeypatch.setattr(tidying, "_MANY_FILES", 4)
    for number in range(9):
        laptop.remember(f"Okapi {number} sleeps.")
        laptop.sync()
        if number == 4:
            desktop.sync()
    assert len(files_in(laptop.folder)) <= 5
    assert (desktop.sync().received, len(desktop.texts("okapi"))) == (4, 9)


def test_the_background_syncs_when_there_is_something_to_do(laptop, desktop):
    send(laptop, "The okapi sleeps.")
    with desktop.open() as memory:
        assert sync_if_due(workspace_of(memory), threading.Event())
        assert [each.text for each in memory.search("okapi")] == ["The okapi sleeps."]
        (stopped := threading.Event()).set()  # A sync that was started now would be killed, and fail.
        assert sync_if_due(workspace_of(memory), stopped)
        memory.remember("The gerbil wakes.")
        assert not sync_if_due(workspace_of(memory), stopped)


@pytest.mark.parametrize("engine", ["postgres"])
def test_a_postgresql_store_is_refused_with_the_reason(memory, cli, tmp_path):
    with pytest.raises(lorepath.InputError, match="every machine can open it"):
        memory.sync(tmp_path / "carried")
    assert "lorepath sync" not in cli("status").stdout
