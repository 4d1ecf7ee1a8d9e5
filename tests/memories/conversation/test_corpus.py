"""Real transcripts, through the public interface."""

import csv
import json
import shutil

import lorepath
from lorepath.api.group import workspace_of
from tests.surroundings import Cli

COUNTS = {
    "prompts": "human_prompts",
    "interruptions": "interruptions",
    "tool_calls": "tool_calls",
    "branch_points": "true_branch_points",
}


def test_thread_list_matches_every_count(corpus, tmp_path):
    files = json.loads((corpus / "transcripts-expected.json").read_bytes())["files"]
    for number, (name, expected) in enumerate(files.items()):
        cli = Cli(tmp_path / f"{number}.db")
        cli("ingest", corpus / "transcripts" / name, "--project", "p")
        main = [each for each in cli.json("thread", "list", "--project", "p")["threads"] if not each["parent_thread"]]
        counts = {label: sum(each[field] for each in main) for field, label in COUNTS.items()}
        assert counts == {label: expected[label] for label in counts}, name


def test_every_vendor_is_read_and_corrections_agree_with_the_labels(corpus, store):
    shutil.copytree(corpus / "transcripts", "logs")
    with lorepath.open(store, project="p") as memory:
        assert all(each.line for each in memory.ingest("logs").skipped), "a whole file was skipped"
        assert len({each.vendor for each in memory.threads.list()}) >= 6
        with workspace_of(memory).read() as graph:
            found = {(each.node.path, each.node.start_line) for each in graph.of_kind("correction")}
    with (corpus / "transcripts-prompt-labels.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        labels = {(f"logs/{row['path']}", int(row["line"])): row["model_label"] for row in rows}
    flagged = [label for place, label in labels.items() if place in found]
    right = flagged.count("correction")
    assert right / len(flagged) >= 0.9
    assert right / list(labels.values()).count("correction") >= 0.5
