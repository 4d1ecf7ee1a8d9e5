"""A file's note, an error's note, a subagent and a compaction in each real host."""

from types import SimpleNamespace

import pytest

from tests.real_hosts.machine import Machine, packages_in, problems_in
from tests.real_hosts.programs import PROGRAMS
from tests.real_hosts.shop import ALWAYS, MISTAKE, ON_ERROR, ON_README, SHOP

TASK = "Study the shelf."
# More than any host lets a context hold.
FULL = 990_000


@pytest.fixture(scope="module", params=PROGRAMS)
def story(request, tmp_path_factory):
    """One session reads a file around a subagent that reads it too. Another reads it around a compaction."""
    with Machine(request.param, tmp_path_factory.mktemp(request.param)) as machine:
        machine.commit(SHOP)
        machine.lorepath("install", machine.host, "--backfill")
        machine.add_note(ALWAYS, always=True)
        machine.add_note(ON_README, files="README.md")
        machine.add_note(ON_ERROR, errors="unknown flag")
        shell, read = machine.program.shell, machine.program.read(str(machine.project / "README.md"))
        seen, delegate = SimpleNamespace(host=machine.host), machine.program.delegate(TASK)
        seen.parent = machine.session("Have a look.", read, *delegate, read, task=TASK, subagent_calls=[read, read])
        seen.subagent = machine.model.subagent_requests
        # Gemini CLI compacts only what lies before the last prompt, and only if that makes the context smaller.
        seen.failing = machine.session("Count the jars.", read, shell("seq 1 4000"), shell(MISTAKE), shell(MISTAKE))
        calls = read, shell("echo 1")._replace(tokens=FULL), shell("echo 2"), shell("echo 3"), read, read
        seen.compacted = machine.session("Go on with the jars.", *calls, resume=True)
        seen.summaries, seen.doctor = machine.model.summaries, machine.lorepath("doctor")
        yield seen


def counts(request):
    """How often the request has the note for every session, and the note on the file."""
    return tuple(sum(note in each for each in packages_in(request)) for note in (ALWAYS, ON_README))


def test_a_files_note_comes_with_the_first_read_and_only_then(story):
    first, *later = map(counts, story.parent)
    assert (first, set(later)) == ((1, 0), {(1, 1)})


def test_an_errors_note_comes_with_the_first_failure_and_only_then(story):
    assert [sum(ON_ERROR in each for each in packages_in(request)) for request in story.failing] == [0, 0, 0, 1, 1]


def test_a_subagent_is_told_both_notes_once_though_its_parent_has_been(story):
    first, *later = map(counts, story.subagent)
    # Gemini CLI has no event at a subagent's start, so the brief comes with the first result.
    assert (first, set(later)) == ((story.host != "gemini", 0), {(1, 1)})


def test_after_a_compaction_the_brief_comes_again_and_the_files_note_at_the_next_read(story):
    *_, before_read, after_read, last = map(counts, story.compacted)
    assert story.summaries
    briefs = 2 if story.host == "gemini" else 1  # It keeps the last prompt, to which it had joined the first brief.
    assert (before_read[0], after_read, last) == (briefs, (briefs, before_read[1] + 1), after_read)
    assert [each for each in problems_in(story.doctor) if "hook" in each] == []
