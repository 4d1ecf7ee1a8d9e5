"""Real decision records, scored through the public interface with one project for each repository."""

import json
import shutil
from collections import Counter

import lorepath


def score(memory, label):
    answer = memory.decisions.why(label["question"]).decisions
    (decision,) = [each for each in memory.decisions.why(label["file"]).decisions if each.source.path == label["file"]]
    successors = [each.source.path for each in decision.superseded_by]
    options = [each.text.casefold() for each in decision.alternatives if len(each.text) <= 300]
    return Counter(
        records=1,
        first_hits=bool(answer) and answer[0].source.path == label["file"],
        statuses=decision.status == (label["status"] or "unknown"),
        supersessions=successors == ([label["superseded_by"]] if label["superseded_by"] else []),
        alternatives=len(label["rejected_alternatives"]),
        found=sum(any(name.casefold() in option for option in options) for name in label["rejected_alternatives"]),
    )


def test_real_records_are_found_and_read_as_labelled(corpus, store, tmp_path):
    labels = json.loads((corpus / "adr/labels.json").read_text(encoding="utf-8"))
    total = Counter()
    for name in sorted({label["repo"] for label in labels}):
        folder = shutil.copytree(corpus / "adr" / name, tmp_path / name)
        with lorepath.open(store, cwd=folder) as memory:
            memory.ingest()
            total = sum((score(memory, label) for label in labels if label["repo"] == name), total)
            assert memory.graph.check() == []
    assert total["first_hits"] >= 0.90 * total["records"], total
    assert total["statuses"] >= 0.97 * total["records"], total
    assert total["supersessions"] == total["records"], total
    assert total["found"] >= 0.90 * total["alternatives"], total
