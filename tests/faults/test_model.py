"""Random operations on a real store, against a dictionary of what it should hold."""

import itertools

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

import lorepath
from tests.admin.stocked import own_blueprint
from tests.faults.processes import SOAK

WORDS = ("heron", "otter", "bison", "finch")
RETENTION_DAYS = 10
words, threads, positions = st.sampled_from(WORDS), st.sampled_from("ab"), st.integers(0, 50)


class Machine(RuleBasedStateMachine):
    """Each run has a project of its own in the one store. Turns expire, and notes do not."""

    def __init__(self, store, clock, folder, project, steps):
        super().__init__()
        self.open = lambda: lorepath.open(store, project=project, clock=clock)
        self.memory, self.clock, self.steps = self.open(), clock, steps
        self.export = folder / f"{project}.jsonl"
        self.notes, self.turns, self.serials = {}, {}, itertools.count()

    def text_with(self, word):
        return f"{word} {next(self.serials)}"

    def teardown(self):
        assert self.memory.doctor().problems == ()
        self.memory.close()

    @rule(word=words)
    def remember(self, word):
        self.notes[self.memory.remember(self.text_with(word))] = word

    @rule(word=words, thread=threads)
    def append(self, word, thread):
        self.turns[self.memory.threads.append(thread, self.text_with(word))] = word

    @precondition(lambda self: self.turns)
    @rule(position=positions)
    def branch(self, position):
        event = list(self.turns)[position % len(self.turns)]
        self.memory.threads.branch(self.memory.show(event).namespace.thread, event)

    @precondition(lambda self: self.notes or self.turns)
    @rule(position=positions)
    def forget(self, position):
        held = [*self.notes, *self.turns]
        chosen = held[position % len(held)]
        self.memory.forget(chosen)
        (self.notes if chosen in self.notes else self.turns).pop(chosen)

    @rule()
    def outwait_retention(self):
        self.clock.advance(RETENTION_DAYS + 1)
        self.turns.clear()

    @rule()
    def gc(self):
        self.memory.gc()

    @rule(word=words)
    def save_a_package(self, word):
        self.memory.recall(word, save=True)

    @rule()
    def export_or_import(self):
        (self.memory.import_log if self.export.exists() else self.memory.export)(self.export)

    @rule(rebuild=st.booleans())
    def reopen(self, rebuild):
        self.memory.close()
        self.memory = self.open()
        if rebuild:
            assert self.memory.doctor().problems == ()
            assert self.memory.doctor(rebuild=True).ok

    @invariant()
    def search_finds_what_the_model_holds(self):
        next(self.steps)
        for word in WORDS:
            hits = self.memory.search(word, k=1000)
            found = {each.id for each in hits if each.kind in ("fact", "turn") and word in each.text}
            assert found == {key for key, said in (self.notes | self.turns).items() if said == word}


@pytest.mark.both_engines
def test_the_store_behaves_like_its_model(store, engine, clock, home, tmp_path, tell):
    own_blueprint(home, conversation=f"retention: {RETENTION_DAYS}d")
    runs, steps = itertools.count(), itertools.count()
    quick = {"sqlite": 4, "postgres": 2}[engine]
    length = settings(max_examples=30 if SOAK else quick, stateful_step_count=50 if SOAK else 25, phases=["generate"])
    run_state_machine_as_test(lambda: Machine(store, clock, tmp_path, f"run{next(runs)}", steps), settings=length)
    tell(f"{next(runs)} runs of random operations, {next(steps)} steps: 0 differences from the model")
