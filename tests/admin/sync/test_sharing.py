"""What travels, what stays, and how machines come to agree."""

import shutil

import pytest

from lorepath.admin.sync import derivation
from lorepath.api.group import workspace_of
from lorepath.store.thread_moves import move_thread
from tests.admin.stocked import TALK, found, own_blueprint, stock
from tests.admin.sync.machines import decrypted, files_in, settle
from tests.memories.notes.agents import Agent, bad, edit, no_stat, ok
from tests.surroundings import Repository, chat, write


def clone(machine, original, remote=None):
    Repository(original.checkout, init=False).git("clone", "-q", ".", machine.checkout)
    repo = Repository(machine.checkout)
    repo.git("remote", *(("set-url", "origin", remote) if remote else ("remove", "origin")))
    return repo


def projects_of(machine):
    with machine.open() as memory:
        return memory.projects.list()


def test_a_clone_at_another_path_is_the_same_project_and_reads_its_own_documents(laptop, machine):
    with laptop.open() as memory:
        stock(memory, Repository(laptop.checkout))
        memory.remember("I like okapi tea.", user=True)
    other = machine("desktop", project="renamed", owner="a.lovelace")
    clone(other, laptop)
    assert laptop.sync().sent == other.join(laptop).received > 0
    assert other.texts("okapi") == ["I like okapi tea."]
    assert other.texts("ibex") == laptop.texts("ibex") != []
    assert not other.has("quokka")
    other.ingest()
    assert [each.id for each in other.recall("axolotl ibex").items] == [
        e.id for e in laptop.recall("axolotl ibex").items
    ]
    assert [each.folders for each in projects_of(other)] == [(other.checkout.as_posix(),)]
    assert other.sync().sent == 0


def test_a_sync_with_nothing_new_writes_nothing(laptop, desktop):
    laptop.remember("The gate is blue.")
    settle(laptop, desktop)
    before = files_in(laptop.folder), files_in(laptop.home), files_in(desktop.home)
    results = [each.sync() for each in (laptop, desktop)]
    assert [(each.sent, each.received, each.erased) for each in results] == [(0, 0, 0)] * 2
    assert (files_in(laptop.folder), files_in(laptop.home), files_in(desktop.home)) == before


@pytest.mark.parametrize("is_synced_between", [False, True])
def test_a_session_that_both_read_is_stored_once(laptop, desktop, is_synced_between):
    laptop.ingest([chat(laptop.home / "here.jsonl", *TALK)])
    settle(*(laptop, desktop) * is_synced_between)
    desktop.ingest([chat(desktop.home / "there.jsonl", *TALK[:2])])
    desktop.ingest(reread=True)
    settle(laptop, desktop)
    assert desktop.texts("tapir") == laptop.texts("tapir") == [TALK[1]]
    assert desktop.texts("complete") == laptop.texts("complete") == [TALK[3]]
    assert desktop.shared_graph() == laptop.shared_graph()


def test_a_verdict_replaces_the_one_that_it_follows_though_its_clock_is_behind(laptop, desktop):
    with laptop.open() as memory:
        decision, note = memory.decisions.record("Use queues"), memory.notes.add("Mind the gap.", always=True)
        memory.notes.dismiss(note)
    settle(laptop, desktop)
    with desktop.open() as memory:
        assert memory.notes.list() == []
        memory.decisions.reject(decision)
        memory.notes.restore(note)
    settle(desktop, laptop)
    with laptop.open() as memory:
        assert (memory.show(decision).status, [each.id for each in memory.notes.list()]) == ("rejected", [note])


def test_of_two_verdicts_an_approval_stands_and_otherwise_the_later(laptop, desktop):
    laptop.ingest([chat(laptop.home / "talk.jsonl", *TALK)])
    with laptop.open() as memory:
        decision, correction = memory.decisions.record("Use queues"), found(memory, "ibex", "correction").id
    settle(laptop, desktop)
    with desktop.open() as memory:
        preference = memory.persona.approve(correction)
        memory.decisions.accept(decision)
    with laptop.open() as memory:
        memory.persona.reject(correction)
        memory.decisions.reject(decision)
    settle(laptop, desktop)
    for machine in (laptop, desktop):
        statuses = [machine.show(each).status for each in (correction, preference, decision)]
        assert statuses == ["approved", "active", "rejected"]


