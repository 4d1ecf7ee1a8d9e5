"""Replay recorded tool calls against the lessons that were known at the time.

    python -m bench.lessons FOLDER... [--review FILE]

Each folder holds a project's `checkout`, and a `home` with its agents' sessions. Neither is written to.
"""

import argparse
import os
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import lorepath
from lorepath.core.model.clock import to_datetime
from lorepath.core.model.lessons import LessonData
from lorepath.core.model.nodes import Stored
from lorepath.memories.notes import cues, lesson_lookup
from lorepath.memories.notes.call_counts import Counts, counts_of, with_piped_errors
from lorepath.memories.notes.calls import Call, recent_calls
from lorepath.memories.notes.derivers import of_project
from lorepath.memories.notes.lesson_nodes import lessons_from
from lorepath.memories.notes.live_calls import lesson_cues
from lorepath.memories.notes.triggers import fitting

FIRST = 6


def replayed(threads: Sequence[Sequence[Call]]) -> Counter[str]:
    """Each session meets the lessons of those that had ended when it began. A warning is counted every time."""
    counts: Counter[str] = Counter()
    by_id = {calls[0].nodes[0].id: calls for calls in threads}
    past: dict[str, Counts] = {}
    for calls in threads:
        past |= {key: counts_of(own) for key, own in by_id.items() if key not in past and own[-1].time < calls[0].time}
        past = with_piped_errors(past, by_id.__getitem__)
        lessons = [Stored(node, 0, "", "", 0, None, False) for node in lessons_from("", list(past.values()))]
        wanted = [cue.hashes for each in lessons for cue in lesson_cues(each) if cue.when == cues.BEFORE]
        for call in (each for each in calls if each.status in ("ok", "failed")):
            found = cues.of_call(
                call.tool, " ".join((call.tool, call.command, *call.paths)), call.cwd, is_shell=call.is_shell
            )
            cued, before = any(map(found.issuperset, wanted)), bool(lesson_lookup.before_call(lessons, call))
            counts[call.status] += 1
            counts["open the store"] += cued
            counts["missed by the cues"] += before and not cued
            counts[f"{call.status}, warned before"] += before
            counts[f"{call.status}, told after"] += not before and bool(lesson_lookup.after_failure(lessons, call))
    return counts


def for_review(memory: lorepath.Memory, threads: Sequence[Sequence[Call]]) -> Iterator[str]:
    """The lessons of the next session's brief, each with the calls around its example, and when it was made."""
    told = [each for each in memory.sessions.start("review").items if each.kind == "lesson"][:FIRST]
    for lesson in told:
        failed, *_, repaired = lesson.details["cites"]
        calls = next(each for each in threads if any(call.nodes[0].id == failed for call in each))
        ids = [each.nodes[0].id for each in calls]
        yield f"### {lesson.id}\n\n{lesson.text}\n\nLast on {lesson.occurred_at:%Y-%m-%d}. Its example is in"
        yield f"`{calls[0].nodes[0].path}`, from line {calls[ids.index(failed)].nodes[0].start_line}:\n\n````text"
        for call in calls[ids.index(failed) : ids.index(repaired if repaired in ids else failed) + 3]:
            yield f"[{call.status}] in {call.cwd.replace(call.root, '.')}: {call.nodes[0].text[:300]!r}"
            yield from (f"    {line[:200]}" for line in call.error.splitlines()[:8])
        yield "````\n"
        with memory._workspace.read() as graph:
            trigger = LessonData.of(graph.resolve(lesson.id)).trigger
        uses = sorted((call for each in threads for call in each if fitting(trigger, call)), key=lambda each: each.time)
        yield "The last calls of that form:\n\n````text"
        yield from (f"{to_datetime(each.time):%Y-%m-%d} [{each.status}] {each.text[:160]!r}" for each in uses[-4:])
        yield "````\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--review", type=Path, help="Write each project's first lessons here, with their evidence.")
    given = parser.parse_args()
    total: Counter[str] = Counter()
    review: list[str] = []
    for folder in (each.resolve() for each in given.folders):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ |= {"HOME": str(folder / "home"), "XDG_DATA_HOME": scratch, "XDG_CONFIG_HOME": scratch}
            store, checkout = Path(scratch, "memory.db"), folder / "checkout"
            with lorepath.open(store, cwd=checkout) as memory:
                memory.ingest(history=True)
                workspace, started = memory._workspace, time.process_time()
                with workspace.read() as graph:
                    list(of_project(workspace, graph, workspace.project))
                    deriving = time.process_time() - started
                    threads = recent_calls(graph, [workspace.project]).own
                end = to_datetime(max(each[-1].time for each in threads))
                review += [f"## {folder.name}\n\nIts last call was on {end:%Y-%m-%d}.\n", *for_review(memory, threads)]
            total += (counts := replayed(threads))
        print(folder.name, dict(sorted(counts.items())), f"deriving {deriving:.2f} s of CPU", sep="\n  ")
    print("all", dict(sorted(total.items())), sep="\n  ")
    if given.review:
        given.review.write_text("\n".join(review), "utf-8")


if __name__ == "__main__":
    main()
