"""`setup` and `uninstall --all`, in a home with real settings files and histories."""

import shutil

import pytest

import lorepath
from lorepath.interfaces.cli import setup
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
    assert "Restart Codex" in result.stdout
    assert "3 sessions" in result.stdout
    assert sorted(settings_in(home)) == [".claude/settings.json", ".codex/config.toml", ".codex/hooks.json"]
    cli("uninstall", "--all", code=1)
    assert settings_in(home) == {".claude/settings.json": b"{broken", ".codex/config.toml": b'model = "m"\n'}


def test_outside_a_repository_only_the_histories_are_read(cli, histories, home, monkeypatch):
    write(home / "diary.md", "# Diary\n\nThe zebra is private.\n")
    monkeypatch.chdir(write(home / "code/diary.md", "# Diary\n\nThe zebra is private.\n").parent)
    Agent(None, home / "code/deleted", "d").write(ok("ls"))
    assert "What it has learned in shop:\n- `gh pr diff" in cli("setup", "--yes").stdout
    assert cli.json("search", "zebra", "--all-projects")["hits"] == []
    assert cli.json("setup", "--yes")["learned"]["sessions"] == {"shop": 2, "blog": 1, "deleted": 1}


def test_a_named_project_does_not_take_the_others_sessions(cli, histories, home):
    assert "--project" in cli("setup", "--yes", "--project", "mine", code=2).stderr
    assert list(settings_in(home)) == [".codex/config.toml"]


def test_an_interrupted_setup_is_finished_by_the_next(cli, histories, monkeypatch):
    def interrupt(stage, done, total):
        if stage.startswith("All projects"):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(setup, "_stages", lambda: interrupt)
        assert "`lorepath setup` carries on" in cli("setup", "--yes", code=130).stderr
    assert len(cli.json("lessons")["items"]) == 1
    assert cli.json("setup", "--yes")["learned"]["sessions"] == {"shop": 2, "blog": 1}
