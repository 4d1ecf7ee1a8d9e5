import pytest

from lorepath.core.text.analysis import terms


@pytest.mark.parametrize(
    "forms",
    [
        "блокировка блокировку БЛОКИРОВКОЙ",
        "новый новой нового",
        "ёлка елки",
        "λόγος λόγου",
        "किताब किताबें।",
        "الكتاب كِتَاب كتابها",
        "புத்தகம் புத்தகங்கள்",
        "lock locks locking",
    ],
)
def test_the_forms_of_a_word_are_one_term_where_the_script_tells_the_language(forms):
    found = terms(forms)
    assert (len(found), len(set(found))) == (len(forms.split()), 1)


def test_identifiers_and_paths_stay_whole_among_other_scripts():
    assert {"getuserid", "docs/заметки.md", "заметки.md"} <= set(terms("Вызов getUserId описан в docs/заметки.md"))
