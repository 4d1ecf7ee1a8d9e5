import math
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lorepath
from tests.memories.persona.people import correct, observe, texts
from tests.surroundings import write

# No stemmer changes these, and none is a stop word, so the plain formula can split on spaces.
WORDS = st.sampled_from(["fox", "owl", "elk", "yak", "cod", "newt", "moth"])
WEIGHTS = [1.0, 0.9, 0.7, 0.4]


def plain_score(query, words, tier, documents):
    average = sum(map(len, documents)) / len(documents)
    total = 0.0
    for term in query:
        df, tf = sum(term in each for each in documents), words.count(term)
        idf = math.log(1 + (len(documents) - df + 0.5) / (df + 0.5))
        total += idf * tf * (1.5 + 1) / (tf + 1.5 * (1 - 0.75 + 0.75 * len(words) / average))
    return total * WEIGHTS[tier]


@given(
    st.lists(st.tuples(st.lists(WORDS, min_size=1, max_size=9), st.integers(0, 3)), min_size=1, max_size=12),
    st.lists(WORDS, min_size=1, max_size=4, unique=True),
)
def test_scores_equal_a_plain_implementation_of_the_formula(observed, query):
    documents = [words for words, _ in observed]
    scores = {line: plain_score(query, *each, documents) for line, each in enumerate(observed, 1)}
    with tempfile.TemporaryDirectory() as folder, lorepath.open(Path(folder, "m.db")) as memory:
        observe(memory, *(f"{' '.join(words)} [t{tier}]" for words, tier in observed))
        hits = memory.persona.search(" ".join(query), k=20)
    found = {hit.source.start_line: hit.score for hit in hits}
    assert found == pytest.approx({line: score for line, score in scores.items() if score})
    ranked = [round(hit.score, 9) for hit in hits]
    assert ranked == sorted(ranked, reverse=True)
    assert all(hit.explanation["lexical"] == hit.score for hit in hits)


def test_the_oldest_of_25000_in_one_facet_is_found(memory):
    oldest = write("oldest.txt", "- Vendors the zeppelin parser [t3]\n")
    os.utime(oldest, (1e9, 1e9))
    memory.persona.import_list(oldest, facet="stack")
    observe(memory, *(f"Vendors parser {number} [t2]" for number in range(24_999)), facet="stack")
    assert texts(memory.persona.search("zeppelin parser", k=1, facet="stack")) == ["Vendors the zeppelin parser"]


def test_a_tie_goes_to_the_more_recent(memory):
    for day in ("2026-05-02", "2026-05-09", "2026-05-05"):
        correct(memory, "No, squash them", day=day, thread=day)
    assert [hit.occurred_at.day for hit in memory.persona.search("squash") if hit.tier == "T1"] == [9, 5, 2]


def test_a_rule_is_verbatim_with_its_heading_folder_and_commit_time(memory, repo):
    repo.commit(files={"web/AGENTS.md": "# Tools\n\n- Install with `pnpm`.\n"})
    memory.ingest()
    [rule] = memory.persona.directives()
    assert (rule.tier, rule.facet, rule.title, rule.details["folder"]) == ("T0", "directives", "Tools", "web")
    assert "Install with `pnpm`." in rule.text
    assert (rule.source.location, rule.occurred_at.date().isoformat()) == ("web/AGENTS.md:3", "2026-03-02")


def test_a_rule_is_found_under_each_of_its_topics(memory):
    memory.ingest(write("AGENTS.md", "- Never run tests with jest.\n"))
    facets = memory.persona.overview().facets
    found = {facet for facet in facets if memory.persona.search("jest", facet=facet)}
    assert found == {"directives", "stack", "workflow", "anti_preferences"}
    assert found == {facet for facet, count in facets.items() if count}


def test_an_edited_rule_keeps_its_id(memory):
    memory.ingest(write("AGENTS.md", "- Sqash commits before merging them.\n"))
    [before] = memory.persona.directives()
    memory.ingest(write("AGENTS.md", "- Squash commits before merging them.\n"))
    assert [each.id for each in memory.persona.directives()] == [before.id]


def test_the_overview_counts_tiers_and_sources(memory, cli):
    memory.ingest(write("AGENTS.md", "- Squash commits.\n- Sign tags.\n"))
    correct(memory, "No, use pnpm")
    found = cli.json("persona", "overview")
    assert found["tiers"] == {"T0": 2, "T1": 1, "T2": 0, "T3": 0}
    assert found["sources"] == {"AGENTS.md": 2, "conversations": 1}
    assert "3 observations, 1 awaiting" in cli("persona", "overview").stdout
    assert len(cli.json("persona", "directives")["hits"]) == 2


def test_nothing_found_says_what_to_try_and_a_wrong_facet_names_the_right_ones(memory, cli):
    assert "ingest" in cli("persona", "search", "anything").stderr
    with pytest.raises(lorepath.LorepathError, match="coding_style"):
        memory.persona.search("anything", facet="style")
