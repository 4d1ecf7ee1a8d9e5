"""Folders that only look like one project: those in a home of dotfiles, and clones of a template."""

import re
import shutil

import pytest

import lorepath
from tests.ingest.planted import claude_session, codex_session, texts
from tests.interfaces.hooks.host import Session
from tests.surroundings import Repository, write

TEMPLATE = "https://example.com/team/template.git"


@pytest.fixture
def at(store, clock):
    opened = {}

    def open_at(folder):
        if folder not in opened:
            opened[folder] = lorepath.open(store, cwd=folder, clock=clock)
        return opened[folder]

    yield open_at
    for memory in opened.values():
        memory.close()


def session(home, folder, animal, *more):
    file = home / ".claude/projects" / re.sub(r"\W|_", "-", str(folder)) / f"{animal}.jsonl"
    said = (f"Feed the {animal}.", "I will use pip.", f"No, don't use pip for the {animal}, use uv instead.", "Done.")
    return claude_session(file, folder, *said, *more, session=animal)


def kinds(memory, word, **options):
    return sorted(hit.kind for hit in memory.search(word, 50, **options))


def names(memory):
    return sorted(each.name for each in memory.projects.list())


@pytest.fixture
def dotfiles(home):
    files = {".config/nvim/README.md": "Ocelot keys.", "acme/.envrc": "layout python"}
    repository = Repository(home)
    repository.commit("Tune the ocelot", files)
    repository.git("remote", "add", "origin", "https://example.com/me/dotfiles.git")
    write(home / "acme/README.md", "Heron notes.")
    write(home / "acme-labs/README.md", "Stork notes.")
    return repository


def test_plain_folders_among_dotfiles_are_projects_of_their_own(dotfiles, home, at, store):
    at(home).ingest()
    Session(store, "one", cwd=home / "acme").turn("Feed the walrus on Mondays.")
    session(home, home / "gone", "narwhal")
    codex_session(home / ".codex/sessions/rollout-1.jsonl", home / "lost", "Otters.", remote="example.com:me/dotfiles")
    at(home / "acme-labs").ingest(history=True, all_projects=True)
    assert names(at(home)) == ["acme", "acme-labs", "gone", "home", "lost"]
    assert texts(at(home / "acme"), "walrus") and texts(at(home / "acme"), "heron")
    assert texts(at(home / "acme-labs"), "walrus narwhal otters heron ocelot") == []
    assert "walrus" not in Session(store, "two", cwd=home / "acme-labs").start()
    assert kinds(at(home / ".config/nvim"), "ocelot") == ["commit", "section"]
    assert texts(at(home), "walrus narwhal otters heron stork") == []


def test_a_repository_above_the_home_takes_no_plain_folder(home, at):
    Repository(home.parent).commit("Tune the ocelot")
    at(write(home / "acme/README.md", "Heron notes.").parent).ingest()
    assert (names(at(home / "acme")), texts(at(home / "acme"), "ocelot")) == (["acme"], [])


def test_a_new_folder_of_an_ordinary_repository_stays_in_it(dotfiles, home, at):
    Repository(home / "code").commit("Feed the walrus")
    at(write(home / "code/new/a.md", "New.").parent).ingest()
    assert (names(at(home / "code")), kinds(at(home / "code"), "walrus")) == (["code"], ["commit"])


@pytest.mark.parametrize("deleted", [False, True])
def test_sessions_that_the_dotfiles_took_go_to_their_folders(deleted, dotfiles, home, store, at, monkeypatch, tmp_path):
    animals = {"acme": "walrus", "acme-labs": "penguin", "gone": "narwhal", ".config/nvim": "lemur"}
    files = [session(home, home / name, animal) for name, animal in animals.items()]
    with monkeypatch.context() as elsewhere:  # It is then an ordinary repository, which has all its folders.
        elsewhere.setenv("HOME", str(tmp_path / "shop"))
        with lorepath.open(store, cwd=home / "acme") as mixed:
            mixed.ingest(files)
            # A habit or a request is counted over all of them, and so is counted anew.
            counted = ("habit", "request")
            before = {a: {hit.id for hit in mixed.search(a) if hit.kind not in counted} for a in animals.values()}
    for file in files if deleted else ():
        file.unlink()
    at(home / "acme").ingest()
    for name, animal in animals.items():
        found = at(home / name).search(" ".join(animals.values()), 50)
        assert {hit.id for hit in found} == before[animal]
    assert names(at(home)) == ["acme", "acme-labs", "gone", "home"]
    assert at(home).doctor().problems == ()


@pytest.fixture
def clones(tmp_path):
    template = Repository(tmp_path / "template")
    template.commit("Lay out the template", {"README.md": "A template."})

    def clone(name):
        template.git("clone", template.root, tmp_path / name)
        return Repository(tmp_path / name, init=False)

    return clone("acme"), clone("zenith")


@pytest.fixture
def siblings(clones, home, at):
    for each, animal in zip(clones, ("walrus", "penguin"), strict=True):
        each.git("remote", "remove", "origin")
        each.commit(f"House the {animal}", {"plan.md": f"The {animal} plan."})
        session(home, each.root, animal)
        at(each.root).ingest(history=True)
    assert names(at(clones[0].root)) == ["acme"]
    return clones


def publish(repository):
    repository.git("remote", "add", "origin", f"https://example.com/team/{repository.root.name}.git")


