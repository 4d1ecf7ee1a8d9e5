import pytest

from lorepath.memories.persona.preference_conflicts import stance_of
from tests.memories.persona.people import correct, observe, texts
from tests.surroundings import write


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Use npm.", "no, use pnpm"),
        ("Use `pnpm`, not npm", "Use npm instead of pnpm"),
        ("Never use pip or conda.", "Prefer conda"),
        ("Indent with tabs", "Use spaces"),
        ("Always squash commits", "Never squash commits"),
    ],
)
def test_opposites_contradict_and_are_never_one_preference(one, other):
    assert stance_of(one).contradicts(stance_of(other))
    assert not stance_of(one).agrees_with(stance_of(other))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Use pytest", "Don't use pytest mocks"),
        ("Use uv", "Never use `uv pip install`"),
        ("Use spaces", "Do not leave trailing spaces"),
        ("Use pnpm", "Use pnpm, never npm"),
        ("Use pnpm", "Always publish to the npm registry"),
        ("Log every failed upload", "Log every failed upload, avoid print"),
        ("Use docker", "Don't use docker-compose"),
    ],
)
def test_sharing_words_is_no_conflict(one, other):
    assert not stance_of(one).contradicts(stance_of(other))


def test_the_higher_tier_wins_and_the_loser_names_it(memory, repo, cli):
    repo.commit(files={"AGENTS.md": "- Use pnpm.\n"})
    memory.ingest()
    correct(memory, "No, use yarn")
    [rule], [loser] = memory.persona.directives(), memory.persona.search("yarn")
    assert loser.details["overridden_by"] == rule.id
    assert f"overridden by {rule.id}" in " ".join(cli("persona", "search", "yarn").stdout.split())


def test_within_a_tier_the_newer_wins(memory):
    correct(memory, "No, use pnpm", day="2026-05-20", thread="later")
    correct(memory, "No, use yarn", day="2026-05-01", thread="earlier")
    packed = memory.persona.pack()
    assert (texts(packed.items), packed.omitted) == (["No, use pnpm"], {"overridden": 1})


def test_a_folders_rule_does_not_compete_with_the_rest(memory):
    write("legacy/AGENTS.md", "- Use yarn.\n")
    memory.ingest()
    correct(memory, "No, use pnpm")
    assert memory.persona.pack().omitted == {}


def test_a_proposal_overrides_nothing(memory, clock):
    observe(memory, "Use yarn")
    clock.set("2099-01-01T00:00:00Z")
    memory.persona.propose("Use pnpm")
    assert "overridden_by" not in memory.persona.search("yarn")[0].details
