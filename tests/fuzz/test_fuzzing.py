"""Damaged input is read or refused with a reason. It never crashes, hangs or fills the memory.

`LOREPATH_SOAK=1` runs the long form. Each input follows from its name, which a failure gives.
"""

import re
import resource
import signal
import sys
from contextlib import contextmanager
from pathlib import Path
from random import Random

import pytest

import lorepath
from lorepath.core.model.reports import IngestError
from lorepath.workspace.blueprint.parser import parse
from tests.faults.processes import SOAK
from tests.fuzz.mutations import damaged_bytes, damaged_text
from tests.fuzz.samples import FORMATS
from tests.surroundings import write
from tests.workspace.blueprint.test_parsing import SAMPLE

INPUTS_FOR_EACH_FORMAT = 45 if SOAK else 2
BLUEPRINTS = 1000 if SOAK else 100
COMMITS = 100 if SOAK else 8
_CPU_SECONDS = 10
_MEMORY_GROWTH = 300 * 1024 * 1024
_READER_FAILED = re.compile(r"reader\b.* (?:failed|gave an event)")


@pytest.fixture
def tell(capsys):
    def told(text):
        if SOAK:
            with capsys.disabled():
                print(f"\n{text}, none crashed", end=" ")

    return told


def peak_memory():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


@contextmanager
def bounded(name):
    """Counts processor time, so that a busy machine is not taken for a hang."""
    handler = signal.signal(signal.SIGPROF, lambda *_: pytest.fail(f"The input '{name}' hangs."))
    signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
    before = peak_memory()
    try:
        yield Random(name)
        assert peak_memory() - before < _MEMORY_GROWTH
    except Exception as error:
        error.add_note(f"The input is '{name}'.")
        raise
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)


def ingest_and_read(memory, cli, paths):
    """How many items were stored."""
    try:
        report = memory.ingest(paths)
    except IngestError as error:
        report = error.report
    assert not [each for each in report.skipped if _READER_FAILED.search(each.reason)]
    assert memory.doctor().problems == ()
    for thread in memory.threads.list(all_projects=True):
        cli("thread", "show", thread.id, "--all-projects")
        memory.recall(thread=thread.id, all_projects=True).text.encode()
    memory.recall("cart queue test shop", all_projects=True).text.encode()
    return report.added


@pytest.mark.parametrize("form", FORMATS)
def test_a_damaged_file_is_read_or_refused(form, cli, tmp_path, clock, caplog, tell):
    read = 0
    for number in range(INPUTS_FOR_EACH_FORMAT):
        cli.store = tmp_path / f"{number}.db"
        with bounded(f"{form} {number}") as random, lorepath.open(cli.store, clock=clock) as memory:
            path = FORMATS[form](Path.cwd() / str(number), random)
            if number % 5 == 1:
                write(path, damaged_bytes(path.read_bytes(), random))
            read += ingest_and_read(memory, cli, path) > 0
            assert not _READER_FAILED.search(caplog.text)
    assert read or not SOAK, "The damage is too heavy to test anything."
    tell(f"{form}: {INPUTS_FOR_EACH_FORMAT} inputs, {read} stored something")


def test_damaged_commit_messages_are_read(repo, memory, cli, tmp_path, tell):
    first = repo.commit(files={"src/cart.py": "total = 0\n"})
    message = f'Revert "Queue the cart"\n\nThis reverts commit {first}.\n\nCo-authored-by: Bot <bot@example.com>\n'
    with bounded("commits") as random:
        for _ in range(COMMITS):
            damaged = damaged_text(message, random).replace("\0", "\x1e").encode(errors="replace")
            repo.git("commit", "--allow-empty", "--cleanup=verbatim", "-qF", write(tmp_path / "message", damaged))
        assert ingest_and_read(memory, cli, ()) >= COMMITS
    tell(f"commit messages: {COMMITS} inputs")


def test_a_damaged_blueprint_is_used_or_refused_by_line(cli, tell):
    valid = 0
    for number in range(BLUEPRINTS):
        with bounded(f"blueprint {number}") as random:
            text = damaged_text(SAMPLE, random)
            problems = parse(text).problems
            assert all(each.line >= 1 for each in problems)
            if not problems:
                valid += 1
                write("lorepath.yaml", text.encode(errors="surrogatepass"))
                cli("recall", "cart")
    assert valid
    tell(f"blueprint: {BLUEPRINTS} inputs, {valid} valid")
