import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorepath.core.model.clock import day_of
from lorepath.readers.decoding import read_text
from lorepath.readers.documents.adr import read_decision

PATH = "docs/adr/0007-queue.md"

NYGARD = """\
# 7. Queue orders in Postgres

Date: 2025-03-04

## Status

Accepted

## Context

Orders are lost on restart.

## Decision

We will queue orders in Postgres, because we already run it. See `shop/queue.py`.

## Consequences

- One service fewer.
- Polling adds load.

## Assumptions

Under ten orders a second.

## Open questions

N/A
"""

MADR = """\
---
status: proposed
date: 2025-03-04
---
# Queue orders

## Context and Problem Statement

Where do orders wait?

## Considered Options

* Option 1: Kafka
* Option 2: Postgres table
* Option 3: Postgres notifications

## Decision Outcome

Chosen option: "Option 2", because it is durable.

## Pros and Cons of the Options

### Option 1: Kafka

* Good, because it scales
* Bad, because nobody here runs it

### Postgres table

* Good, because it shares our transactions

### Postgres notifications

#### Cons

- Lost when nobody listens
"""


def read(status="Accepted", decision="We will use Postgres.", more=""):
    return read_decision(PATH, f"# Queue\n## Status\n{status}\n## Decision\n{decision}\n\n{more}")


def lost(record):
    return [(each.text, each.reason) for each in record.alternatives]


def test_a_nygard_record_is_read_with_its_lines():
    record = read_decision(PATH, NYGARD)
    assert (record.title, record.number, record.status) == ("Queue orders in Postgres", 7, "accepted")
    assert day_of(record.date) == "2025-03-04"
    assert (record.question.text, record.question.start_line) == ("Orders are lost on restart.", 11)
    assert (record.choice.text, record.choice.reason) == (NYGARD.split("\n")[14], "we already run it.")
    assert [(each.text, each.start_line) for each in record.consequences] == [
        ("One service fewer.", 19),
        ("Polling adds load.", 20),
    ]
    assert [each.text for each in record.assumptions] == ["Under ten orders a second."]
    assert (record.open_questions, record.affects) == ((), ("shop/queue.py",))


def test_a_madr_record_gives_each_loser_its_reason():
    record = read_decision(PATH, MADR)
    assert (record.status, record.choice.text, record.choice.reason) == (
        "proposed",
        "Postgres table",
        "it is durable.",
    )
    assert lost(record) == [
        ("Kafka", "nobody here runs it"),
        ("Postgres notifications", "Lost when nobody listens"),
    ]


def test_a_reason_that_points_elsewhere_is_followed():
    record = read_decision(PATH, MADR.replace("it is durable", "comes out best (see below)"))
    assert record.choice.reason == "it shares our transactions"


def test_a_y_statement_is_a_whole_record():
    record = read_decision(
        PATH,
        "# Queue\nIn the context of checkout, facing lost orders,\n"
        "we decided for **Postgres** and neglected Kafka and "
        "SQS, to achieve durability, accepting some polling.",
    )
    assert (record.choice.text, record.choice.reason) == ("Postgres", "to achieve durability")
    assert [each.text for each in (*record.alternatives, *record.consequences)] == [
        "Kafka",
        "SQS",
        "accepting some polling",
    ]


def test_bold_labels_stand_in_for_headings():
    record = read_decision(
        "notes/queue.md",
        "# Queue\n**Status:** Accepted\n**Context:** Orders get lost.\n\n**Decision:** Use Postgres.\n\n"
        "**Alternatives considered:**\n- Kafka: too heavy\n\n**Consequences**\n\nPolling.",
    )
    assert (record.question.text, record.choice.text) == ("Orders get lost.", "Use Postgres.")
    assert lost(record) == [("Kafka", "too heavy")]
    assert [each.text for each in record.consequences] == ["Polling."]


