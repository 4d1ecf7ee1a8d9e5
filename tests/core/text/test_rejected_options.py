"""The options that prose turns down."""

import pytest

from lorepath.core.text.rejected_options import CHOICES, OFFERS, REJECTIONS, rejected_among, rejected_in


@pytest.mark.parametrize(
    ("sentence", "option", "reason"),
    [
        ("We considered Redis, but it needs a server.", "Redis", "it needs a server."),
        ("I’ve considered polling but it drains the battery.", "polling", "it drains the battery."),
        ("We ruled out Kafka as it is too heavy.", "Kafka", "it is too heavy."),
        ("Queues were rejected because order matters.", "Queues", "order matters."),
        ("We chose SQLite over Postgres (a server).", "Postgres", None),
        ("Use a lock instead of `retry(a, b)` for speed.", "`retry(a, b)`", None),
        ("Skip the row rather than treating it as an error.", "treating it as an error", None),
    ],
)
def test_a_commit_and_a_record_are_read_alike(sentence, option, reason):
    assert rejected_in(sentence) == (option, reason)
    assert list(rejected_among([sentence], REJECTIONS + CHOICES)) == [(option, reason)]


@pytest.mark.parametrize(
    "sentence",
    [
        "The parser returned null instead of a list.",
        "Copy it because reads block rather than fail.",
        "Use the cache instead of that.",
        "The request was rejected.",
        "I tried to reproduce the crash, but it is rare.",
        "Selected rows draw a border over the grid.",
        "Print `a instead of b` on failure.",
        "Replace the logo with a new one.",
    ],
)
def test_a_description_turns_nothing_down(sentence):
    assert rejected_in(sentence) is None


def test_more_phrases_count_where_the_text_is_known_to_weigh_options():
    assert list(rejected_among(["Replace cron with a queue."], CHOICES)) == [("cron", None)]
    said = ["Another option is to shard by user.", "However, some users are huge."]
    assert list(rejected_among(said, OFFERS)) == [("shard by user", "However, some users are huge.")]
    assert list(rejected_among(said, REJECTIONS)) == []
