"""`setup` and `uninstall --all`, in a home with real settings files and histories."""

import shutil
from pathlib import Path

import pytest

import lorepath
from lorepath.interfaces.cli import setup
from lorepath.workspace.user_folders import data_folder
from tests.memories.notes.agents import Agent, no_stat, ok
from tests.surroundings import Repository, write

ADR = "# Keep money in cents\n\n## Status\n\nAccepted\n\n## Context\n\nFloats drift.\n\n## Decision\n\nWe use cents.\n"


@pytest.fixture(autouse=True)
def only_git_on_the_path(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


@pytest.fixture
def store(home):
    return home / "memory.db"


@pytest.fixture
def histories(repo, tmp_path, home):
    """Claude Code has worked in this project and in another, and Codex has settings of its own."""
    repo.commit(files={"docs/adr/0001-cents.md": ADR})
    Agent(None, Repository(tmp_path / "blog").root, "b").write(ok("ls"))
    agent = Agent(None)
    for _ in range(2):
        agent.write(*no_stat(), ok("npm test"))
    write(home / ".codex/config.toml", 'model = "m"\n')


def settings_in(home):
    files = (each for each in home.rglob("*") if each.suffix in (".json", ".toml") and ".local" not in each.parts)
    return {each.relative_to(home).as_posix(): each.read_bytes() for each in files}


def flat(text):
    return " ".join(text.split())


def test_setup_installs_reads_every_project_and_ends_with_what_it_learned(cli, histories, home, store):
    before, result = settings_in(home), cli("setup", "--yes")
    assert "- Claude Code: ~/.claude.json, ~/.claude/settings.json\n- Codex: ~/.codex/config.toml" in result.stderr
    assert result.stderr.index("This project") < result.stderr.index("All projects")
    assert "has read 3 sessions of 2 projects. Claude Code and Gemini CLI delete" in flat(result.stdout)
    assert flat(result.stdout.partition("What it has learned in shop:")[2]) == (
        '- `gh pr diff … --stat` failed in 2 sessions: "unknown flag: --stat". What worked: `gh pr diff … --name-only`.'
        " - `npm test` worked 2 times in 2 sessions, from the project's root."
        " - It was decided: Keep money in cents (docs/adr/0001-cents.md)"
    )
    assert max(map(len, result.output.splitlines())) <= 80
    installed, again = settings_in(home), cli.json("setup", "--yes")
    assert settings_in(home) == installed != before
    assert (again["backfill"]["added"], again["distill"]["on"]) == (0, False)

    cli("distill", "on", "--yes")
    assert "What it remembers stays in ~/memory.db" in cli("uninstall", "--all").stdout
    assert settings_in(home) == before
    with lorepath.open(store) as memory:
        assert (len(memory.lessons()), memory.status().distill.on) == (1, False)


@pytest.mark.parametrize(
    ("arguments", "typed", "code"), [((), "", 1), ((), "what?\nn\n", 1), (["--dry-run"], "y\n", 0)]
)
def test_without_a_yes_nothing_is_changed(cli, home, store, arguments, typed, code):
    (home / ".claude").mkdir()
    assert "~/.claude/settings.json" in cli("setup", *arguments, stdin=typed, code=code).stderr
    assert (settings_in(home), store.exists()) == ({}, False)


@pytest.mark.parametrize(("typed", "is_on"), [("\ny\n", True), ("y\n\n", False), ("y\n", False)])
def test_distilling_is_turned_on_only_by_a_yes_to_its_own_question(cli, home, typed, is_on):
    (home / ".claude").mkdir()
    assert "spends your own quota" in flat(cli("setup", stdin=typed).stderr)
    assert cli.json("status")["distill"]["on"] is is_on


def test_an_agent_is_found_by_its_program_too(cli, home, tmp_path):
    result = cli("setup", "--yes")
    assert "No agent was found" in result.stderr
    assert "too little history" in result.stdout
    assert settings_in(home) == {}
    write(tmp_path / "bin/gemini", "").chmod(0o755)
    assert list(cli.json("setup", "--yes")["changes"]) == ["gemini"]


def test_one_agents_broken_settings_hold_up_nothing_else(cli, histories, home):
    write(home / ".claude/settings.json", "{broken")
    result = cli("setup", "--yes", code=1)
    assert "Claude Code: ~/.claude/settings.json is malformed" in result.stderr
    assert "Restart Codex" in result.stderr
    assert "3 sessions" in result.stdout
    assert sorted(settings_in(home)) == [".claude/settings.json", ".codex/config.toml", ".codex/hooks.json"]
    cli("uninstall", "--all", "--erase", "--yes", code=1)
    assert data_folder().exists()
    assert settings_in(home) == {".claude/settings.json": b"{broken", ".codex/config.toml": b'model = "m"\n'}


def test_outside_a_repository_the_busiest_one_is_read_and_not_the_folder(cli, histories, home, monkeypatch, tmp_path):
    write(home / "diary.md", "# Diary\n\nThe zebra is private.\n")
    monkeypatch.chdir(write(home / "code/diary.md", "# Diary\n\nThe zebra is private.\n").parent)
    Agent(None, home / "code/deleted", "d").write(ok("ls"))
    assert "Keep money in cents" in cli("setup", "--yes").stdout.partition("What it has learned in shop:")[2]
    assert cli.json("search", "zebra", "--all-projects")["hits"] == []
    assert cli.json("setup", "--yes")["learned"]["sessions"] == {"shop": 2, "blog": 1, "deleted": 1}
    monkeypatch.chdir(tmp_path / "blog")
    Agent(None, tmp_path / "blog", "later").write(ok("ls"))
    cli("ingest")
    assert len(cli.json("thread", "list")["threads"]) == 2


def test_the_busiest_other_repositories_are_read_too_unless_excluded(cli, repo, store, tmp_path, monkeypatch):
    monkeypatch.setattr("lorepath.api.setup.OTHER_REPOSITORIES", 1)
    for sessions, name in enumerate(("quiet", "busy", "excluded"), 1):
        other = Repository(tmp_path / name)
        other.commit(f"Feed the {name} walrus", {f"{name}.txt": name})
        agent = Agent(None, other.root, name)
        for _ in range(sessions):
            agent.write(ok("ls"))
    with lorepath.open(store, cwd=tmp_path / "excluded") as memory:
        memory.ingest(list(Path.home().glob(".claude/projects/*/excluded*")))
        memory.projects.exclude()
    assert "excluded" not in cli("setup", "--yes").stdout.partition("What it has learned")[0]
    assert [each["text"] for each in cli.json("search", "walrus", "--all-projects")["hits"]] == ["Feed the busy walrus"]


def test_doctor_points_to_setup_until_an_agent_has_the_hooks(cli, home, tmp_path):
    (tmp_path / "bin/sh").symlink_to("/bin/sh")
    assert "`lorepath setup`" in cli("doctor").stderr
    (home / ".claude").mkdir()
    cli("setup", "--yes")
    assert "`lorepath setup`" not in cli("doctor").output


def test_the_things_learned_are_of_different_sorts_and_none_mirrors_another(cli, repo):
    for day in range(1, 10):
        pair = dict.fromkeys(("schema.sql", "schema.md"), f"{day}\n")
        repo.commit(f"Add table {day}", pair, date=f"2026-03-0{day}T10:00:00Z")
    agent = Agent(None)
    for _ in range(2):
        agent.write(ok("npm test"), ok("npm run build"), ok("npm run lint"))
    texts = [each["text"] for each in cli.json("setup", "--yes")["learned"]["items"]]
    assert len(cli.json("notes", "schema")["items"]) == 2
    assert [("also changed" in each, "npm" in each) for each in texts] == [(True, False), (False, True), (False, True)]


def test_erasing_needs_a_yes_and_leaves_the_home_as_it_was(cli, histories, home, tmp_path):
    def everything():
        return {each: each.is_file() and each.read_bytes() for each in home.rglob("*") if ".local" not in each.parts}

    for program in ("copilot", "opencode"):
        write(tmp_path / "bin" / program, "").chmod(0o755)
    before, usual = everything(), ("--store", str(data_folder() / "memory.db"))
    cli("setup", "--yes", *usual)
    installed = everything()
    for arguments, code in (([], 1), (["--dry-run", "--yes"], 0)):
        assert "for good" in flat(
            cli("uninstall", "--all", "--erase", *usual, *arguments, stdin="\n", code=code).stderr
        )
    assert (everything(), (data_folder() / "memory.db").exists()) == (installed, True)
    assert "stays" not in cli("uninstall", "--all", "--erase", *usual, stdin="y\n").stdout
    assert (everything(), data_folder().exists()) == (before, False)


def test_a_named_project_does_not_take_the_others_sessions(cli, histories, home):
    assert "--project" in cli("setup", "--yes", "--project", "mine", code=2).stderr
    assert list(settings_in(home)) == [".codex/config.toml"]


def test_an_interrupted_setup_is_finished_by_the_next(cli, histories, monkeypatch):
    def interrupt(stage, done, total):
        if stage.startswith("All projects"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(setup, "_stages", lambda: interrupt)
        said = flat(cli("setup", "--yes", code=130).stderr)
    assert all(each in said for each in ("Restart Claude Code and Codex", "/hooks", "`lorepath setup` carries on"))
    assert len(cli.json("lessons")["items"]) == 1
    assert cli.json("setup", "--yes")["learned"]["sessions"] == {"shop": 2, "blog": 1}


def test_another_projects_broken_blueprint_is_named_and_nothing_is_lost(cli, histories, tmp_path):
    Agent(None, Repository(tmp_path / "zoo").root, "z").write(ok("ls"))
    broken = write(tmp_path / "blog/lorepath.yaml", "profiles: [")
    result = cli("setup", "--yes", code=1)
    assert str(broken) in result.output.replace("\n", "")
    broken.unlink()
    assert cli.json("setup", "--yes")["learned"]["sessions"] == {"shop": 2, "blog": 1, "zoo": 1}
