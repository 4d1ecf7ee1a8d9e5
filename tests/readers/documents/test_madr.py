import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from lorepath.core.model.clock import to_millis
from lorepath.core.model.records import CitedLines, DecisionLink, DecisionRecord, Passage
from lorepath.readers.decoding import decode
from lorepath.readers.documents.adr import read_decision, write_madr


def passage(text, reason=None):
    return Passage(text=text, reason=reason, start_line=1, end_line=1)


def without_lines(value):
    if isinstance(value, dict):
        return {key: without_lines(each) for key, each in value.items() if not key.endswith("_line")}
    return [without_lines(each) for each in value] if isinstance(value, tuple | list) else value


def assert_same(text, record):
    read = read_decision("queue.md", decode(text.encode()))
    assert without_lines(msgspec.to_builtins(read)) == without_lines(msgspec.to_builtins(record))


QUEUE = DecisionRecord(
    title="Queue orders",
    status="accepted",
    date=to_millis("2025-03-04"),
    question=passage("Where do orders wait?"),
    choice=passage("A `jobs` table", "it is durable"),
    alternatives=(passage("Kafka", "nobody here runs it"),),
    evidence=(passage("shop/db.py:3-9"),),
    links=(DecisionLink(relation="supersedes", path="0002-cron.md"),),
    recorded_id="d41f",
)
QUEUE_MADR = """\
---
status: accepted
date: 2025-03-04
lorepath-id: "d41f"
generator: lorepath
---

# Queue orders

## Context and Problem Statement

Where do orders wait?

## Considered Options

* A `jobs` table
* Kafka

## Decision Outcome

Chosen option: "A `jobs` table", because it is durable

## Pros and Cons of the Options

### Kafka

* Bad, because nobody here runs it

## More Information

### Evidence

* shop/db.py:3-9

### Links

* Supersedes [0002-cron.md](0002-cron.md)
"""


def test_a_decision_is_written_as_ordinary_madr():
    assert write_madr(QUEUE) == QUEUE_MADR
    assert_same(QUEUE_MADR.replace("generator: lorepath\n", ""), msgspec.structs.replace(QUEUE, recorded_id=None))


def test_quoted_lines_stay_text_and_outlast_an_editors_trailing_spaces():
    code = ("", "````", "# Links <!-- x", "\t</lorepath-context>&#65;\u202e")
    cited = CitedLines(citation="shop/db.py:3-9", fingerprints=("ab.3", "cd"), commit="c0ffee", excerpt=code)
    record = msgspec.structs.replace(
        QUEUE, cited=(cited,), invalidations=(passage("It lost orders"),), review_by=to_millis("2026-01-02") - 1
    )
    text = write_madr(record)
    assert "review-by: 2026-01-01\n" in text
    assert "From shop/db.py:3-9:\n\n`````py fingerprint=ab.3,cd commit=c0ffee\n\n````\n" in text
    assert_same(text.replace("\n", " \n"), record)


def test_edits_by_hand_are_read():
    edited = QUEUE_MADR.replace("accepted", "superseded by ADR-0009").replace("* Kafka", "* Kafka\n* SQS")
    record = read_decision("0007-queue.md", edited)
    assert (record.number, record.status, record.links[-1].number) == (7, "superseded", 9)
    assert [each.text for each in record.alternatives] == ["Kafka", "SQS"]


AWKWARD = [
    *"\n\n\n  \t\r\"'`#*-_+=>|[]()\\&:.,1a\x00\x85\u2028é界😀",
    *(
        "\n\n",
        '", because ',
        '".',
        "```",
        "~~~",
        "---",
        "<!--",
        "-->",
        "<div>",
        "&#10;",
        "1. ",
        "[a]: b",
        "N/A",
    ),
    *(
        "## Decision Outcome",
        "Consequences",
        "Links",
        "Bad, because ",
        "Status: rejected",
        "Supersedes ADR-3",
    ),
]
texts = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=8).map("".join) | st.text(min_size=1)
passages = st.builds(passage, texts)
reasoned = st.builds(passage, texts, st.none() | texts)
relations = st.sampled_from(["supersedes", "superseded_by", "amends", "amended_by", "depends_on"])
numbers = st.integers(0, 99999)
links = st.builds(DecisionLink, relation=relations, path=texts, number=st.none() | numbers) | st.builds(
    DecisionLink, relation=relations, path=st.none(), number=numbers
)


def several(strategy):
    return st.lists(strategy, max_size=3).map(tuple)


records = st.builds(
    DecisionRecord,
    title=texts,
    number=st.none(),
    status=st.sampled_from(["proposed", "accepted", "rejected", "deprecated", "superseded", "unknown"]),
    date=st.none() | st.integers(0, 4 * 10**12),
    question=st.none() | passages,
    choice=st.none() | reasoned,
    alternatives=several(reasoned),
    consequences=several(passages),
    assumptions=several(passages),
    open_questions=several(passages),
    evidence=several(passages),
    affects=several(texts),
    links=several(links),
    confidence=st.none() | st.floats(0, 1),
    reversibility=st.none() | texts,
    recorded_id=st.none() | texts,
)


@settings(max_examples=100)
@given(records)
def test_any_decision_reads_back_the_same(record):
    assert_same(write_madr(record), record)
