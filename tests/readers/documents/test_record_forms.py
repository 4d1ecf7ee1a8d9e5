"""Logs of decisions, records in other markup, and records in other languages."""

import pytest

from lorepath.readers.documents import VERSIONS
from lorepath.readers.documents.adr import read_decision, read_log
from lorepath.readers.documents.markup.conversion import as_markdown
from tests.surroundings import write

LOG = """# Decisions

Read before changing the kiosk.

## D-001: Print tickets

**Date:** 2026-02-10
**Status:** Superseded by D-002
**Decision:** Print tickets.

## D-002: Mail tickets

**Date:** 2026-04-01
**Status:** Accepted
**Decision:** Mail tickets, because paper jams.
"""
RST = """.. _tiles:

=================
3. Cache the maps
=================

:Status: Accepted, supersedes :doc:`0002-fetch`
:Date: 2026-03-02

Decision
~~~~~~~~

Keep tiles in ``var/tiles``, because ships go offline.

.. code-block:: text

   Status
   ------

   Rejected

Alternatives
~~~~~~~~~~~~

#. A CDN: it needs a connection.
"""
ADOC = """= 3. Cache the maps
:toc:
:revdate: 2026-03-02

Status:: Accepted, supersedes xref:0002-fetch.adoc[the last]

// Rejected
[[decision]]
== Decision

Keep tiles in `var/tiles`, because ships go offline.

[source]
----
== Status
Rejected
----

== Alternatives

. *A CDN*: it needs a connection.
"""


def test_each_entry_of_a_log_is_a_decision_that_keeps_its_id(memory):
    write("DECISIONS.md", LOG)
    memory.ingest()
    mail, paper = memory.decisions.list()
    assert [
        (each.title, each.status, str(each.occurred_at.date()), each.source.location) for each in (mail, paper)
    ] == [
        ("Mail tickets", "accepted", "2026-04-01", "DECISIONS.md:11-15"),
        ("Print tickets", "superseded", "2026-02-10", "DECISIONS.md:5-9"),
    ]
    assert ([each.id for each in paper.superseded_by], mail.reason) == ([mail.id], "paper jams.")
    assert [each.kind for each in memory.search("kiosk")] == ["section"]
    write("DECISIONS.md", "# Decisions\n\n" + LOG[LOG.index("## D-002") :].replace("Mail", "Email"))
    memory.ingest()
    assert [(each.id, each.title) for each in memory.decisions.list()] == [(mail.id, "Email tickets")]


def test_a_section_that_was_forgotten_does_not_come_back_as_an_entry(memory):
    write("notes.md", LOG.replace("# Decisions", "# Notes").replace("**Decision:**", "**Plan:**"))
    memory.ingest()
    memory.forget([memory.search("jams")[0].id])
    write("notes.md", LOG)
    memory.ingest()
    assert [each.title for each in memory.decisions.list()] == ["Print tickets"]


def test_a_document_is_read_again_once_its_reader_has_changed(memory, monkeypatch):
    write("DECISIONS.md", LOG)
    with monkeypatch.context() as patch:
        patch.setitem(VERSIONS, "markdown", "1.1")
        memory.ingest()
    assert [memory.ingest().files_read for _ in range(2)] == [1, 0]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (
            "decision-log.md",
            "# Log\n## 2026\n### 2026-02-03 – Use Go\nIt is fast.\n### Drop XML (2026-02-04)\nUnused.",
            ["Use Go", "Drop XML"],
        ),
        (
            "docs/adrs.md",
            "# A\n## 1. Use Go\n### Status\nAccepted\n### Decision\nGo.\n## How to add one\nAppend.",
            ["Use Go"],
        ),
        ("design.md", "# A\n## ADR-1: Use Go\nStatus: Accepted\nDecision: Go.\n## Build\nRun make.", ["Use Go"]),
        ("DECISIONS.md", "# A\n## D-000: [Title]\nDecision: x\n## Open questions\n### 1. Go\nMaybe.", []),
        ("adr/README.md", "# A\n## ADR-1: Use Go\nStatus: Accepted\n## ADR-2: Drop XML\nStatus: Accepted", []),
        ("CHANGELOG.md", "# A\n## 2026-02-03\nDecision: x\nStatus: done", []),
    ],
)
def test_logs_are_told_from_indexes_templates_and_other_lists(path, text, expected):
    assert [each.record.title for each in read_log(path, text)] == expected


@pytest.mark.parametrize(("suffix", "text", "line"), [("rst", RST, 13), ("adoc", ADOC, 11)], ids=["rst", "adoc"])
def test_other_markup_is_read_at_its_own_lines(memory, suffix, text, line):
    write(f"adr/0003-cache.{suffix}", text)
    write(f"adr/0002-fetch.{suffix}", "Fetch\n=====\n\nStatus\n------\n\nAccepted\n")
    memory.ingest()
    (found,) = memory.decisions.list(status="accepted")
    assert (found.title, found.source.start_line, str(found.occurred_at.date())) == (
        "Cache the maps",
        line,
        "2026-03-02",
    )
    assert (found.reason, found.affects) == ("ships go offline.", ("var/tiles",))
    assert [each.text for each in found.alternatives] == ["A CDN"]
    assert [each.title for each in found.supersedes] == ["Fetch"]
    assert as_markdown(f"a.{suffix}", text).count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "words",
    [
        "Contexte et problème;Options envisagées;Résultat de la décision;Option choisie\xa0: «\xa0S3\xa0», car R;"
        "Avantages et inconvénients des options;Mauvais, car N",
        "Kontext und Problemstellung;Betrachtete Optionen;Entscheidung;Gewählte Option: „S3“, weil R;"
        "Vor- und Nachteile der Optionen;Schlecht, weil N",
        'Contexto y problema;Opciones consideradas;Resultado de la decisión;Opción elegida: "S3", porque R;'
        "Pros y contras de las opciones;Malo, porque N",
        'Contexto;Opções consideradas;Decisão;Opção escolhida: "S3", porque R;Prós e contras das opções;Ruim, porque N',
        "背景;考虑的方案;决策结果;选择的方案：“S3”，因为R;各方案的优缺点;不好，因为N",
    ],
)
def test_translated_madr_reads_as_the_english_does(words):
    context, options, outcome, chosen, comparison, bad = words.split(";")
    text = f"# T\n\n## {context}\n\nQ\n\n## {options}\n\n* S3\n* NFS\n\n## {outcome}\n\n{chosen}\n\n"
    record = read_decision("adr/0001-t.md", f"{text}## {comparison}\n\n### NFS\n\n* {bad}\n")
    assert (record.question.text, record.choice.text, record.choice.reason) == ("Q", "S3", "R")
    assert [(each.text, each.reason) for each in record.alternatives] == [("NFS", "N")]


@pytest.mark.parametrize(
    ("status", "written"),
    [
        ("accepted", "承認済み;承認;已接受;Acceptée;Aprovado;This ADR is accepted;Accepted (no objections)"),
        ("proposed", "承認待ち;待批准;En attente;Awaiting approval;To be approved"),
        (
            "unknown",
            "未承認;承認予定;承認されていない;未被接受;Non accepté;Pas encore accepté;Nicht akzeptiert;No aceptado",
        ),
        ("unknown", "Não aprovado;Will be accepted in May;Approved? No;Accepted: no;Hyväksytty"),
    ],
)
def test_a_status_that_is_not_plainly_accepted_is_not_accepted(status, written):
    found = {
        each: read_decision("adr/1-t.md", f"# T\n## Status\n{each}\n## Decision\nD").status
        for each in written.split(";")
    }
    assert found == dict.fromkeys(found, status)
