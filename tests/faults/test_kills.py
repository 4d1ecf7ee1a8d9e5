"""`kill -9` at seeded moments: before one of a job's statements, or after a share of its running time."""

import itertools
import os
import random
import shutil
import signal
import threading
import time

import pytest

import lorepath
from lorepath.core.errors import NotFoundError
from lorepath.store import schema
from lorepath.store.sqlite import Sqlite
from tests.admin.stocked import graph_of, own_blueprint
from tests.faults.processes import SOAK, answer_of, backlog, exit_code, start
from tests.surroundings import Clock, stored_bytes

KILLS_FOR_EACH_JOB = 40 if SOAK else 4


def opened(store):
    now = Clock().now
    return lorepath.open(store, project="shop", clock=lambda: now)


def forget(memory, folder):
    try:
        memory.forget(source=str(folder / "secret.jsonl"))
    except NotFoundError:
        assert memory.search("quokka") == []  # The run that was killed had got that far.


def add_a_table(db):
    db.execute("CREATE TABLE added (seq INTEGER PRIMARY KEY)")
    for (seq,) in db.query("SELECT seq FROM events"):
        db.execute("INSERT INTO added VALUES (?)", (seq,))


JOBS = {
    "ingest": lambda memory, folder: memory.ingest([folder / "backlog.jsonl"]),
    "import": lambda memory, folder: memory.import_log(folder / "log.jsonl"),
    "gc": lambda memory, folder: memory.gc(),
    "forget": forget,
    "migration": lambda memory, folder: memory.projects.exclude(excluded=False),
}


@pytest.fixture
def copy_of_start(job, tmp_path, home, monkeypatch):
    """Makes a store as it is before the job, in a folder of its own."""
    # Small batches, so that a short job has many transactions.
    monkeypatch.setattr("lorepath.ingest.transcripts._BATCH_EVENTS", 50)
    monkeypatch.setattr("lorepath.admin.import_log._BATCH", 50)
    monkeypatch.setattr("lorepath.admin.gc._NODES_PER_TRANSACTION", 40)
    secret = tmp_path / "secret.jsonl"
    secret.write_text('{"role": "user", "content": "The quokka key is in the drawer."}\n')
    with opened(tmp_path / "full.db") as memory:
        memory.ingest([backlog(tmp_path / "backlog.jsonl", 8, 30), secret])
        memory.export(tmp_path / "log.jsonl")
    if job == "gc":
        own_blueprint(home, conversation="retention: 14d")
    if job == "migration":
        monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, add_a_table])

    def copy(name):
        (tmp_path / name).mkdir()
        if job not in ("ingest", "import"):
            shutil.copy(tmp_path / "full.db", tmp_path / name / "memory.db")
        return tmp_path / name / "memory.db"

    return copy


def run(job, store):
    with opened(store) as memory:
        JOBS[job](memory, store.parent.parent)


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def count_statements(fatal=None):
    """From now on in this process. The counter's next value is how many there have been."""
    counter = itertools.count()

    def counting(method):
        return lambda *arguments: die() if next(counter) == fatal else method(*arguments)

    for name in ("query", "execute_many"):
        setattr(Sqlite, name, counting(getattr(Sqlite, name)))
    return counter


def measured(job, store):
    counter, started = count_statements(), time.monotonic()
    run(job, store)
    return next(counter), time.monotonic() - started


def doomed(job, store, statement, seconds):
    if statement is None:
        timer = threading.Timer(seconds, die)
        timer.daemon = True
        timer.start()
    else:
        count_statements(fatal=statement)
    run(job, store)


@pytest.mark.parametrize("job", JOBS)
def test_a_killed_job_leaves_a_sound_store_and_can_be_finished(job, copy_of_start, tell):
    calm = copy_of_start("calm")
    statements, seconds = answer_of(lambda: measured(job, calm))
    expected, chance, kills = graph_of(calm), random.Random(job), 0
    for attempt in itertools.count():
        store = copy_of_start(f"attempt-{attempt}")
        statement = chance.randrange(statements) if attempt % 2 else None
        code = exit_code(start(doomed, job, store, statement, chance.random() * seconds))
        assert code in (0, -signal.SIGKILL)
        with opened(store) as memory:
            assert memory.doctor().problems == ()
        if job == "import":
            assert graph_of(store) in ({}, expected)
        run(job, store)
        assert graph_of(store) == expected
        assert job != "forget" or b"quokka" not in stored_bytes(store)
        kills += code != 0
        if kills == KILLS_FOR_EACH_JOB:
            break
    tell(f"{job}: {kills} kills, 0 stores damaged, 0 graphs different")


@pytest.mark.parametrize("job", ["forget"])
@pytest.mark.parametrize("afterwards", ["doctor", "gc", "forget"])
def test_a_forget_killed_before_its_scrub_gets_scrubbed(afterwards, job, copy_of_start, tmp_path):
    def killed_at_scrub():
        Sqlite.scrub = die
        run(job, store)

    store = copy_of_start("killed")
    assert exit_code(start(killed_at_scrub)) == -signal.SIGKILL
    assert b"quokka" in stored_bytes(store)
    with opened(store) as memory:
        forget(memory, tmp_path) if afterwards == "forget" else getattr(memory, afterwards)()
        assert b"quokka" not in stored_bytes(store)
