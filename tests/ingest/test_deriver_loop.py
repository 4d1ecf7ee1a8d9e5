"""Raising a deriver's version, and adding one. `make soak` runs all of these on PostgreSQL too."""

import pytest
from msgspec.structs import replace

import lorepath
from lorepath.core.model.ids import make_id
from lorepath.core.model.nodes import Link, Node
from lorepath.ingest import deriver_loop, derivers
from lorepath.ingest.derivers import EventDeriver, ProjectDeriver
from lorepath.memories.conversation import episodes
from lorepath.memories.conversation.corrections import citation_fields
from lorepath.store.writer import Writer
from tests.memories.changes.work import Session
from tests.readers.transcripts.test_claude_code import WORK
from tests.surroundings import chat, write, write_lines

SAID = ("No, never use floats.", "No, stop editing the lock file.", "Wrong, the port is 8080.", "Undo that rename.")


@pytest.fixture
def memory(store, clock):
    with lorepath.open(store, project="shop", clock=clock) as opened:
        yield opened


@pytest.fixture
def release(monkeypatch):
    """Put a row in the place of its namesake, or add it."""

    def install(name, row=None, **changes):
        rows = {each.name: each for each in derivers.DERIVERS}
        rows[name] = row or rows[name]._replace(version=rows[name].version + 1, **changes)
        monkeypatch.setattr(derivers, "DERIVERS", tuple(rows.values()))

    return install


def stock(memory):
    """Four threads with a correction each, whose files are gone. The last came through the API."""
    paths = [
        chat(f"{n}.jsonl", f"Task {n}", f"Done with {n}", words, thread=f"t{n}") for n, words in enumerate(SAID[:3])
    ]
    memory.ingest(paths)
    for path in paths:
        path.unlink()
    memory.threads.append("live", "Renamed it", role="assistant")
    memory.threads.append("live", SAID[3])
    return {each.text: each.id for each in memory.persona.observations()}


def of_kind(memory, kind):
    return {each.text: each for each in memory.graph.query(kinds=kind).nodes}


def shouting(event, before):
    return [replace(each, text=each.text.upper()) for each in CORRECTIONS(event, before)]


CORRECTIONS = derivers.DERIVERS[0].derive


def test_a_raised_version_backfills_from_stored_nodes_on_ingest_and_not_on_a_hook(memory, release):
    ids = stock(memory)
    release("corrections", derive=shouting)
    memory.sessions.capture(None)
    assert of_kind(memory, "correction").keys() == set(SAID)
    memory.ingest()
    assert {text: each.id for text, each in of_kind(memory, "correction").items()} == {
        text.upper(): ids[text] for text in SAID
    }
    assert memory.doctor().ok


@pytest.mark.both_engines
@pytest.mark.crossed
@pytest.mark.parametrize("derive", [shouting, lambda event, before: []])
@pytest.mark.parametrize("approved", [1, 3])
def test_verdicts_outlive_a_version_that_rewords_or_drops_them(memory, release, derive, approved):
    ids = stock(memory)
    memory.forget(ids[SAID[0]])
    memory.persona.approve(ids[SAID[approved]])
    memory.persona.reject(ids[SAID[2]])
    release("corrections", derive=derive)
    memory.ingest()
    expected = {SAID[approved]: "approved", SAID[2]: "rejected"}
    expected |= {SAID[4 - approved].upper(): "active"} if derive is shouting else {}
    assert {text: each.status for text, each in of_kind(memory, "correction").items()} == expected
    assert [each.text for each in memory.persona.directives()] == [SAID[approved]]


def test_an_accepted_decision_keeps_its_parts_when_the_rest_is_retired(memory, release):
    session = Session("choices").ask("10:00", "Set up the shop")
    for question, labels in {"Which queue?": ("Redis", "Kafka"), "Which store?": ("SQLite", "MySQL")}.items():
        asked = {"questions": [{"question": question, "options": [{"label": each} for each in labels]}]}
        session.call("10:01", "AskUserQuestion", asked, toolUseResult={"answers": {question: labels[0]}})
    memory.ingest(write_lines("log.jsonl", session.records))
    kept, _ = sorted(memory.decisions.list(), key=lambda each: each.question.text)
    memory.decisions.accept(kept.id)
    release("decisions in passing", derive=lambda event, before: [])
    memory.ingest()
    assert [(each.id, each.question.text) for each in memory.decisions.list()] == [(kept.id, "Which queue?")]


def test_what_outlived_its_expired_events_is_not_retired(memory, release, home, clock):
    stock(memory)
    write(home / ".config/lorepath/lorepath.yaml", "profiles: {conversation: {retention: 30d}}")
    clock.advance(60)
    assert memory.gc().episodes == 4
    before = of_kind(memory, "episode").keys()
    release("corrections")
    release("episodes")
    memory.ingest()
    assert of_kind(memory, "correction").keys() == set(SAID)
    assert of_kind(memory, "episode").keys() == before


