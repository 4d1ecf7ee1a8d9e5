"""The real data that LOREPATH_CORPUS names, each set loaded into a throwaway store."""

import json
import os
import shutil
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

import lorepath


def folder() -> Path:
    if not os.environ.get("LOREPATH_CORPUS"):
        sys.exit("Set LOREPATH_CORPUS to the folder of real data. docs/benchmarks.md describes it.")
    return Path(os.environ["LOREPATH_CORPUS"]).resolve()


def conversations(work: Path) -> list[tuple[lorepath.Memory, list[dict], list[dict]]]:
    """For each LoCoMo conversation: its memory, messages and questions."""
    found = []
    for source in sorted((folder() / "locomo").glob("*.jsonl")):
        project = work / f"locomo-{source.stem}"
        project.mkdir(exist_ok=True)
        if not (project / source.name).exists():
            shutil.copyfile(source, project / source.name)
        memory = lorepath.open(work / "locomo.db", cwd=project)
        memory.ingest([source.name])
        messages = [json.loads(line) for line in source.read_text("utf-8").splitlines()]
        found.append((memory, messages, json.loads(source.with_suffix(".questions.json").read_text("utf-8"))))
    return found


def rule_sets(work: Path) -> Iterator[tuple[lorepath.Memory, list[dict]]]:
    """For each repository of rule files: its memory and questions."""
    if not (work / "rules").exists():
        with tarfile.open(folder() / "rules/repositories.tar.gz") as archive:
            archive.extractall(work / "rules", filter="data")
    yield from _by_repository(work / "rules", work / "rules.db", folder() / "rules/labels.json")


def decision_sets(work: Path) -> Iterator[tuple[lorepath.Memory, list[dict]]]:
    if not (work / "adr").exists():
        shutil.copytree(folder() / "adr", work / "adr", copy_function=shutil.copyfile)
        for path in [work / "adr", *(work / "adr").rglob("*")]:
            path.chmod(0o700)
    yield from _by_repository(work / "adr", work / "adr.db", folder() / "adr/labels.json")


def _by_repository(root: Path, store: Path, labels: Path) -> Iterator[tuple[lorepath.Memory, list[dict]]]:
    questions = json.loads(labels.read_text("utf-8"))
    for name in sorted({each["repo"] for each in questions}):
        with lorepath.open(store, cwd=root / name) as memory:
            memory.ingest()
            yield memory, [each for each in questions if each["repo"] == name]


def answers(question: dict, items) -> bool:
    """Whether one of the items holds a rule question's answer within 25 lines."""
    wanted = [question["answer"], *(each["answer"] for each in question.get("also", ()))]
    short = [each for each in items if (each.source.end_line or 0) - (each.source.start_line or 0) < 25]
    return any(answer in each.text for answer in wanted for each in short)
