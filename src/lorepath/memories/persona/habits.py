"""This module counts T2 habits in the owner's own prompts and commits, and the T3 evidence that bears them out."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from statistics import median
from typing import NamedTuple

from lorepath.core.model.data import CallData, CommitData
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import QUOTES_A_TURN, Kind, kinds_with
from lorepath.core.model.nodes import ABANDONED, Node, Stored, drawn_from
from lorepath.core.model.scopes import personal_scope
from lorepath.core.text.excerpts import one_line
from lorepath.core.text.typed_text import typed_text
from lorepath.memories.persona.authorship import Author
from lorepath.memories.persona.preference_conflicts import tools_named
from lorepath.store.graph import Graph
from lorepath.workspace.caller import Caller

# Habits drift, and counting has to stay cheap enough for a hook.
RECENT = 500
_PAGES_READ, _CHARS_READ = 5, 1000
_FEWEST_CASES, _FEWEST_COMMITS, _FEWEST_PROMPTS = 3, 5, 10
_USUALLY = 0.6
_QUOTE_CHARS = 160
# These commands steer the agent's program, and say nothing of how the person works.
_HOUSEKEEPING = re.compile("/(?:clear|config|context|cost|exit|help|login|logout|model|new|quit|resume|status|usage)")
_TRAILER = re.compile(r"^(?:[\w-]+-by|change-id): .*$", re.IGNORECASE | re.MULTILINE)
_PROGRAM = re.compile(r"(?:^\w+: |[;&|] *)(\w+)")


def _has_body(message: str) -> bool:
    return "\n" in _TRAILER.sub("", message).strip()


_CONVENTIONS: dict[str, Callable[[str], object]] = {
    "Writes Conventional Commits messages, such as `fix: …`": re.compile(
        r"(?:feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(?:\([^)]*\))?!?: "
    ).match,
    "Starts commit messages with a capital letter": lambda message: message[:1].isupper(),
    "Writes one-line commit messages": lambda message: not _has_body(message),
    "Explains commits in a message body": _has_body,
    "Names an issue or ticket in commit messages": re.compile(r"#\d+|\b(?!UTF|SHA|ISO)[A-Z]{2,10}-\d+\b").search,
}


class _Habit(NamedTuple):
    """A counted habit, with the cases that show it."""

    key: str
    facet: str
    text: str
    cases: Sequence[Stored]
    """The cases, newest first."""
    total: int
    shown_by: str = ""
    """The word that its quotation should hold."""
    tier: str = "T2"


def habit_nodes(caller: Caller, graph: Graph, project: str) -> list[Node]:
    """Return a project's counted observations, as they are now."""
    scope, author = personal_scope(project, caller.owner), Author(caller, project)
    habits = [
        *_of_prompts(_recent(graph, project, Kind.TURN, "human", author.wrote)),
        *_of_commands(_recent(graph, project, Kind.COMMAND, "human", author.wrote)),
        *_of_commits(_recent(graph, project, Kind.COMMIT, "human", author.wrote) if author.emails else []),
    ]
    habits += _accepted_tools(graph, project, _tools_asked_for(graph, scope, habits))
    return [_node(scope, each) for each in habits]


def _recent(graph: Graph, project: str, kind: str, origin: str, wanted: Callable[[Stored], bool]) -> list[Stored]:
    found: list[Stored] = []
    for page in islice(graph.pages_of_kind(kind, origin=origin, scope=project), _PAGES_READ):
        found += filter(wanted, page)
        if len(found) >= RECENT:
            break
    return sorted(found, key=lambda each: each.recency)[:RECENT]


def _of_prompts(prompts: list[Stored]) -> Iterator[_Habit]:
    total = len(prompts)
    for tool, cases in _recurring(prompts, _tools_typed):
        text = f"Works with {tool}: named in {len(cases)} of {total} prompts."
        yield _Habit(f"tool:{tool}", "stack", text, cases, total, shown_by=tool)
    if total >= _FEWEST_PROMPTS:
        words = round(median(len(each.node.text.split()) for each in prompts))
        length = "short" if words <= 15 else "detailed" if words >= 60 else "medium-length"
        text = f"Writes {length} prompts: a median of {_with_plural(words, 'word')} over {total} prompts."
        yield _Habit("length", "communication", text, prompts, total)


def _tools_typed(prompt: str) -> set[str]:
    """Return the tools named in the typed part of a prompt, since a pasted log names tools too."""
    return tools_named(prompt) and tools_named(typed_text(prompt))


