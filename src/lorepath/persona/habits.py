"""T2 habits, counted from the owner's own prompts and commits, and the T3 evidence that bears them out."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import median
from typing import NamedTuple

from lorepath.model.ids import make_id
from lorepath.model.nodes import Link, Node, Stored
from lorepath.model.scopes import is_owner, personal_scope
from lorepath.persona.stances import TOOLS, stance
from lorepath.store.graph import Graph
from lorepath.store.rows import rows_where
from lorepath.text.excerpts import one_line
from lorepath.workspace.workspace import Workspace

# Habits drift, and counting has to stay cheap enough for a hook.
RECENT = 500
_AT_LEAST, _SAMPLE_AT_LEAST, _USUALLY = 3, 5, 0.6
_QUOTE_CHARS = 160
_CONVENTIONAL = re.compile(r"(?:feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(?:\([^)]*\))?!?: ")
_TICKET = re.compile(r"#\d+|\b[A-Z]{2,10}-\d+\b")


class _Habit(NamedTuple):
    key: str
    facet: str
    text: str
    cases: Sequence[Stored]
    """The newest first."""
    total: int
    tier: str = "T2"


def recount(workspace: Workspace, project: str) -> None:
    """Bring a project's counted observations up to date."""
    from lorepath.readers import git

    scope, root = personal_scope(project, workspace.owner), workspace.root_of(project)
    emails = {each.lower() for each in (*workspace.settings.emails, root and git.user_email(root)) if each}

    def said(each: Stored) -> bool:
        own = each.owner == workspace.owner and is_owner(each.node.speaker, workspace.owner)
        return own and not (each.node.data.get("scripted") or each.node.data.get("stock"))

    def committed(each: Stored) -> bool:
        return each.node.data["email"].lower() in emails and not each.node.data.get("merge")

    with workspace.read(all_projects=project not in workspace.here.family) as graph:
        prompts, commands = (_recent(graph, project, kind, "human", said) for kind in ("turn", "command"))
        habits = [*_of_prompts(prompts), *_of_commands(commands)]
        habits += _of_commits(_recent(graph, project, "commit", "human", committed) if emails else [])
        habits += _borne_out(graph, project, habits)
        before = [each for page in graph.pages_of_kind("habit", "inference", scope=scope) for each in page]
    nodes = [_node(scope, each) for each in habits]
    lapsed = {each.id for each in before if each.node.data.get("counted")} - {each.id for each in nodes}
    if nodes or lapsed:
        with workspace.write(register=False) as writer:
            writer.put(scope, nodes)
            writer.retire(rows_where(writer.db, "id", lapsed, current=True))


def _recent(graph: Graph, project: str, kind: str, origin: str, wanted: Callable[[Stored], bool]) -> list[Stored]:
    found: list[Stored] = []
    for number, page in enumerate(graph.pages_of_kind(kind, origin=origin, scope=project)):
        found += filter(wanted, page)
        if len(found) >= RECENT or number == 4:
            break
    return sorted(found, key=lambda each: each.recency)[:RECENT]


def _node(scope: str, habit: _Habit) -> Node:
    example = habit.cases[0].node
    own_words = example.origin == "human"
    return Node(
        id=make_id(scope, "habit", habit.key),
        kind="habit" if habit.tier == "T2" else "inference",
        origin="human" if own_words else "tool",
        text=habit.text,
        quote=_quotation(example.text, habit.key.partition(":")[2]) if own_words else None,
        tier=habit.tier,
        facet=habit.facet,
        confidence=round(min(1.0, 0.5 + len(habit.cases) / habit.total / 2), 2),
        labels=tuple(sorted({label for each in habit.cases for label in each.node.labels})),
        occurred_at=example.occurred_at,
        path=example.path,
        start_line=example.start_line,
        end_line=example.end_line,
        ref=example.ref,
        links=(Link("derived_from", example.id),),
        data={"counted": True, "count": len(habit.cases), "of": habit.total},
    )