@pytest.mark.both_engines
def test_an_interrupted_backfill_resumes_and_a_finished_one_is_not_repeated(memory, release, monkeypatch):
    stock(memory)
    monkeypatch.setattr(deriver_loop, "_BATCH", 1)
    heard = []

    def failing_once(event, before):
        if event.text in SAID:
            heard.append(event.text)
            if len(heard) == 3:
                raise KeyboardInterrupt
        return shouting(event, before)

    release("corrections", derive=failing_once)
    with pytest.raises(KeyboardInterrupt):
        memory.ingest()
    assert of_kind(memory, "correction").keys() == {SAID[0].upper(), SAID[1].upper(), *SAID[2:]}
    memory.ingest()
    memory.ingest()
    assert heard == [*SAID[:3], *SAID[2:]]


def test_another_owners_threads_are_not_backfilled_into_this_persona(memory, store, release, monkeypatch):
    stock(memory)
    monkeypatch.setenv("LOREPATH_OWNER", "someone-else")
    with lorepath.open(store, project="shop") as theirs:
        theirs.ingest()
        assert theirs.persona.observations() == []


def test_an_episode_is_made_again_under_its_id(memory, release, monkeypatch):
    memory.ingest(write_lines("log.jsonl", WORK))
    old = memory.threads.compact("s1")
    episode_of = episodes.episode_of
    monkeypatch.setattr(episodes, "episode_of", lambda *given: replace(episode_of(*given), text="Worded anew."))
    memory.ingest()
    assert memory.show(old.id).text == old.text
    release("episodes")
    memory.ingest()
    assert memory.show(old.id).text == "Worded anew."


def test_a_new_event_deriver_is_one_row(memory, release):
    stock(memory)

    def ports(event, before):
        if "port" in event.text:
            links = (Link("derived_from", event.id),)
            yield Node(
                id=make_id(event.id, "port"),
                kind="fact",
                origin="tool",
                text=event.text,
                links=links,
                **citation_fields(event),
            )

    release("ports", EventDeriver("ports", 1, ports, ("fact",)))
    memory.ingest()
    memory.threads.append("live", "Open port 22")
    assert of_kind(memory, "fact").keys() == {SAID[2], "Open port 22"}


@pytest.mark.both_engines
def test_a_new_project_deriver_is_one_row_and_runs_when_its_grounds_change(memory, release):
    stock(memory)
    runs = []

    def tally(workspace, graph, project):
        runs.append(text := f"{len(graph.of_kind('thread'))} threads")
        return [Node(id=make_id(project, text), kind="shop:tally", origin="tool", text=text)]

    release("tally", ProjectDeriver("tally", 1, tally, makes=("shop:tally",), reads=("thread",)))
    memory.ingest()
    memory.remember("Staging is rebuilt on Mondays.")
    memory.ingest()
    memory.sessions.capture(str(chat("new.jsonl", "Hello there", thread="new")))
    assert runs == ["4 threads"]
    memory.ingest()
    assert of_kind(memory, "shop:tally").keys() == {"5 threads"}


def test_an_interrupted_project_deriver_keeps_its_batches_and_writes_only_the_rest(memory, release, monkeypatch):
    stock(memory)
    notes = [Node(id=make_id(text), kind="shop:note", origin="tool", text=text) for text in "abcd"]
    release("notes", ProjectDeriver("notes", 1, lambda *given: notes, makes=("shop:note",)))
    monkeypatch.setattr(deriver_loop, "_BATCH", 1)
    put = Writer.put

    def interrupted(writer, scope, nodes, *more, **options):
        if notes[2] in (nodes := list(nodes)):
            raise KeyboardInterrupt
        return put(writer, scope, nodes, *more, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Writer, "put", interrupted)
        memory.ingest()
    assert of_kind(memory, "shop:note").keys() == {"a", "b"}
    before = memory.status().events
    memory.ingest()
    assert of_kind(memory, "shop:note").keys() == set("abcd")
    assert memory.status().events == before + 2


def test_an_accepted_decision_keeps_a_part_that_falls_in_a_later_batch(memory, release, monkeypatch):
    stock(memory)
    monkeypatch.setattr(deriver_loop, "_BATCH", 1)

    def asking(question):
        part = Node(id=make_id("q"), kind="question", origin="tool", text=question, within=make_id("d"))
        whole = Node(id=part.within, kind="decision", origin="tool", text="Use cents", status="proposed")
        return lambda *given: [whole, part]

    release("money", ProjectDeriver("money", 1, asking("Which unit?"), makes=("shop:none",)))
    memory.ingest()
    memory.decisions.accept(make_id("d"))
    release("money", derive=asking("Which currency?"))
    memory.ingest()
    assert memory.show(make_id("q")).text == "Which unit?"