@pytest.mark.parametrize(
    "header",
    [
        "| | |\n|-|-|\n| **Status** | Approved |\n| Date | Mar 14th, 2025 |\n| Superseded by: | N/A |",
        "| Status | Approved |\n|-|-|\n| Date | 14/03/2025 |",
        "| Date | Status | Owner |\n|-|-|-|\n| 14 March 2025 | Approved | Platform |",
        "| Status | Date |\n|-|-|\n| Approved | 2025-03-14 |",
        "* Status: **accepted**\n* Date: 2025/03/14",
        "> **Status**: ✅ Accepted (2025-03-14)",
        "**Date:** 2025-03-14 | **Status:** Accepted",
        "Status: accepted\nDate: 14.03.2025",
        "## Status: Accepted\n## Date\n2025-03-14",
    ],
)
def test_status_and_date_are_found_in_any_header(header):
    record = read_decision(PATH, f"# Queue\n\n{header}\n\n## Decision\nUse Postgres.")
    assert (record.status, day_of(record.date), record.links) == ("accepted", "2025-03-14", ())


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Pending", "proposed"),
        ("DRAFT Not Implemented", "proposed"),
        ("Not accepted", "rejected"),
        ("Partly superseded", "superseded"),
        ("~~Accepted~~ Deprecated", "deprecated"),
        ("- 2024-01-01 Proposed\n- 2024-02-01 Accepted", "accepted"),
        ("- [x] Proposed\n- [ ] Accepted", "proposed"),
        ("Accepted\n\nIt may be deprecated later.", "accepted"),
        ("Accepted, supersedes ADR-2", "accepted"),
        ("This was accepted in May.", "accepted"),
        ("TBD", "unknown"),
        ("```\nStatus: accepted\n```", "unknown"),
    ],
)
def test_statuses_map_to_one_vocabulary(text, status):
    assert read(text).status == status


@pytest.mark.parametrize("text", ["03/04/2025", "March 2025", "2025-13-40"])
def test_an_unclear_date_is_not_guessed(text):
    assert read_decision(PATH, NYGARD.replace("2025-03-04", text)).date is None


@pytest.mark.parametrize(
    ("name", "heading", "title", "number"),
    [
        ("adr012-queue", "ADR012: Queue orders", "Queue orders", 12),
        ("0012-queue", "3. Queue orders", "Queue orders", 12),
        ("queue", "[ADR-0012] Queue orders", "Queue orders", 12),
        ("20250304-queue", "2 queues for orders", "2 queues for orders", None),
        ("0012-queue-orders/README", "Architecture Decision Record", "Queue orders", 12),
        ("0012-mail-template", "Mail template", "Mail template", 12),
    ],
)
def test_the_number_is_kept_apart_from_the_title(name, heading, title, number):
    record = read_decision(f"adr/{name}.md", NYGARD.replace("7. Queue orders in Postgres", heading))
    assert (record.title, record.number) == (title, number)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("docs/adr/0000-template.md", NYGARD),
        ("docs/adr/README.md", NYGARD),
        (PATH, NYGARD.replace("Accepted", "Proposed | Accepted | Rejected")),
        (PATH, MADR.replace("# Queue orders", "# {short title}")),
        ("docs/guide.md", "# Guide\n## Status\nDraft\n## Background\nText.\n## Options\n- `--fast`"),
        ("docs/guide.md", f"# Writing records\n````\n{NYGARD}\n````"),
        ("DECISIONS.md", "# Log\n" + "## One\n### Context\nx\n### Decision\ny\n### Consequences\nz\n" * 2),
    ],
)
def test_other_documents_are_not_records(path, text):
    assert read_decision(path, text) is None


@pytest.mark.parametrize(
    ("status", "links"),
    [
        ("Superseded by [9. Kafka](0009-kafka.md#why)", [("superseded_by", "0009-kafka.md", None)]),
        ("Superseded by\n[Kafka](0009-kafka.md)", [("superseded_by", "0009-kafka.md", None)]),
        ("Superseded by [Kafka][k]\n\n[k]: 0009-kafka.md", [("superseded_by", "0009-kafka.md", None)]),
        ("Superceded by ADR-0009", [("superseded_by", None, 9)]),
        ("Accepted. Supersedes ADR 2 and ADR 3", [("supersedes", None, 2), ("supersedes", None, 3)]),
        (
            "Accepted\n\nAmends [2](0002-a.md)\nDepends on 0004",
            [("amends", "0002-a.md", None), ("depends_on", None, 4)],
        ),
        ("Superseded by 2025-06-01", []),
        ("Superseded by https://example.test/pull/23", []),
    ],
)
def test_links_are_read_from_the_status(status, links):
    assert [(link.relation, link.path, link.number) for link in read(status).links] == links


def test_a_record_that_says_it_was_replaced_is_superseded():
    assert read(more="**Note:** This decision has been superseded by ADR-9.").status == "superseded"


