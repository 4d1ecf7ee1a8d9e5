"""A session that ends while nothing can be written."""

import os
import resource
import signal

import lorepath
from lorepath.workspace.user_folders import data_folder
from tests.faults.processes import answer_of
from tests.ingest.planted import texts
from tests.interfaces.hooks.host import Session


def end_without_room(store):
    session = Session(store, "one")
    session.turn("Feed the walrus.")
    session.write("user", "Count the herons.")

    def end():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        return session.fire("Stop"), session.fire("SessionEnd")

    with lorepath.open(store) as memory:
        assert texts(memory, "walrus")
    assert answer_of(end) == ("", "")
    return session


def notes():
    return list(data_folder().glob("backlog/*/*"))


def test_it_is_read_once_there_is_room_and_doctor_says_so_meanwhile(store, cli):
    cli("ingest")
    session = end_without_room(store)
    with lorepath.open(store) as memory:
        assert texts(memory, "herons") == []
        assert any(str(session.transcript) in each for each in memory.doctor().problems)
        Session(store, "two").turn("Hello.")
        assert (texts(memory, "herons")[:1], memory.doctor().problems, notes()) == (["Count the herons."], (), [])


def test_a_note_that_says_nothing_is_reported_until_the_history_is_read(store, cli):
    cli("ingest")
    end_without_room(store)
    for each in notes():
        each.unlink() if each.suffix else os.utime(each, (0, 0))
    with lorepath.open(store) as memory:
        assert any("--history" in each for each in memory.doctor().problems)
        memory.ingest(history=True)
        assert (texts(memory, "herons")[:1], memory.doctor().problems, notes()) == (["Count the herons."], (), [])