def _of_commands(commands: list[Stored]) -> Iterator[_Habit]:
    for name, cases in _recurring(commands, _command_name):
        text = f"Runs `{one_line(name, 60)}` by hand: {len(cases)} of {len(commands)} commands."
        yield _Habit(f"command:{name}", "workflow", text, cases, len(commands), shown_by=name)


def _command_name(text: str) -> list[str]:
    """Return a slash command's name, or the first two words of a shell command, which starts with `!`."""
    name = " ".join(text[1:].split()[:2] if text.startswith("!") else text.split()[:1])
    return [name] if name and not _HOUSEKEEPING.fullmatch(name) else []


def _of_commits(commits: list[Stored]) -> Iterator[_Habit]:
    total = len(commits)
    if total < _FEWEST_COMMITS:
        return
    for wording, holds in _CONVENTIONS.items():
        cases = [each for each in commits if holds(each.node.text)]
        if len(cases) >= _USUALLY * total:
            yield _Habit(wording, "workflow", f"{wording}: {len(cases)} of {total} commits.", cases, total)
    commits = [each for each in commits if not CommitData.of(each).unknown]  # A clone may lack their files.
    if (total := len(commits)) < _FEWEST_COMMITS:
        return
    files = round(median(CommitData.of(each).files for each in commits))
    size = "small" if files <= 3 else "large" if files >= 12 else "medium-sized"
    text = f"Makes {size} commits: a median of {_with_plural(files, 'file')} over {total} commits."
    yield _Habit("size", "workflow", text, commits, total)


def _tools_asked_for(graph: Graph, scope: str, habits: Sequence[_Habit]) -> set[str]:
    pages = graph.pages_of_kind(*kinds_with(QUOTES_A_TURN), scope=scope)
    stated = [each.node.text for page in pages for each in page if each.node.status == "active"]
    return {tool for text in (*stated, *(each.text for each in habits)) for tool in tools_named(text)}


def _accepted_tools(graph: Graph, project: str, tools: set[str]) -> Iterator[_Habit]:
    """Yield the tools used in calls that the person accepted. That says little alone, so only `tools` are counted."""
    if not tools:
        return
    refusals = _recent(graph, project, Kind.REJECTION, "human", lambda each: not each.node.speaker)
    refused = {CallData.of(each).call for each in refusals}

    def let_stand(call: Stored) -> bool:
        return not call.node.speaker and call.step != ABANDONED and call.node.text not in refused

    calls = _recent(graph, project, Kind.TOOL_CALL, "agent", let_stand)
    for tool, cases in _recurring(calls, lambda text: tools.intersection(_PROGRAM.findall(text))):
        text = f"Accepted work done with {tool}: {len(cases)} of {len(calls)} tool calls."
        yield _Habit(f"accepted:{tool}", "stack", text, cases, len(calls), tier="T3")


def _recurring(cases: Iterable[Stored], keys_of: Callable[[str], Iterable[str]]) -> list[tuple[str, list[Stored]]]:
    groups = defaultdict(list)
    for each in cases:
        for key in keys_of(each.node.text[:_CHARS_READ]):
            groups[key].append(each)
    return [(key, groups[key]) for key in sorted(groups) if len(groups[key]) >= _FEWEST_CASES]


def _with_plural(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def _node(scope: str, habit: _Habit) -> Node:
    example = habit.cases[0].node
    own_words = example.origin == "human"
    words = typed_text(example.text) if example.kind == Kind.TURN else example.text
    node = Node(
        id=make_id(scope, "habit", habit.key),
        kind=Kind.HABIT if habit.tier == "T2" else Kind.INFERENCE,
        origin="human" if own_words else "tool",
        text=habit.text,
        quote=(_quotation(words, habit.shown_by) or None) if own_words else None,
        tier=habit.tier,
        facet=habit.facet,
        confidence=round(0.5 + len(habit.cases) / habit.total / 2, 2),
        labels=tuple(sorted({label for each in habit.cases for label in each.node.labels})),
        data={"counted": True, "count": len(habit.cases), "of": habit.total},
    )
    return drawn_from(example, node)


def _quotation(text: str, word: str) -> str:
    """Return the line that shows the habit, verbatim, cut to the part around the word."""
    lines = text.strip().splitlines() or [""]
    line = next((each for each in lines if word in each.lower()), lines[0]).strip()
    start = max(0, line.lower().find(word) - _QUOTE_CHARS // 2) if len(line) > _QUOTE_CHARS else 0
    return line[start : start + _QUOTE_CHARS]