@pytest.mark.parametrize(
    "sentence",
    [
        "ADR-2 was superseded by ADR-3.",
        "[ADR-2](0002-a.md) was\nsuperseded by ADR-3.",
        "This may be superseded by ADR-9.",
        "This does not supersede ADR-2.",
        "This replaces the cron job of [ADR-2](0002-a.md).",
        "This requires [the setup guide](../setup.md).",
    ],
)
def test_no_link_is_invented(sentence):
    assert read(more=sentence).links == ()


@pytest.mark.parametrize(
    "section",
    [
        "## Alternatives\n- **Kafka** — too heavy.\n- **Postgres** — what we know.",
        "## Alternatives considered\n### Alternative 1: Kafka\nA log.\n\n**Why not:** too heavy.\n### Comparison\nx",
        "## Rejected alternatives\n1. Kafka\n   - too heavy.",
        "## Alternatives\n**Option A: Kafka**\n\n**Pros**: fast\n**Cons**: too heavy.",
        "## Options\n| Option | Pros | Cons |\n|-|-|-|\n| Kafka | fast | too heavy. |\n| Postgres | known | slow |",
        "## Options considered\n### Kafka\n- ✅ fast\n- ❌ too heavy.\n### A table (chosen)\n- ❌ slow",
        "## Context\n### Option 1: Kafka\nCons:\n- too heavy.\n### Option 2: Postgres\nKnown.",
        "### Why not Kafka?\ntoo heavy.",
        "## Alternatives\nAnother option would be Kafka, but too heavy.",
        "We considered Kafka, but too heavy.",
    ],
)
def test_alternatives_are_found_in_any_layout(section):
    assert lost(read(more=section)) == [("Kafka", "too heavy.")]


def test_an_option_without_a_name_is_described():
    assert lost(read(more="## Alternatives\n### Option 2\nPoll a folder. It races."))[0][0] == "Option 2: Poll a folder"


@pytest.mark.parametrize(
    "decision",
    [
        "We use Postgres instead of Kafka.",
        "Use Postgres rather than Kafka, for now.",
        "Instead of Kafka, we use Postgres.",
        "We chose Postgres over Kafka because it is there.",
        "We will replace Kafka with Postgres.",
    ],
)
def test_a_contrast_in_the_decision_names_an_alternative(decision):
    assert [each.text for each in read(decision=decision).alternatives] == ["Kafka"]


@pytest.mark.parametrize(
    "section",
    [
        "## Alternatives\nN/A",
        "## Alternatives\n- None considered.",
        "## Considered options\n- A table\n- A log",
        "## Pros and cons\n- Simple\n- Slow",
        "## Options\n- Postgres\n## Pros and cons\n- Simple\n- Slow",
        "## Context\nInvalid orders were rejected by the gateway.",
        "## Consequences\nWorkers poll rather than wait.",
    ],
)
def test_nothing_is_an_alternative_by_guesswork(section):
    assert read(more=section).alternatives == ()


LINES = [
    *NYGARD.split("\n"),
    *MADR.split("\n"),
    "a|b\n-|-",
    "- ",
    "**",
    "Supersedes [",
    "generator: lorepath",
]


@given(
    st.sampled_from([NYGARD, MADR, ""]),
    st.lists(st.tuples(st.integers(0, 40), st.sampled_from(LINES) | st.text())),
)
def test_a_damaged_record_is_read_within_its_lines_or_not_at_all(text, edits):
    lines = text.split("\n")
    for at, line in edits:
        lines[at : at + at % 2] = [line]
    text = "\n".join(lines)
    if record := read_decision(PATH, text):
        assert record.title
        for passage in filter(None, (record.question, record.choice, *record.alternatives, *record.consequences)):
            assert 1 <= passage.start_line <= passage.end_line <= text.count("\n") + 1


def test_real_records_match_their_labels(corpus):
    found = []
    for label in json.loads((corpus / "adr/labels.json").read_text(encoding="utf-8")):
        record = read_decision(label["file"], read_text(corpus / "adr" / label["repo"] / label["file"]))
        assert record.status == (label["status"] or "unknown")
        assert any(link.relation == "superseded_by" for link in record.links) == bool(label["superseded_by"])
        names = "\n".join(each.text for each in record.alternatives).lower()
        found += [name.lower() in names for name in label["rejected_alternatives"]]
    assert sum(found) / len(found) >= 0.9
