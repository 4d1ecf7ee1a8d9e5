"""Retrieval quality: LoCoMo, rule questions and decision records, with baselines and an ablation."""

import os
import re
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import mean

import msgspec
import toktok

from bench import corpus
from bench.home import throwaway_home
from bench.report import table
from lorepath.core.text.analysis import query_terms
from lorepath.search.ranker import Ranking
from lorepath.search.tuning import DEFAULT

WITHOUT = {
    "Scores lent along the path": dict.fromkeys(
        ("to_answer", "to_next", "to_previous", "two_forward", "two_back"), 1e-9
    ),
    "The thread's own score": {"group": 0},
    "Proximity": {"nearby": 0, "together": 0},
    "Phrases": {"phrase": 0},
    "The speaker": {"speaker": 1, "speaker_as_word": 1},
    "Dates in the question": {"period": 0},
    "Turns that tell a time": {"timed": 0, "timed_when_asked": 0},
    "Respelling": {"misspelt": 0},
}


def locomo(sets: list, find: Callable) -> tuple[float, float]:
    """Recall@10 and thread@1 of a function from a conversation's number and a question to message ids."""
    recalls, firsts = [], []
    for number, (_, messages, questions) in enumerate(sets):
        thread_of = {each["id"]: each["thread"] for each in messages}
        for each in questions:
            found, evidence = find(number, each["question"]), set(each["evidence"])
            recalls.append(len(evidence.intersection(found)) / len(evidence))
            firsts.append(bool(found) and thread_of[found[0]] in {thread_of[one] for one in evidence})
    return mean(recalls), mean(firsts)


def fts5(sets: list) -> tuple[float, float]:
    with closing(sqlite3.connect(":memory:")) as db:
        for number, (_, messages, _) in enumerate(sets):
            db.execute(f"CREATE VIRTUAL TABLE t{number} USING fts5(id UNINDEXED, text, tokenize=porter)")
            db.executemany(
                f"INSERT INTO t{number} VALUES (?, ?)", [(m["id"], f"{m['name']} {m['content']}") for m in messages]
            )

        def find(number: int, question: str) -> list[str]:
            words = "".join(c if c.isalnum() else " " for c in question).split()
            match = " OR ".join(
                f'"{word}"' for word in words if query_terms(word).keys() & query_terms(question).keys()
            )
            sql = f"SELECT id FROM t{number} WHERE t{number} MATCH ? ORDER BY bm25(t{number}) LIMIT 10"
            return [row[0] for row in db.execute(sql, (match,))]

        return locomo(sets, find)


def with_tuning(sets: list, **changes: float) -> tuple[float, float]:
    """The one place where a benchmark goes under the public API, which has no such switches."""
    tuning = msgspec.structs.replace(DEFAULT, **changes)

    def find(number: int, question: str) -> list[str]:
        with sets[number][0]._workspace.read() as graph:
            return [hit.stored.node.ref for hit in Ranking(graph, question, tuning=tuning).top(10)]

    return locomo(sets, find)


def mistyped(sets: list) -> list:
    """The same questions, with two middle letters of the longest word swapped."""

    def slip(question: str) -> str:
        word = max(re.findall(r"[a-z]+", question), key=len)
        at = len(word) // 2
        return question.replace(word, word[: at - 1] + word[at] + word[at - 1] + word[at + 1 :])

    return [
        (memory, messages, [{**each, "question": slip(each["question"])} for each in questions])
        for memory, messages, questions in sets
    ]


def searched(sets: list) -> tuple[float, float]:
    return locomo(sets, lambda number, question: [hit.source.ref for hit in sets[number][0].search(question)])


def in_packages(sets: list) -> float:
    shares = []
    for memory, _, questions in sets:
        for each in questions:
            package = memory.recall(each["question"], max_tokens=2000)
            assert toktok.batch_count([package.text], "o200k_base")[0] <= 2000
            shares.append(
                len({item.source.ref for item in package.items} & set(each["evidence"])) / len(set(each["evidence"]))
            )
    return mean(shares)


def rules(work: Path) -> list[str]:
    hits: dict[bool, list[bool]] = {False: [], True: []}
    for memory, questions in corpus.rule_sets(work):
        for each in (one for one in questions if one["answer"]):
            hits[each["paraphrase"]].append(corpus.answers(each, memory.persona.search(each["question"], 5)))
    return [
        f"{mean(found):.2f} ({sum(found)}/{len(found)})"
        for found in (hits[False], hits[True], hits[False] + hits[True])
    ]


def prompt_hook(work: Path) -> list[tuple[str, str]]:
    silent, answered = [], []
    for memory, questions in corpus.rule_sets(work):
        for number, each in enumerate(one for one in questions if not (one["paraphrase"] and one["answer"])):
            # An unknown host loads no rule file itself, so all are left to the hook.
            items = memory.sessions.prompt(f"{work} {each['repo']} {number}", each["question"], host="other").items
            (answered if each["answer"] else silent).append(
                corpus.answers(each, items) if each["answer"] else not items
            )
    return [
        ("Silent on unanswerable questions", f"{sum(silent)}/{len(silent)}"),
        ("Gives the answer to plain ones", f"{sum(answered)}/{len(answered)}"),
    ]


def decisions(work: Path) -> list[tuple[str, str]]:
    marks: dict[str, list[bool]] = {
        "First hit": [],
        "Status": [],
        "Supersession": [],
        "Rejected alternatives found": [],
    }
    for memory, labels in corpus.decision_sets(work):
        by_file = {each.source.path: each for each in memory.decisions.list()}
        for label in labels:
            first, decision = memory.decisions.why(label["question"]).decisions[:1], by_file[label["file"]]
            marks["First hit"].append([each.source.path for each in first] == [label["file"]])
            marks["Status"].append(decision.status == (label["status"] or "unknown"))
            marks["Supersession"].append(
                [each.source.path for each in decision.superseded_by] == list(filter(None, [label["superseded_by"]]))
            )
            options = [each.text.lower() for each in decision.alternatives]
            marks["Rejected alternatives found"] += [
                any(name.lower() in text for text in options) for name in label["rejected_alternatives"]
            ]
    return [(name, f"{mean(found):.2f} ({sum(found)}/{len(found)})") for name, found in marks.items()]


@throwaway_home()
def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        sets = corpus.conversations(work)
        rows = [("SQLite FTS5, stemmed", *fts5(sets), ""), ("Lorepath", *searched(sets), in_packages(sets))]
        ablation = [(name, *with_tuning(sets, **changes)) for name, changes in WITHOUT.items()]
        ablation.append(("Nothing, with a typo in each question", *with_tuning(mistyped(sets))))
        ablation.append(("Respelling, with those typos", *with_tuning(mistyped(sets), misspelt=0)))
        by_words, hook, records = rules(work), prompt_hook(work), decisions(work)
        os.environ["LOREPATH_EMBEDDINGS"] = "minilm"
        sets = corpus.conversations(work)
        rows.append(("Lorepath, `semantic` on", *searched(sets), in_packages(sets)))
        table("LoCoMo", ("", "recall@10", "thread@1", "in 2,000 tokens"), rows)
        table("LoCoMo, without one signal", ("Without", "recall@10", "thread@1"), ablation)
        table(
            "Rules hit@5",
            ("", "Plain", "Paraphrased", "All"),
            [("By words", *by_words), ("`semantic` on", *rules(work))],
        )
        table("Prompt hook", ("", ""), hook)
        table("Decision records", ("", ""), records)


if __name__ == "__main__":
    main()