@pytest.mark.crossed
@pytest.mark.both_engines
@pytest.mark.parametrize(("order", "deleted"), [((0, 1), False), ((1, 0), True), ((0,), True), ((1,), False)])
def test_clones_of_a_template_part_with_what_is_theirs(order, deleted, siblings, home, at, engine):
    acme, zenith = (at(each.root) for each in siblings)
    before = kinds(zenith, "penguin")
    assert {"commit", "correction", "section", "turn"} <= set(before)
    if deleted:
        shutil.rmtree(home / ".claude")
    for number in order:
        publish(siblings[number])
        at(siblings[number].root).ingest()
    for memory in (acme, zenith):
        memory.ingest()
    assert names(acme) == ["acme", "zenith"]
    assert (kinds(acme, "walrus"), kinds(zenith, "penguin")) == (before, before)
    assert kinds(acme, "penguin") == kinds(zenith, "walrus") == kinds(acme, "penguin", as_of="2026-05-31") == []
    assert acme.doctor(rebuild=True).problems == ()
    assert kinds(zenith, "penguin") == before


def test_they_part_before_a_brief_can_quote_the_other(siblings, store):
    publish(siblings[0])
    brief = Session(store, "new", cwd=siblings[0].root).start()
    assert "walrus" in brief and "penguin" not in brief


def test_a_moved_session_goes_on_and_what_was_forgotten_stays_out(siblings, home, at):
    acme, zenith = (at(each.root) for each in siblings)
    for hit in zenith.search("penguin"):
        if hit.text in ("Feed the penguin.", "The penguin plan."):
            zenith.forget(hit.id)
    before = texts(zenith, "penguin")
    publish(siblings[1])
    acme.ingest()
    session(home, siblings[1].root, "penguin", "Now count the herons.")
    zenith.ingest()
    assert sorted(texts(zenith, "penguin herons")) == sorted([*before, "Now count the herons."])
    assert texts(acme, "penguin herons") == []


def test_a_merge_stands(siblings, at):
    acme, zenith = (at(each.root) for each in siblings)
    for each in siblings:
        publish(each)
    assert any("project merge zenith" in each for each in acme.ingest().notices)
    acme.projects.merge("zenith")
    assert zenith.ingest().notices == acme.ingest().notices == []
    assert names(acme) == ["acme"] and "turn" in kinds(acme, "penguin")


def test_an_excluded_project_parts_into_excluded_ones(siblings, at):
    acme = at(siblings[0].root)
    acme.projects.exclude()
    publish(siblings[1])
    acme.ingest()
    assert [each.excluded for each in acme.projects.list()] == [True, True]


def test_a_clone_that_moved_takes_the_sessions_of_its_old_folder(siblings, at, tmp_path):
    moved = Repository(siblings[1].root.rename(tmp_path / "nadir"), init=False)
    at(moved.root).ingest()
    publish(moved)
    at(moved.root).ingest()
    assert "turn" in kinds(at(moved.root), "penguin") and kinds(at(siblings[0].root), "penguin") == []


def test_a_later_clone_without_a_remote_never_joins(clones, at):
    for each in clones:
        each.git("remote", "remove", "origin")
    publish(clones[0])
    at(clones[0].root).remember("Feed the walrus.")
    assert texts(at(clones[1].root), "walrus") == []


@pytest.mark.parametrize("change", ["renamed", "fork", "removed"])
def test_real_clones_stay_one(change, clones, at):
    for each in clones:
        each.git("remote", "set-url", "origin", TEMPLATE)
        for log in (each.root / ".git/logs").rglob("HEAD"):  # As if it had been cloned from there.
            log.write_text(re.sub("clone: from .*", f"clone: from {TEMPLATE}", log.read_text()))
        at(each.root).ingest()
    second = clones[1]
    if change == "renamed":
        second.git("remote", "set-url", "origin", "https://example.com/team/renamed.git")
    elif change == "fork":
        second.git("remote", "rename", "origin", "upstream")
        second.git("remote", "add", "origin", "git@example.com:me/Template")
    else:
        second.git("remote", "remove", "origin")
    for each in reversed(clones):
        at(each.root).ingest()
    assert names(at(second.root)) == ["acme"]


@pytest.mark.crossed
@pytest.mark.parametrize("read_before", [False, True])
@pytest.mark.parametrize(
    ("remote", "repositories", "expected"),
    [
        ("origin", ("a/acme", "b/zenith"), ["acme", "zenith"]),
        ("github", ("a/acme", "b/zenith"), ["acme", "zenith"]),
        ("origin", ("a/site", "b/site"), ["acme", "zenith"]),
        ("origin", ("a/template", "b/template"), ["acme"]),
    ],
)
def test_an_upstream_joins_only_forks_in_any_order(read_before, remote, repositories, expected, clones, home, at):
    for each in clones:
        each.git("remote", "set-url", "origin", TEMPLATE)
        if read_before:
            at(each.root).ingest()
    for each, name, animal in zip(clones, repositories, ("walrus", "penguin"), strict=True):
        each.git("remote", "rename", "origin", "upstream")
        each.git("remote", "add", remote, f"https://example.com/{name}.git")
        session(home, each.root, animal)
        at(each.root).ingest(history=True)
    acme = at(clones[0].root)
    assert names(acme) == expected
    assert ("turn" in kinds(acme, "walrus"), "turn" in kinds(acme, "penguin")) == (True, len(expected) == 1)


def test_an_approved_preference_goes_with_its_session(siblings, at):
    acme, zenith = (at(each.root) for each in siblings)
    zenith.persona.approve(next(hit.id for hit in zenith.search("penguin") if hit.kind == "correction"))
    publish(siblings[1])
    zenith.ingest()
    assert ("standing_preference" in kinds(zenith, "penguin"), kinds(acme, "penguin")) == (True, [])