def test_lessons_are_derived_again_but_not_those_about_the_other_machine(laptop, desktop):
    missing = bad("python build.py", "bash: python: command not found"), ok("python3 build.py")
    with laptop.open() as memory:
        Agent(memory, laptop.checkout).session(*no_stat(), *missing, times=3)
        lessons = {each.details.get("about") == "machine": each for each in memory.lessons}
    settle(laptop, desktop)
    with desktop.open() as memory:
        assert len(lessons) == 2
        assert [each.text for each in memory.lessons] == [lessons[False].text]
        memory.lessons.dismiss(lessons[False].id)
    settle(desktop, laptop)
    with laptop.open() as memory:
        assert [each.id for each in memory.lessons] == [lessons[True].id]


def test_a_follow_up_is_dismissed_under_every_login(laptop, machine):
    desktop = machine("desktop", owner="a.lovelace")
    desktop.join(laptop)
    repo = Repository(laptop.checkout)
    repo.commit("Start the shop", {"src/cart.py": "a\n", "CHANGELOG.md": "a\n"})
    clone(desktop, laptop)
    with laptop.open() as memory:
        agent = Agent(memory, laptop.checkout)
        for request in ("update the changelog", "note that for our users", "commit and update changelog"):
            agent.session(edit(), request, edit("CHANGELOG.md"))
        assert len(list(memory.notes)) == 1
    settle(laptop, desktop)
    with desktop.open() as memory:
        (note,) = memory.notes
        memory.notes.dismiss(note.id)
    settle(desktop, laptop)
    with laptop.open() as memory:
        assert not list(memory.notes)


def test_a_branch_is_followed_everywhere(laptop, desktop):
    with laptop.open() as memory:
        first = memory.threads.append("plan", "Start.")
        memory.threads.append("plan", "Go left.")
    settle(laptop, desktop)
    with desktop.open() as memory:
        memory.threads.branch("plan", first)
        memory.threads.append("plan", "Go right.")
    settle(desktop, laptop)
    assert laptop.shared_graph() == desktop.shared_graph()
    assert -1 in {step for *_, step in laptop.shared_graph().values()}


def test_a_moved_session_moves_everywhere_with_what_only_the_other_machine_had_read(laptop, desktop):
    laptop.ingest([chat(laptop.home / "talk.jsonl", *TALK[:2])])
    settle(laptop, desktop)
    desktop.ingest([chat(desktop.home / "talk.jsonl", *TALK)])
    with laptop.open() as memory, laptop.open(project="depot") as depot:
        thread = found(memory, "tapir", "turn").namespace.thread
        with workspace_of(depot).write() as writer:
            move_thread(writer, thread, workspace_of(memory).project, workspace_of(depot).project)
    settle(desktop, laptop)
    for machine in (laptop, desktop):
        hits = machine.search("ocelot tapir ibex complete", all_projects=True)
        assert ({each.namespace.project for each in hits}, len(hits) >= 4) == ({"depot"}, True)


@pytest.mark.parametrize("how", ["exclude", "keep_local"])
def test_a_project_stays_here_until_that_is_undone(laptop, desktop, how):
    with laptop.open(project="diary") as memory:
        memory.remember("The okapi sleeps.")
        getattr(memory.projects, how)()
        assert "diary" in memory.sync().notices[0]
        assert not any(each in decrypted(laptop.folder, memory.sync_key()) for each in (b"okapi", b"diary"))
        getattr(memory.projects, how)(**{"excluded" if how == "exclude" else "kept": False})
    settle(laptop, desktop)
    assert desktop.has("okapi")


def test_an_excluded_project_takes_nothing_in_until_that_is_undone(laptop, desktop):
    with desktop.open() as memory:
        memory.projects.exclude()
    laptop.remember("The okapi sleeps.")
    settle(laptop, desktop)
    assert not desktop.has("okapi")
    with desktop.open() as memory:
        memory.projects.exclude(excluded=False)
    assert desktop.sync().received == 1


def test_each_machines_blueprint_governs_what_leaves_and_what_arrives(laptop, desktop):
    own_blueprint(laptop.home, knowledge="export: deny")
    rules = own_blueprint(desktop.home, reasoning="import: deny")
    with laptop.open() as memory:
        memory.remember("The okapi sleeps.")
        memory.decisions.record("Use gerbils")
    settle(laptop, desktop)
    assert b"okapi" not in decrypted(laptop.folder, laptop.sync_key())
    assert not desktop.has("gerbils")
    rules.unlink()
    desktop.sync()
    assert desktop.has("gerbils")


def test_expiry_does_not_travel(laptop, desktop):
    laptop.ingest([chat(laptop.home / "talk.jsonl", *TALK, day="2020-01-01")])
    settle(laptop, desktop)
    own_blueprint(laptop.home, conversation="retention: 30d")
    assert laptop.gc().expired
    settle(laptop, desktop)
    assert TALK[1] in desktop.texts("tapir")
    assert TALK[1] not in laptop.texts("tapir")


