"""Whatever is done, in whatever order: a forgotten word is in no byte, and every other message is there once."""

import os
import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import lorepath
from tests.faults.processes import SOAK
from tests.ingest.planted import claude_session
from tests.surroundings import Clock, Repository, stored_bytes

# Each word is in one text, and is its own stem. One session began in the repository, and one elsewhere.
SESSIONS = {"home": ["quokka", "narwhal", "pangolin", "tapir"], "away": ["axolotl", "ocelot", "marmot", "gecko"]}
NOTE = ["lemur", "wombat"]
MESSAGES = [word for words in SESSIONS.values() for word in words]
STEPS = 2000 if SOAK else 75


class Person(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=Path.cwd().parent))
        os.environ["HOME"] = str(self.folder / "home")
        self.store, self.clock = self.folder / "memory.db", Clock()
        self.repo, self.note = Repository(self.folder / "shop"), "note.md"
        self.repo.commit(
            files={self.note: "".join(f"# Part {n}\n\nThe {w} is kept in room {n}.\n\n" for n, w in enumerate(NOTE))}
        )
        history = self.folder / "home/.claude/projects/any"
        self.files = {name: history / f"{name}.jsonl" for name in SESSIONS}
        self.lengths = dict.fromkeys(SESSIONS, 2)
        for name in SESSIONS:
            self.write(name)
        self.read, self.forgotten, self.exports, self.renames = set(), set(), [], 0

    def teardown(self):
        shutil.rmtree(self.folder)

    def opened(self, project=None):
        return lorepath.open(self.store, project=project, cwd=self.repo.root, clock=self.clock)

    def said(self, name):
        return SESSIONS[name][: self.lengths[name]]

    def write(self, name):
        texts = [f"No, feed the {word} instead" for word in self.said(name)]
        claude_session(self.files[name], self.repo.root if name == "home" else "/work/zoo", *texts, session=name)

    def hits(self, word):
        with self.opened() as memory:
            found = memory.search(word, 20, all_projects=True)
        return [each for each in found if each.kind in ("turn", "section") and word in each.text]

    @initialize(name=st.sampled_from(list(SESSIONS)), project=st.sampled_from([None, "shop", "other"]))
    def begin(self, name, project):
        # Two projects that are both named for a file each get it, so one history names only one.
        self.named = project or "other"
        self.ingest_file(name, project is not None, False)

    @rule(name=st.sampled_from(list(SESSIONS)), named=st.booleans(), reread=st.booleans())
    def ingest_file(self, name, named, reread):
        with self.opened(self.named if named else None) as memory:
            memory.ingest(self.files[name], reread=reread)
        self.read.update(self.said(name))

    @rule(named=st.booleans(), reread=st.booleans(), history=st.booleans(), everything=st.booleans())
    def ingest(self, named, reread, history, everything):
        with self.opened(self.named if named else None) as memory:
            memory.ingest(reread=reread, history=history, all_projects=everything)

    @rule(name=st.sampled_from(list(SESSIONS)))
    def talk_on(self, name):
        self.lengths[name] = min(self.lengths[name] + 1, 4)
        self.write(name)

    @rule(what=st.sampled_from(["note", "committed note", *SESSIONS]))
    def rename(self, what):
        self.renames += 1
        if what in SESSIONS:
            self.files[what] = self.files[what].rename(self.files[what].with_name(f"{what}{self.renames}.jsonl"))
            return
        self.repo.git("mv", self.note, name := f"note{self.renames}.md")
        self.note = name
        if what == "committed note":
            self.repo.commit()

    @rule(position=st.integers(0, 2))
    def merge(self, position):
        with self.opened() as memory:
            others = [each.name for each in memory.projects.list() if not each.current]
            if others:
                memory.projects.merge(others[position % len(others)])

    @rule()
    def export(self):
        self.exports.append(self.folder / f"export{len(self.exports)}.jsonl")
        with self.opened() as memory:
            memory.export(self.exports[-1])
        assert not any(word.encode() in self.exports[-1].read_bytes() for word in self.forgotten)

    @precondition(lambda self: self.exports)
    @rule(position=st.integers(0, 3))
    def import_an_export(self, position):
        with self.opened() as memory:
            memory.import_log(self.exports[position % len(self.exports)])

    @rule()
    def move_to_a_new_store(self):
        self.export()
        self.store = self.folder / f"store{len(self.exports)}.db"
        self.import_an_export(len(self.exports) - 1)

    @rule(word=st.sampled_from([*MESSAGES, *NOTE]), by=st.sampled_from(["id", "id", "source", "thread"]))
    def forget(self, word, by):
        if not (hits := self.hits(word)):
            return
        session = next((name for name, words in SESSIONS.items() if word in words), None)
        with self.opened() as memory, suppress(lorepath.NotFoundError):  # Its new name may not have been read yet.
            if by == "id":
                memory.forget(hits[0].id, all_projects=True)
            elif by == "thread" and session:
                memory.forget(thread=hits[0].namespace.thread, all_projects=True)
            else:
                memory.forget(source=str(self.files.get(session, self.note)), all_projects=True)
            self.forgotten.update([word] if by == "id" else SESSIONS.get(session, NOTE))

    @rule()
    def gc(self):
        with self.opened() as memory:
            memory.gc(all_projects=True)

    @invariant()
    def nothing_forgotten_is_stored(self):
        held = stored_bytes(self.store)
        assert [word for word in self.forgotten if word.encode() in held] == []

    @invariant()
    def every_other_message_is_there_once(self):
        with self.opened() as memory:
            hits = memory.search("feed", 50, memory="conversation", all_projects=True)
            assert memory.doctor().problems == ()
        counts = Counter(word for each in hits for word in MESSAGES if word in each.text)
        self.read |= counts.keys()
        assert counts == dict.fromkeys(self.read - self.forgotten, 1)


@pytest.mark.long_form
def test_forgetting_holds_in_any_order():
    run_state_machine_as_test(Person, settings=settings(max_examples=STEPS // 15, stateful_step_count=15))
