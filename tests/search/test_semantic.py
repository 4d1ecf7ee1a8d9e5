"""With the real MiniLM model, which is downloaded once."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import lorepath
from lorepath.search import embedding_model
from lorepath.search.semantic import STORED
from lorepath.search.tuning import RELEVANT
from lorepath.store.vectors import BY_PASSAGE
from tests.surroundings import write

pytestmark = pytest.mark.usefixtures("embedding_model")
QUESTION = "which vehicle may I drive"
FILLER = (
    "".join(f"The invoice {n} was totalled, taxed and posted to the ledger that evening. " for n in range(6)) + "\n\n"
)
LATE_ANSWER = FILLER * 3 + "Staff may only take the small car, and never the lorry or the van, when they go on a trip."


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
    assert vectors(store) == [BY_PASSAGE] * 3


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


def test_an_answer_at_the_end_of_a_long_text_is_found(memory):
    memory.semantic.turn_on()
    wanted = memory.remember(LATE_ANSWER)
    memory.remember("Water the plants on Friday.")
    memory.semantic.embed()
    assert [hit.id for hit in memory.search(QUESTION)] == [wanted]


def test_the_model_reads_256_tokens_whatever_else_is_embedded_with_them():
    def alike(words):
        one, other = embedding_model.load(download=False).embed(["and " * words + end for end in ("car", "tax")])
        return bool((one == other).all())

    assert (alike(253), alike(254)) == (False, True)
    model = embedding_model.load(download=False)
    assert (model.embed(["a car"])[0] == model.embed(["a car", LATE_ANSWER])[0]).all()


def test_trailers_hashes_and_markup_are_kept_from_the_model():
    text = (
        "## Fix `retry`\n\n- A decade, see https://x.org/1 in 2e08a66\nRead-Only: it is now\nSigned-off-by: A <a@b.c>"
    )
    assert embedding_model.readable(text) == "Fix retry A decade, see in Read-Only: it is now"


def test_a_folder_with_the_unquantised_file_name_still_serves(memory, rules, tmp_path, monkeypatch):
    (tmp_path / "onnx").mkdir()
    for name, own in (("onnx/model.onnx", embedding_model._WEIGHTS), ("tokenizer.json", embedding_model._TOKENIZER)):
        (tmp_path / name).write_bytes(Path(embedding_model._locate(own, download=False)).read_bytes())
    monkeypatch.setenv("LOREPATH_MODEL_FOLDER", str(tmp_path))
    memory.semantic.turn_on()
    memory.ingest()
    assert "small car" in memory.search(QUESTION)[0].text


@pytest.mark.parametrize("tag", ["all-MiniLM-L6-v2", "all-MiniLM-L6-v2/passages-1"])
def test_a_vector_of_an_earlier_release_serves_until_it_is_replaced(tag, memory, store):
    memory.semantic.turn_on()
    wanted = memory.remember(LATE_ANSWER)
    old = embedding_model.load(download=False).embed([FILLER]).astype(STORED).tobytes()
    with closing(sqlite3.connect(store)) as db, db:
        db.execute("INSERT INTO vectors SELECT event, ?, ? FROM nodes WHERE id = ?", (tag, old, wanted))
    assert [hit.id for hit in memory.search("billing and accounting")] == [wanted]
    assert (memory.search(QUESTION), memory.semantic.status().waiting) == ([], 1)
    memory.semantic.embed()
    assert ([hit.id for hit in memory.search(QUESTION)], vectors(store)) == ([wanted], [BY_PASSAGE])


@pytest.fixture
def notes(memory):
    """With embeddings on: adds a note for each text, and gives their ids."""
    memory.semantic.turn_on()

    def add(*texts):
        ids = [memory.remember(text) for text in texts]
        memory.semantic.embed()
        return ids

    add("Water the plants on Friday.", "Sign each commit.", "Invoices are posted monthly.")
    return add


def test_a_match_by_meaning_alone_clears_the_threshold_and_says_so(memory, notes):
    notes("Only take the small car.")
    (hit,) = memory.search(QUESTION, explain=True)
    assert hit.score > RELEVANT
    assert ("meaning" in hit.explanation, "words" in hit.explanation) == (True, False)


def test_meaning_beats_a_word_shared_by_chance_and_not_the_questions_own_words(memory, notes):
    meant, _ = notes("Only take the small car.", "Back up the drive before the upgrade.")
    assert memory.search("which vehicle may I drive to the customer")[0].id == meant
    _, exact = notes("The ticket about the failing build is closed.", "Otters have a ticket, QX-4471, on the shelf.")
    assert memory.search("ticket QX-4471")[0].id == exact


def test_what_waits_for_its_vector_keeps_its_score_by_words(memory, notes):
    notes(*(f"The {each} is only for the staff to drive." for each in ("van", "lorry", "truck", "bus", "coach")))
    waiting = memory.remember("A vehicle is booked at the desk.")

    def score():
        return next(hit.score for hit in memory.search("how is a company vehicle booked", 2) if hit.id == waiting)

    with_others_embedded = score()
    memory.semantic.turn_off()
    assert with_others_embedded == score()


def test_a_rule_that_waits_for_its_vector_is_not_pushed_out_of_the_persona(memory):
    memory.semantic.turn_on()
    write("AGENTS.md", "".join(f"- Never drive the {each}.\n" for each in ("van", "lorry", "truck", "car")))
    memory.ingest()
    write("CLAUDE.md", "- Book a vehicle at the desk, well ahead, and sign the form that the porter gives you.\n")
    memory.ingest(embed_seconds=0)
    assert "Book a vehicle" in memory.persona.search("vehicle")[0].text


def test_a_decision_is_found_by_the_meaning_of_its_parts(memory, notes):
    decision = memory.decisions.record("Plan B", rejected={"Hire a car or a van": "too dear", "A bicycle": "too slow"})
    memory.semantic.embed()
    hits = [hit for hit in memory.search("vehicle rental") if hit.memory == "reasoning"]
    assert (hits[0].id, [hit.text for hit in hits[1:]]) == (decision, ["Hire a car or a van"])


def test_of_two_like_turns_the_one_in_the_thread_on_the_subject_comes_first(memory, notes):
    wanted = memory.threads.append("fleet", "Take the small one from the garage.", role="agent")
    memory.threads.append("fleet", "Staff can use the company car or the van.", role="agent")
    other = memory.threads.append("tools", "Take the small one from the garage.", role="agent")
    memory.semantic.embed()
    assert [hit.id for hit in memory.search(QUESTION) if hit.id in (wanted, other)] == [wanted, other]


@pytest.mark.parametrize("query", ["数据库迁移怎么做", "2e08a66", "https://example.org/car"])
def test_what_the_model_cannot_read_is_ranked_by_words(memory, notes, query):
    notes("字符串用单引号。", "It.")
    assert memory.search(query) == []
