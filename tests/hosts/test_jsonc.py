import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from lorepath.hosts import jsonc

TEXTS = st.text('ab/*",\\{]é\n', max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)
OBJECTS = st.dictionaries(TEXTS, VALUES, min_size=1, max_size=4)
GAPS = st.sampled_from(["", " ", "\n  ", "\n\n\t", "\r\n", ' // note, "}\n', "/* note ] */"])


@st.composite
def documents(draw):
    """An object, and a spelling of it with comments and perhaps a trailing comma."""
    data = draw(OBJECTS)
    entries = [
        f"{draw(GAPS)}{json.dumps(key)}:{draw(GAPS)}{json.dumps(value)}{draw(GAPS)}" for key, value in data.items()
    ]
    trailing = draw(st.sampled_from(["", ","]))
    return data, f"{draw(GAPS)}{{{','.join(entries)}{trailing}{draw(GAPS)}}}{draw(GAPS)}"


@given(documents(), VALUES)
@example(({"a": 1}, '{"a": 1 /* one *//* https://example.com */}'), None)
def test_removing_what_was_put_gives_back_every_byte(document, value):
    data, text = document
    added = jsonc.put(text, ["new"], value)
    assert jsonc.loads(added) == data | {"new": value}
    assert jsonc.remove(added, ["new"]) == text


@given(documents())
def test_removing_a_key_keeps_the_other_values(document):
    data, text = document
    for gone in data:
        assert jsonc.loads(jsonc.remove(text, [gone])) == {key: data[key] for key in data if key != gone}


@given(OBJECTS, VALUES, st.sampled_from([None, 2, "\t"]))
def test_strict_json_stays_strict(data, value, indent):
    text = json.dumps(data, indent=indent)
    assert json.loads(jsonc.put(text, ["new"], value)) == data | {"new": value}
    for key in data:
        assert json.loads(jsonc.put(text, [key], value)) == data | {key: value}
        assert key not in json.loads(jsonc.remove(text, [key]))


@pytest.mark.parametrize("text", ["", "{", '{"a" 1}', '{"a": 1} x', "[1 2]", "{1: 2}", "[/* open", "[" * 5000, "[01]"])
def test_malformed_text_is_refused(text):
    with pytest.raises(json.JSONDecodeError):
        jsonc.loads(text)
