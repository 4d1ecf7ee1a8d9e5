"""With the real MiniLM model, which is downloaded once."""

import sqlite3
from contextlib import closing

import pytest

import lorepath
from lorepath.search.embedding import load
from tests.conftest import lacking
from tests.surroundings import write

QUESTION = "which vehicle may I drive"


@pytest.fixture(scope="module", autouse=True)
def model():
    try:
        load(download=True)
    except lorepath.ModelError:
        lacking("The embedding model")


@pytest.fixture
def rules():
    write("AGENTS.md", "- Only take the small car.\n- Water the plants on Friday.\n- Sign each commit.\n")


def vectors(store):
    with closing(sqlite3.connect(store)) as db:
        return [model for (model,) in db.execute("SELECT model FROM vectors")]


def test_a_paraphrase_is_found_only_with_embeddings(memory, store, rules, monkeypatch):
    memory.ingest()
    assert memory.persona.search(QUESTION) == memory.search(QUESTION) == vectors(store) == []
    monkeypatch.setenv("LOREPATH_EMBEDDINGS", "minilm")
    with lorepath.open(store) as semantic:
        semantic.ingest()
        assert "small car" in semantic.persona.search(QUESTION)[0].text
        assert "small car" in semantic.search(QUESTION)[0].text
    assert vectors(store) == ["all-MiniLM-L6-v2"] * 3


def test_the_lexical_part_is_still_the_plain_score(memory, store, rules, monkeypatch):
    memory.ingest()
    plain = memory.persona.search("sign commit")[0].score
    monkeypatch.setenv("LOREPATH_EMBEDDINGS", "minilm")
    with lorepath.open(store) as semantic:
        semantic.ingest()
        parts = semantic.persona.search("sign commit")[0].explanation
    assert parts["lexical"] == pytest.approx(plain)
    assert parts["semantic"] > 0.5


def test_optional_uses_vectors_that_exist_and_builds_none(store, rules, tmp_path):
    def under(adapter):
        blueprint = write(tmp_path / f"{adapter}.yaml", f"profiles: {{persona: {{embedding_adapter: {adapter}}}}}")
        with lorepath.open(store, blueprint=blueprint) as memory:
            memory.ingest()
            return bool(memory.persona.search(QUESTION))

    assert [under(each) for each in ("optional", "minilm", "optional", "none")] == [False, True, True, False]


def test_a_vector_is_erased_with_its_text(store, rules, monkeypatch):
    monkeypatch.setenv("LOREPATH_EMBEDDINGS", "minilm")
    with lorepath.open(store) as memory:
        memory.ingest()
        memory.forget(memory.search("small car")[0].id)
        assert not any("car" in hit.text for hit in memory.persona.search(QUESTION))
    assert len(vectors(store)) == 2


def test_a_missing_model_is_mentioned_once_and_words_still_rank(store, rules, monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("LOREPATH_EMBEDDINGS", "minilm")
    with lorepath.open(store) as memory:
        memory.ingest()
    monkeypatch.setenv("LOREPATH_MODEL_FOLDER", str(tmp_path))
    with lorepath.open(store) as memory:
        assert [len(memory.search("plants")) for _ in range(3)] == [1, 1, 1]
    assert ["Ranking by words" in each.message for each in caplog.records] == [True]
