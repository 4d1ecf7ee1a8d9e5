import pytest

import lorepath
from tests.core.text.samples import real_count, sample
from tests.surroundings import chat, write


@pytest.mark.parametrize("kind", ["prose", "code", "chinese", "hashes", "base64", "emoji", "letters"])
def test_a_package_keeps_to_its_budget_and_does_not_grow_to_fill_it(memory, kind):
    texts = [f"walrus {n} " + " ".join(sample(kind, 30, n * 99 + part) for part in range(40)) for n in range(48)]
    write("notes.md", "".join(f"# Walrus {n}\n\n{text}\n\n" for n, text in enumerate(texts[:24])))
    memory.ingest(["notes.md", chat("talk.jsonl", *texts[24:])])
    for budget in (1, 20, 50, 80, 110, 150, 230, 400, 700, 1500, 6000):
        package = memory.recall("walrus", max_tokens=budget)
        used = real_count(package.text)
        assert used <= package.tokens <= budget
        assert budget < 700 or 400 <= used <= 3000, (budget, used)


def test_the_callers_counter_decides(memory):
    for number in range(20):
        memory.remember(f"Walrus fact number {number}.")
    package = memory.recall("walrus", max_tokens=700, count_tokens=len)
    assert package.items
    assert package.tokens == len(package.text) <= 700


def test_what_is_left_out_is_counted_and_said(memory):
    for number in range(12):
        memory.remember(f"Walrus fact number {number}.")
    package = memory.recall("walrus", max_items=5)
    assert (len(package.items), sum(package.omitted.values())) == (5, 7)
    assert "over the item limit" in package.text


def test_the_default_budget(memory):
    recipe = memory.recall("walrus").recipe
    assert (recipe.max_tokens, recipe.max_items) == (6000, 40)
    with pytest.raises(lorepath.InputError):
        memory.recall("walrus", max_tokens=0)