def test_repositories_from_one_template_stay_apart(laptop, desktop):
    repo = Repository(laptop.checkout)
    repo.commit(files={"README.md": "A template."})
    repo.git("remote", "add", "origin", "https://example.com/ada/shop.git")
    clone(desktop, laptop, "https://example.com/ada/blog.git")
    laptop.remember("The okapi sleeps.")
    desktop.remember("The gerbil wakes.")
    settle(laptop, desktop)
    assert [each.text for each in desktop.search("okapi gerbil")] == ["The gerbil wakes."]
    assert [each.text for each in laptop.search("okapi gerbil")] == ["The okapi sleeps."]
    assert desktop.texts("okapi") and laptop.texts("gerbil")


def test_a_project_that_has_another_key_on_each_machine_becomes_one(laptop, desktop):
    desktop.remember("The gerbil wakes.")  # It is named after its folder, which is no repository yet.
    Repository(laptop.checkout).commit(files={"README.md": "A shop."})
    shutil.copytree(laptop.checkout, desktop.checkout, dirs_exist_ok=True)
    for machine in (laptop, desktop):
        machine.ingest()
        machine.ingest([chat(machine.home / "talk.jsonl", *TALK)])
    assert projects_of(laptop)[0].key != projects_of(desktop)[0].key
    settle(laptop, desktop)
    for machine in (laptop, desktop):
        assert [each.name for each in projects_of(machine)] == ["shop"]
        assert [each.text for each in machine.search("gerbil")] == ["The gerbil wakes."]
        assert machine.texts("tapir") == [TALK[1]]
    with laptop.open() as memory:
        memory.forget(thread=found(memory, "tapir", "turn").namespace.thread)
    settle(laptop, desktop)
    assert not (laptop.has("tapir") or desktop.has("tapir"))
    assert b"tapir" not in decrypted(laptop.folder, laptop.sync_key())


def test_reading_a_file_again_retires_nothing_that_another_machine_read_at_that_path(laptop, desktop, tmp_path):
    laptop.ingest([chat(tmp_path / "chats.jsonl", "The okapi sleeps.", thread="a")])
    settle(laptop, desktop)
    desktop.ingest([chat(write(tmp_path / "chats.jsonl", ""), "The gerbil wakes.", thread="b")])
    desktop.ingest(reread=True)
    settle(desktop, laptop)
    assert laptop.texts("okapi") == desktop.texts("okapi") == ["The okapi sleeps."]


def test_a_little_more_in_a_large_project_is_derived_by_the_next_session(laptop, desktop, monkeypatch):
    monkeypatch.setattr(derivation, "_MANY_THREADS", 1)
    monkeypatch.setattr(derivation, "_GROWTH", 0.9)
    with laptop.open() as memory:
        agent = Agent(memory, laptop.checkout)
        agent.session(ok("ls"), times=3)
        settle(laptop, desktop)
        agent.session(*no_stat(), times=3)
        taught = agent.lessons
    settle(laptop, desktop)
    with desktop.open() as memory:
        assert Agent(memory).lessons == []
        memory.sessions.start("next")
        assert Agent(memory).lessons == taught != []


def test_a_session_that_each_machine_put_in_another_project_is_kept_once(laptop, machine):
    other = machine("desktop", project="depot")
    laptop.ingest([chat(laptop.home / "talk.jsonl", *TALK[:2])])
    other.ingest([chat(other.home / "talk.jsonl", *TALK)])
    other.join(laptop)
    settle(laptop, other)
    for each in (laptop, other):
        assert (each.texts("tapir"), each.texts("complete")) == ([TALK[1]], [TALK[3]])


def test_a_verdict_on_a_request_carries_no_words_of_a_project_that_is_kept_local(laptop, desktop):
    for day, project in enumerate(("shop", "diary") * 3, 1):
        with laptop.open(project=project) as memory:
            said = f"Always run the okapi linter before you commit, said in the {project}."
            memory.ingest([chat(laptop.home / f"{day}.jsonl", "Go.", "Done.", said, thread=day, day=f"2026-05-0{day}")])
    with laptop.open() as memory:
        memory.projects.keep_local("diary")
        memory.persona.reject(memory.persona.review()[0].id)
    settle(laptop, desktop)
    assert b"in the diary" not in decrypted(laptop.folder, laptop.sync_key())
    with desktop.open() as memory:
        assert (desktop.has("in the shop"), memory.persona.review()) == (True, [])
