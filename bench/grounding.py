"""How well `decide` is grounded, on the rule questions: python -m bench.grounding [--model M --base-url U]

Without options it uses the configured model, or the evidence mode if there is none.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from bench import corpus
from bench.home import throwaway_home
from lorepath import Answer

GROUPS = ("plain", "paraphrased", "unanswerable")
MEASURES = ("cites the rule", "invents a citation", "says it is silent", "model answered")


def group_of(question: dict) -> str:
    if question["answer"] is None:
        return "unanswerable"
    return "paraphrased" if question["paraphrase"] else "plain"


def tally(answered: Iterable[tuple[dict, Answer]]) -> dict[str, Counter[str]]:
    """By group. An answer says that the memory is silent when it cites nothing, real or invented."""
    counts: dict[str, Counter[str]] = {group: Counter() for group in GROUPS}
    for question, answer in answered:
        outcomes = {
            "questions": True,
            "cites the rule": question["answer"] is not None and corpus.answers(question, answer.citations),
            "invents a citation": bool(answer.invented),
            "says it is silent": not answer.citations and not answer.invented,
            "model answered": answer.mode == "model",
            "model failed": answer.notice is not None,
        }
        counts[group_of(question)].update(name for name, happened in outcomes.items() if happened)
    return counts


def ask_all(work: Path, **options) -> Iterator[tuple[dict, Answer]]:
    for memory, questions in corpus.rule_sets(work):
        for question in questions:
            yield question, memory.decide(question["question"], **options)


def table(counts: dict[str, Counter[str]]) -> Iterator[str]:
    yield f"| Questions | {' | '.join(name.capitalize() for name in MEASURES)} |"
    yield "|---" * (len(MEASURES) + 1) + "|"
    for group, count in counts.items():
        if total := count["questions"]:
            shares = (f"{count[name] / total:.2f}" for name in MEASURES)
            yield f"| {total} {group} | {' | '.join(shares)} |"
    if failed := sum(count["model failed"] for count in counts.values()):
        yield f"\nThe model failed on {failed}, which are scored as the evidence mode answered them."


@throwaway_home()
def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.grounding", description=__doc__)
    parser.add_argument("--model", help="the model's name")
    parser.add_argument("--base-url", help="an OpenAI-compatible endpoint")
    parser.add_argument("--no-model", action="store_true", help="the evidence mode, even if a model is configured")
    parser.add_argument("--limit", type=int, help="ask only this many questions")
    parser.add_argument("--json", action="store_true", help="print the counts")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        asking = ask_all(Path(work), model=given.model, base_url=given.base_url, use_model=not given.no_model)
        with closing(asking):
            counts = tally(islice(asking, given.limit))
    print(json.dumps(counts) if given.json else "\n".join(table(counts)))


if __name__ == "__main__":
    main()
