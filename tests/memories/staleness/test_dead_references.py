import pytest

from lorepath.memories.staleness.mentions import mentions

RULES = """\
# Rules

- Settings are in `src/config.py`.
- Run `./scripts/seed.sh` first.
- Run `make check` before a commit.
- Start it with `npm run dev`.
- Never edit `out/app.js`.
- Read `docs/never.md`, then run `make build`.
- Name a module after its job, e.g. `src/config.py`.
"""
FILES = {
    "AGENTS.md": RULES,
    "src/config.py": "PORT = 80\nHOST = 'shop'\n",
    "scripts/seed.sh": "echo seed\n",
    "Makefile": "build:\n\tcc a.c\ncheck: build\n\t./a.out\n",
    "package.json": '{"scripts": {\n"dev": "vite"\n}}',
    "out/app.js": "app()\n",
}
RECORD = (
    "# 1. Seed\n\nStatus: {}\n\n## Context\n\nWe have `src/config.py`.\n\n## Decision\n\nWe run `scripts/seed.sh`.\n"
)


def causes(items):
    return [(each.source.location, each.cause) for each in items]


def test_a_rule_that_names_what_is_gone_is_reported_with_the_commit_and_the_new_name(repo, memory):
    repo.commit(files=FILES)
    memory.ingest()
    repo.git("mv", "src/config.py", "src/options.py")
    repo.git("rm", "-q", "scripts/seed.sh", "out/app.js")
    gone = repo.commit(files={"Makefile": FILES["Makefile"].replace("check", "test"), ".gitignore": "out/\n"})[:10]
    repo.git("mv", "src/options.py", "src/settings.py")
    base = repo.commit()
    repo.write("package.json", "{}")
    expected = [
        ("AGENTS.md:3", f"it names src/config.py, which was renamed to src/settings.py in commit {gone}"),
        ("AGENTS.md:4", f"it names ./scripts/seed.sh, which was removed in commit {gone}"),
        ("AGENTS.md:5", f"it names the make target check, which was renamed to test in commit {gone}"),
        ("AGENTS.md:6", "it names the script dev, which was removed in the working tree"),
    ]
    assert causes(memory.check().items) == causes(memory.decisions.stale()) == expected
    assert causes(memory.check(since=base).items) == expected[3:]
    repo.write("AGENTS.md", RULES.replace("config.py`.", "settings.py`.", 1))
    assert causes(memory.decisions.stale()) == expected[1:]


def test_only_a_record_in_force_is_reported_and_a_confirmation_settles_it(repo, memory, cli, tmp_path):
    records = {"adr/0001-seed.md": RECORD.format("Accepted"), "adr/0002-seed.md": RECORD.format("Rejected")}
    repo.commit(files={**FILES, "AGENTS.md": "", **records})
    repo.git("rm", "-q", "scripts/seed.sh", "src/config.py")
    gone = repo.commit()[:10]
    (item,) = memory.check().items
    assert causes([item]) == [("adr/0001-seed.md:11", f"it names scripts/seed.sh, which was removed in commit {gone}")]
    memory.decisions.confirm(item.id)
    memory.decisions.sync()
    assert cli.json("check", "--store", tmp_path / "job.db")["ok"]


def test_every_surface_gives_the_verdict_of_stale_on_a_record(repo, memory, cli):
    repo.commit(files={**FILES, "AGENTS.md": "", "adr/0001-seed.md": RECORD.format("Accepted")})
    repo.git("rm", "-q", "scripts/seed.sh")
    repo.commit()
    memory.ingest()
    (stale,) = memory.decisions.stale()
    asked = "Why do we run the seed script?"

    def shown(session):
        told = memory.recall(asked).items, memory.sessions.prompt(session, asked).items, memory.search("seed")
        surfaces = (memory.decisions.list(), memory.decisions.why("seed").decisions, *told)
        return [next(each for each in items if each.id == stale.id) for items in surfaces]

    assert {(each.stale, each.details["cause"]) for each in shown("s1")} == {(True, stale.cause)}
    assert "STALE" in cli("decision", "list").stdout
    memory.decisions.confirm(stale.id)
    assert {each.stale for each in shown("s2")} == {False}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("See [the guide](docs/guide.md#top) and/or src/a.py.", ["docs/guide.md", "src/a.py"]),
        ("```sh\nmake -j4 lint test && pnpm --filter web run e2e:ci\nnpm install\n```", ["lint", "test", "e2e:ci"]),
        ("Please make sure of it.", []),
        ("```python\nopen('src/a.py')\n```", []),
        ("`src/a.py`\nwas removed. Use `src/b.py`.", ["src/b.py"]),
        ("Add routes to `src/old/api.py`, instead of `app.py`.", ["src/old/api.py"]),
        ("Create `notes/plan.md` first.", []),
        ("Tests are `tests/test_*.py`, `src/<name>/a.py` or https://example.org/a/b.md", []),
    ],
)
def test_what_a_text_names(text, names):
    assert [each.name for each in mentions(text)] == names


def test_each_entry_of_a_log_and_a_record_in_other_markup_answer_for_their_own_names(repo, memory):
    entry = "## ADR-{}: {}\n\nStatus: Accepted\n\n### Decision\n\nWe use `{}`.\n\n"
    log = "# Decisions\n\n" + entry.format(1, "Build", "Makefile") + entry.format(2, "Seed", "scripts/seed.sh")
    rst = "1. Fill\n=======\n\nStatus\n------\n\nAccepted\n\nDecision\n--------\n\nRun ``scripts/seed.sh``.\n"
    repo.commit(files={**FILES, "AGENTS.md": "", "DECISIONS.md": log, "adr/0001-fill.rst": rst})
    repo.git("rm", "-q", "scripts/seed.sh")
    found = [(each.title, each.source.location) for each in memory.check().items]
    assert found == [("Seed", "DECISIONS.md:17"), ("Fill", "adr/0001-fill.rst:12")]
