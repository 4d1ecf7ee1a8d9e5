"""Three machines with skewed clocks write, forget, sync and are killed, while a carrier delivers late and in part."""

import os
import shutil
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

import lorepath
from lorepath.store.sqlite import Sqlite
from tests.admin.sync.machines import Machine, decrypted, files_in
from tests.faults.processes import SOAK
from tests.surroundings import chat, write

TIMES = {"first": "2026-06-01T12:00:00Z", "behind": "2026-05-31T01:00:00Z", "ahead": "2027-01-01T00:00:00Z"}
WHO, CHOICE = st.integers(0, 2), st.integers(0, 63)


class Killed(BaseException):
    pass


def session(number):
    """A session that every machine may read. Each message has a word of its own, and the third is a correction."""
    words = [f"zq{number}x{line}w" for line in range(5)]
    wordings = ("Move the {} invoices.", "I used the {} script.", "No, never use that, always use {}.", "{}.", "{}.")
    return words, [wording.format(word) for wording, word in zip(wordings, words, strict=True)]


class ThreeMachines(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp(dir=Path.cwd()))
        self.machines = [Machine(self.root, name, self.root / f"{name}-copy", time=at) for name, at in TIMES.items()]
        self.written, self.deleted = {}, {each: set() for each in self.machines}
        self.had = {each: set() for each in self.machines}
        self.acknowledged, self.forgotten, self.notes, self.decisions = set(), set(), [], []
        first = self.machines[0]
        first.sync(first.folder)
        self.key = first.sync_key()
        for machine in self.machines[1:]:
            machine.join(first)
        for machine in self.machines:
            self.written |= files_in(machine.folder)

    @initialize(choice=CHOICE)
    def begin(self, choice):
        """Give even a short run verdicts that disagree, and a machine that has yet to hear of a forgotten text."""
        for what in ("fact", "note", "decision", "decision"):
            self.write(0, what)
        self.read_session(0, 0, 4)
        self.hand_over(0, 1)
        self.judge(1, 0, yes=False)
        self.judge(1, 1, yes=False)
        self.judge(0, 1, yes=True)
        self.forget(1, choice, whole=False)
        self.hand_over(1, 2)

    def word(self):
        self.acknowledged.add(word := f"zq{len(self.acknowledged)}y")
        return word

    @rule(who=WHO, what=st.sampled_from(("fact", "note", "decision")))
    def write(self, who, what):
        with self.machines[who].open() as memory:
            if what == "fact":
                memory.remember(f"The gate is {self.word()}.")
            elif what == "note":
                self.notes.append(memory.notes.add(self.word(), always=True))
            else:
                self.decisions.append(memory.decisions.record(f"Use {self.word()}"))

    @rule(who=WHO, number=st.integers(0, 1), length=st.integers(2, 5))
    def read_session(self, who, number, length):
        machine, (words, messages) = self.machines[who], session(number)
        path = machine.home / f"{number}.jsonl"
        length = max(length, len(path.read_text().splitlines()) if path.exists() else 0)
        machine.ingest([chat(path, *messages[:length], thread=f"t{number}", day=f"2026-05-2{number}")])
        self.acknowledged.update(words[:length])

    @rule(who=WHO, choice=CHOICE, yes=st.booleans())
    def judge(self, who, choice, yes):
        with self.machines[who].open() as memory:
            proposals = [each.id for each in memory.search("never always", k=20) if each.kind == "correction"]
            verdicts = [
                *((memory.notes.restore if yes else memory.notes.dismiss, each) for each in self.notes),
                *((memory.decisions.accept if yes else memory.decisions.reject, each) for each in self.decisions),
                *((memory.persona.approve if yes else memory.persona.reject, each) for each in sorted(proposals)),
            ]
            for give, item in verdicts[choice % 2 :: 2]:
                with suppress(lorepath.NotFoundError, lorepath.InputError):  # It has not come, or was settled so.
                    give(item)

    @rule(who=WHO, choice=CHOICE, whole=st.booleans())
    def forget(self, who, choice, whole):
        machine = self.machines[who]
        known = [word for word in sorted(self.acknowledged) if machine.has(word)]
        word = known[choice % len(known)] if known else "nothing"
        for hit in machine.search(word):
            if hit.kind in ("fact", "note", "decision", "turn") and word in f"{hit.title} {hit.text}":
                is_thread = whole and hit.kind == "turn"
                machine.forget(**{"thread": hit.namespace.thread} if is_thread else {"ids": hit.id})
                self.forgotten.update(session(int(word[2]))[0] if is_thread else [word])
                return

    @rule(who=WHO, killed_at=st.none() | st.integers(0, 8))
    def sync(self, who, killed_at=None):
        """A kill comes before a commit, or before a file takes its name or is deleted."""
        machine, steps = self.machines[who], count()
        before, gone = files_in(machine.folder), {word for word in self.forgotten if self.knows_of(machine, word)}

        def fatal(step):
            def run(*arguments, **options):
                if next(steps) == killed_at:
                    raise Killed
                return step(*arguments, **options)

            return run

        with (
            mock.patch.object(Sqlite, "commit", fatal(Sqlite.commit)),
            mock.patch.object(os, "replace", fatal(os.replace)),
            mock.patch.object(os, "unlink", fatal(os.unlink)),
            suppress(Killed),
        ):
            machine.sync()
        after = files_in(machine.folder)
        assert all(after[name] == before[name] for name in after.keys() & before.keys())
        new = {name: after[name] for name in after.keys() - before.keys() if not name.endswith(".partial")}
        assert self.written.keys().isdisjoint(new)
        self.written |= new
        self.deleted[machine] |= before.keys() - after.keys()
        assert not any(map(machine.has, gone))
        self.was_killed = killed_at is not None and next(steps) > killed_at

    def knows_of(self, machine, word):
        """Whether the machine has had the word, and has erased it."""
        had = self.had[machine]
        had.update([word] if machine.has(word) else [])
        return word in had and not machine.has(word)

    @rule(source=WHO, sink=WHO, arriving=st.integers(0, 255), cut=st.booleans())
    def carry(self, source, sink, arriving=255, cut=False):
        """Deliver some of the files and deletions, each by one bit of `arriving`, and perhaps half of the last file."""
        source, sink = self.machines[source], self.machines[sink]
        theirs, ours = files_in(source.folder), files_in(sink.folder)
        due = [name for name, content in self.written.items() if theirs.get(name) == content != ours.get(name)]
        due = [name for name in due if name not in self.deleted[sink]]
        due += [name for name in self.written if name in self.deleted[source] - self.deleted[sink]]
        chosen = [name for place, name in enumerate(due) if arriving >> place % 8 & 1]
        for name in chosen:
            if name in self.deleted[source]:
                (sink.folder / name).unlink(missing_ok=True)
                self.deleted[sink].add(name)
            else:
                write(sink.folder / name, theirs[name][: 99 if cut and name == chosen[-1] else None])

    @rule(source=WHO, sink=WHO)
    def hand_over(self, source, sink):
        self.sync(source)
        self.carry(source, sink)
        self.sync(sink)

    @rule(who=WHO)
    def let_a_month_pass(self, who):
        self.machines[who].clock.advance(30)

    def teardown(self):
        for who in range(3):  # Each machine is killed at one step after another, and its files first come in part.
            self.write(who, "fact")
            for step in count():
                self.sync(who, killed_at=step)
                if not self.was_killed:
                    break
            self.carry(who, (who + 1) % 3)
            self.write(who, "fact")
            self.sync(who)
            self.carry(who, (who + 1) % 3, cut=True)
        for _ in range(6):
            before = [files_in(each.folder) for each in self.machines]
            for who in range(3):
                self.sync(who)
                self.carry(who, (who + 1) % 3)
                self.carry(who, (who + 2) % 3)
            if [files_in(each.folder) for each in self.machines] == before:
                break
        else:
            raise AssertionError("The machines keep writing.")
        newcomer = Machine(self.root, "newcomer", self.machines[0].folder)
        newcomer.join(self.machines[0])
        everyone = (*self.machines, newcomer)
        for machine in everyone:
            assert machine.shared_graph() == newcomer.shared_graph(), machine.name
            assert {word for word in self.acknowledged if machine.has(word)} == self.acknowledged - self.forgotten
            assert machine.doctor().problems == ()
            assert not [word for word in self.forgotten if word.encode() in decrypted(machine.folder, self.key)]
        shutil.rmtree(self.root)


@pytest.mark.long_form
def test_three_machines_converge_lose_nothing_and_bring_nothing_forgotten_back():
    examples, steps = (200, 50) if SOAK else (2, 20)
    phases = [Phase.generate]  # Ids and file names are random, so a smaller case need not fail again.
    run_state_machine_as_test(
        ThreeMachines, settings=settings(max_examples=examples, stateful_step_count=steps, phases=phases)
    )