def _quotation(text: str, word: str) -> str:
    """The line that shows the habit, verbatim."""
    lines = text.strip().splitlines() or [""]
    line = next((each for each in lines if word and word in each.lower()), lines[0]).strip()
    start = max(0, line.lower().find(word) - _QUOTE_CHARS // 2) if len(line) > _QUOTE_CHARS else 0
    return line[start : start + _QUOTE_CHARS]


def _grouped(cases: Iterable[Stored], keys: Callable[[str], Iterable[str]]) -> list[tuple[str, list[Stored]]]:
    groups = defaultdict(list)
    for each in cases:
        for key in set(keys(each.node.text[:1000])):
            groups[key].append(each)
    return sorted((key, found) for key, found in groups.items() if len(found) >= _AT_LEAST)


def _favoured(text: str) -> list[str]:
    return [name for name, liked in stance(text).items() if liked and name in TOOLS]


def _of_prompts(prompts: list[Stored]) -> Iterator[_Habit]:
    total = len(prompts)
    for tool, found in _grouped(prompts, _favoured):
        yield _Habit(
            f"tool:{tool}", "stack", f"Works with {tool}: named in {len(found)} of {total} prompts.", found, total
        )
    if total >= 2 * _SAMPLE_AT_LEAST:
        words = round(median(len(each.node.text.split()) for each in prompts))
        length = "short" if words <= 15 else "detailed" if words >= 60 else "medium-length"
        yield _Habit(
            "length",
            "communication",
            f"Writes {length} prompts: a median of {words} words over {total}.",
            prompts,
            total,
        )


def _of_commands(commands: list[Stored]) -> Iterator[_Habit]:
    def name(text: str) -> list[str]:
        words = text.replace("!", "! ", text.startswith("!")).split()
        return (
            [" ".join(words[1:3]) if words[0] == "!" else words[0]]
            if words and words[0] not in ("/exit", "/quit")
            else []
        )

    for command, found in _grouped(commands, name):
        text = f"Runs `{one_line(command, 60)}` by hand: {len(found)} of {len(commands)} commands."
        yield _Habit(f"command:{command}", "workflow", text, found, len(commands))


def _of_commits(commits: list[Stored]) -> Iterator[_Habit]:
    total = len(commits)
    if total < _SAMPLE_AT_LEAST:
        return
    conventions: dict[str, Callable[[str], object]] = {
        "Writes Conventional Commits messages, such as `fix: …`": _CONVENTIONAL.match,
        "Starts commit messages with a capital letter": lambda text: text[:1].isupper(),
        "Writes one-line commit messages": lambda text: "\n" not in text,
        "Explains commits in a message body": lambda text: "\n" in text,
        "Names an issue or ticket in commit messages": _TICKET.search,
    }
    for wording, holds in conventions.items():
        found = [each for each in commits if holds(each.node.text)]
        if len(found) >= _USUALLY * total:
            yield _Habit(
                wording.replace(":", ""), "workflow", f"{wording}: {len(found)} of {total} commits.", found, total
            )
    files = round(median(each.node.data["files"] for each in commits))
    size = "small" if files <= 3 else "large" if files >= 12 else "medium-sized"
    yield _Habit(
        "size", "workflow", f"Makes {size} commits: a median of {files} files over {total} commits.", commits, total
    )


def _borne_out(graph: Graph, project: str, habits: Sequence[_Habit]) -> list[_Habit]:
    """Work that the person let stand says little alone, so it is counted only for tools they have named."""
    stated = [
        each.node.text for each in graph.of_kind("correction", "standing_preference") if each.node.status == "active"
    ]
    named = {tool for text in (*stated, *(each.text for each in habits)) for tool in _favoured(text)}
    if not named:
        return []
    refused = {each.node.data.get("call") for each in _recent(graph, project, "rejection", "human", lambda each: True)}
    calls = _recent(
        graph, project, "tool_call", "agent", lambda each: (each.step or 0) >= 0 and each.node.text not in refused
    )

    def run(text: str) -> set[str]:
        return named.intersection(re.findall(r"(?:^\w+: |[;&|] *)(\w+)", text))

    return [
        _Habit(
            f"accepted:{tool}",
            "stack",
            f"Accepted work done with {tool}: {len(found)} of {len(calls)} tool calls.",
            found,
            len(calls),
            "T3",
        )
        for tool, found in _grouped(calls, run)
    ]
