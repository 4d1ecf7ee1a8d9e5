"""A forgetting takes no more from another machine than it would have taken there."""

import pytest

from tests.admin.stocked import TALK, found
from tests.admin.sync.machines import decrypted, settle
from tests.surroundings import chat


def read(machine, project, thread, *messages):
    with machine.open(project=project) as memory:
        memory.ingest([chat(machine.home / f"{project}-{thread}.jsonl", *messages, thread=thread)])


def homes(machine, word):
    hits = machine.search(word, k=50, all_projects=True)
    return sorted(each.namespace.project for each in hits if each.kind == "turn" and word in each.text)


@pytest.mark.parametrize("case", ["synced before", "synced after", "read on the other"])
def test_the_same_message_in_another_project_outlives_a_forgotten_project(laptop, desktop, machine, case):
    read(laptop, "shop", "t1", *TALK)
    read(desktop if case == "read on the other" else laptop, "zoo", "t2", *TALK[:2])
    if case == "synced before":
        settle(laptop, desktop)
    laptop.forget(project="shop")
    settle(laptop, desktop)
    newcomer = machine("newcomer")
    newcomer.join(laptop)
    for each in (laptop, desktop, newcomer):
        assert (homes(each, "tapir"), each.has("ibex")) == (["zoo"], False)


@pytest.mark.parametrize("way", ["sync", "import"])
def test_another_thread_keeps_a_line_that_a_forgotten_thread_had_too(laptop, desktop, tmp_path, way):
    for thread, last in (("t1", "Then the ibex."), ("t2", "Then the heron.")):
        read(laptop, "shop", thread, *TALK[:2], last)
    settle(laptop, desktop)
    with laptop.open(project="shop") as memory:
        memory.forget(thread=found(memory, "ibex", "turn").namespace.thread)
    if way == "import":
        laptop.export(tmp_path / "log.jsonl", all_projects=True)
        desktop.import_log(tmp_path / "log.jsonl")
    else:
        settle(laptop, desktop)
    for each in (laptop, desktop):
        assert (homes(each, "tapir"), each.has("ibex")) == (["shop"], False)


@pytest.mark.parametrize("is_synced_before", [False, True])
def test_a_forgotten_projects_session_goes_where_another_machine_put_it_elsewhere(laptop, machine, is_synced_before):
    other = machine("desktop", project="depot")
    laptop.ingest([chat(laptop.home / "talk.jsonl", *TALK)])
    other.ingest([chat(other.home / "talk.jsonl", *TALK[:2])])
    other.join(laptop)
    if is_synced_before:
        settle(laptop, other)
    laptop.forget(project="shop")
    laptop.sync()
    assert not laptop.has("tapir")
    settle(other, laptop)
    assert not (laptop.has("tapir") or other.has("tapir") or b"tapir" in decrypted(laptop.folder, laptop.sync_key()))
