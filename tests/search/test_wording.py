"""Exact phrases, and the forms of a word in the languages that the user names."""

import pytest

import lorepath
from tests.surroundings import write

NOTES = (
    "The blue-green deploy is slow.",
    "Green is healthy and blue is idle.",
    "Blue greens are no salad; deploy later.",
    "Write to be read, via getUserId.",
    "我们使用数据库迁移工具。",
    "迁移之前备份数据库。",
    "Port the C++ client to C#.",
)


def found(memory, query, k=10):
    return [hit.text for hit in memory.search(query, k)]


def test_words_in_quotes_must_stand_so(memory):
    for note in NOTES:
        memory.remember(note)
    expected = {
        '"Blue Green"': [0],
        "“blue green” salad": [0],
        '"green blue"': [],
        '"blue greens" "deploy later"': [2],
        '"blue green" "deploy later"': [],
        '"to be"': [3],
        '"via getuserid"': [3],
        '"数据库迁移"': [4],
        '"C++ client"': [6],
        '"to C#"': [6],
        '"C client"': [],
        '"blue green': [0, 1, 2],
        'What is "green blue"?': [0, 1, 2],
    }
    assert {query: sorted(map(NOTES.index, found(memory, query))) for query in expected} == expected


def test_a_phrase_is_found_below_any_number_of_better_matches(memory):
    for number in range(12):
        memory.remember(f"Pool the thread {number}.")
    wanted = "Of the many things that were sized last winter by the night shift, one was a thread pool."
    memory.remember(wanted)
    assert found(memory, '"thread pool"', k=1) == [wanted]


@pytest.mark.both_engines
def test_named_languages_join_their_word_forms_in_what_is_already_stored(memory, store, home):
    notes = {
        "Sperre": "Wir prüfen die Sperren der Tabellen.",
        "vérifiée": "Il faut vérifier les factures.",
        "bloquear": "Los pedidos están bloqueados.",
    }
    for note in (*notes.values(), "The lock is released by getUserId."):
        memory.remember(note)
    assert found(memory, "bloquear") == []
    write(home / ".config/lorepath/config.toml", 'languages = ["german", "french", "spanish"]\n')
    with lorepath.open(store) as named:
        for query, note in notes.items():
            assert found(named, query) == [note]
        assert found(named, "locking") == found(named, "get_user_id") == ["The lock is released by getUserId."]
        package = named.recall("bloquear pedido")
        assert (notes["bloquear"] in package.text, package.unmatched) == (True, ())


def test_a_language_that_has_no_stemmer_is_refused_with_those_that_have(cli, home):
    write(home / ".config/lorepath/config.toml", 'languages = ["fr"]\n')
    assert "'fr', which is none of arabic" in cli("search", "factures", code=1).stderr
