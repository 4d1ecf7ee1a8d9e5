"""A recipe is a note of how a command is run here, with the variables and values that an agent would not guess.

It is told when the agent runs the command without them, or meets the error that came before they were found.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.lessons import LAPSED, LessonData
from lorepath.core.model.nodes import Link, Node, drawn_from
from lorepath.core.model.notes import Conditions, Cues, NoteData
from lorepath.core.shell import GAP, Step, is_inside
from lorepath.core.text import error_lines
from lorepath.memories.notes.bypasses import Judge
from lorepath.memories.notes.calls import Call
from lorepath.memories.notes.constants import CORRECTED, MAY_HOLD_ONE, VARIABLE, Constant, constants_after, constants_in
from lorepath.memories.notes.lesson_text import clipped
from lorepath.memories.notes.project_calls import own_calls
from lorepath.memories.notes.repairs import FAR_CALLS
from lorepath.memories.notes.switches import exports_before, is_setting, variables_of
from lorepath.memories.notes.written_notes import stored_form
from lorepath.store.graph import Graph
from lorepath.store.threads import abandoned_events
from lorepath.workspace.caller import Caller

# Since a constant was first used, this share of the command's sessions and runs must have had it. Below that the
# command works well without it, and whoever leaves it out is not groping.
_USUAL_SHARE = 2 / 3
# An error is known again by this many of its first words. Later ones tend to name the wrong guess.
_CUE_WORDS, _LEAST_CUE_WORDS = 8, 3
_FORM_CHARS, _ERROR_CHARS, _CITED_RUNS = 200, 100, 3
# A recipe that ended a failure is worth more than one that is only a habit.
_AFTER_A_FAILURE, _AS_A_HABIT = 0.95, 0.8

_Command = tuple[str, ...]
"""A program with its subcommands, and the package that it is aimed at."""


class _Run(NamedTuple):
    """One time that a command ran and did not fail."""

    step: Step
    call: Call
    earlier: Sequence[Call]
    """The calls that came just before it."""


class _Recipe(NamedTuple):
    """A command's constants, the runs that had them, and the failure that led to them."""

    constants: tuple[Constant, ...]
    runs: list[_Run]
    failed: Call | None

    @property
    def sessions(self) -> int:
        return _sessions(self.runs)


def notes_of(caller: Caller, graph: Graph, project: str) -> Iterator[Node]:
    """Yield the recipes of a project's own sessions, except those that one of its lessons already gives."""
    lessons = (each for page in graph.pages_of_kind(Kind.LESSON, scope=project) for each in page)
    taught = [LessonData.of(each).working for each in lessons if each.node.status != LAPSED and not each.node.speaker]
    live = []
    for calls in own_calls(graph, project):
        abandoned = {each.id for each in abandoned_events(graph, calls[0].nodes[0].thread or "")}
        live.append([each for each in calls if each.nodes[0].id not in abandoned])
    return _recipes_in(project, live, taught)


def _recipes_in(project: str, threads: Sequence[Sequence[Call]], taught: Sequence[str]) -> Iterator[Node]:
    """Yield one note for each set of constants, which every command that needs them brings up."""
    judge = cache(lambda: Judge(threads))  # Most projects have no candidate, and so no use for it.
    sharing: dict[tuple[Constant, ...], list[_Recipe]] = defaultdict(list)
    for command, constants in _candidates(threads).items():
        runs = sorted(_runs(threads, command), key=lambda each: each.call.time)
        found = [recipe for each in sorted(constants) if (recipe := _recipe(each, runs))]
        found = [each for each in found if _may_be_offered(each, judge()) and not _is_taught(each, taught)]
        if found:
            recipe = _joined(found)
            sharing[recipe.constants].append(recipe)
    for recipes in sharing.values():
        yield _note(project, sorted(recipes, key=_worth, reverse=True), judge())


def _candidates(threads: Sequence[Sequence[Call]]) -> dict[_Command, set[Constant]]:
    """Return the constants that each command has been given, however seldom."""
    found: dict[_Command, set[Constant]] = defaultdict(set)
    for calls in threads:
        for place, call in enumerate(calls):
            if _ran(call) and MAY_HOLD_ONE.search(call.command):
                for step in _working_steps(call):
                    found[_command(step)].update(constants_in(step, call))
            elif call.is_shell and call.status == "failed" and error_lines.says_not_found(call.error):
                for old in _working_steps(call):
                    if run := next(_runs([calls[place + 1 : place + 1 + FAR_CALLS]], old.head), None):
                        found[_command(run.step)].update(constants_after(old, call, run.step, run.call))
    return {command: constants for command, constants in found.items() if constants}


def _ran(call: Call) -> bool:
    """Return whether a command ran unopposed and did not fail. One that was left running has no status."""
    return call.is_shell and call.status in ("ok", "") and call.objection is None


def _working_steps(call: Call) -> Iterator[Step]:
    for step in call.steps:
        is_plain_look = step.only_looks and len(step.head) == 1
        if not (step.piped or is_plain_look or is_setting(step) or step.program == "cd" or "$" in step.program):
            yield step


def _command(step: Step) -> _Command:
    return step.program, *step.package, *step.head[1:]


def _is_of(command: _Command, step: Step) -> bool:
    return command in (_command(step)[: len(command)], step.head)


def _runs(threads: Iterable[Sequence[Call]], command: _Command) -> Iterator[_Run]:
    for calls in threads:
        for place, call in enumerate(calls):
            if all(each in call.command for each in command) and _ran(call):
                steps = (each for each in _working_steps(call) if _is_of(command, each))
                yield from (_Run(each, call, calls[max(0, place - FAR_CALLS) : place]) for each in steps)


def _recipe(constant: Constant, runs: Sequence[_Run]) -> _Recipe | None:
    """Return the constant's recipe if the command still usually has it, and it recurs or took several tries."""
    having = [each for each in runs if constant.is_in(each.step, each.call)]
    if not having or having[-1].call.session != runs[-1].call.session:
        return None
    since = [each for each in runs if each.call.time >= having[0].call.time]
    # A name that was guessed wrong matters even if some uses of the command have no place for it.
    is_usual = constant.sort == CORRECTED or len(having) >= _USUAL_SHARE * len(since)
    if not is_usual or _sessions(having) < _USUAL_SHARE * _sessions(since):
        return None
    failed = next(filter(None, (_failure_without(constant, each) for each in reversed(having))), None)
    if constant.sort == VARIABLE and len(having) > 1:
        failed = failed or _missing_service(constant, having[0])
    is_earned = _sessions(having) > 1 or (failed and constant.sort == VARIABLE)
    return _Recipe((constant,), having, failed) if is_earned else None


def _failure_without(constant: Constant, run: _Run) -> Call | None:
    """Return the call just before the run in which the same command lacked the constant and missed something."""
    for call in reversed(run.earlier):
        steps = [each for each in call.steps if each.head == run.step.head] if call.is_shell else []
        if steps:
            lacks = error_lines.says_not_found(call.error) or error_lines.asks_for(call.error, constant.word)
            is_it = call.status == "failed" and lacks and not any(constant.is_in(each, call) for each in steps)
            return call if is_it else None
    return None


def _missing_service(constant: Constant, first: _Run) -> Call | None:
    """Return the call that could not find or reach something, just before a variable first pointed at a host."""
    if not variables_of(first.step, first.call)[constant.word].is_host:
        return None
    failed = (each for each in reversed(first.earlier) if each.is_shell and each.status == "failed")
    return next((each for each in failed if error_lines.says_not_found(each.error)), None)


def _may_be_offered(recipe: _Recipe, judge: Judge) -> bool:
    step, call, _ = recipe.runs[-1]
    if any(judge.is_bypass(each.step, each.call) for each in recipe.runs):
        return False
    return recipe.constants[0].word not in judge.unproven(step, call)


def _is_taught(recipe: _Recipe, taught: Sequence[str]) -> bool:
    constant, head = recipe.constants[0], recipe.runs[-1].step.head
    needed = () if constant.sort == VARIABLE else head
    return any(constant.is_part_of(each) and set(needed) <= set(each.split()) for each in taught)


def _worth(recipe: _Recipe) -> tuple[bool, int, int, int]:
    return recipe.failed is not None, recipe.sessions, len(recipe.runs), recipe.runs[-1].call.time


def _joined(recipes: Sequence[_Recipe]) -> _Recipe:
    """Return the best of one command's recipes, with each other constant that most of its runs had too."""
    best, *others = sorted(recipes, key=_worth, reverse=True)
    for [constant] in (each.constants for each in others):
        both = [each for each in best.runs if constant.is_in(each.step, each.call)]
        is_new = not any(constant.word in each.word or each.word in constant.word for each in best.constants)
        if is_new and len(both) >= _USUAL_SHARE * len(best.runs):
            best = best._replace(constants=(*best.constants, constant), runs=both)
    line = " ".join(best.runs[-1].step.words)
    return best._replace(constants=tuple(sorted(best.constants, key=lambda each: (line.find(each.word), each))))


def _sessions(runs: Iterable[_Run]) -> int:
    return len({each.call.session for each in runs})


def _note(project: str, recipes: Sequence[_Recipe], judge: Judge) -> Node:
    recipe = recipes[0]
    words, (step, call, _) = [each.word for each in recipe.constants], recipe.runs[-1]
    error = error_lines.complaint_in(recipe.failed.error) if recipe.failed else ""
    cue = error.split()[:_CUE_WORDS]
    form = _form(recipe, judge)
    data = NoteData(
        cues=Cues(
            commands=tuple(clipped(" ".join(_command(each.runs[-1].step))) for each in recipes),
            errors=(clipped(" ".join(cue)),) if len(cue) >= _LEAST_CUE_WORDS else (),
        ),
        conditions=Conditions(
            unless_ran=(" ".join(each for each in words if each in " ".join(step.words)) or words[0],)
        ),
        made_by="recipe",
        quoted_from="agent",
        sessions=recipe.sessions,
        runs=form if step.folder == "." else f"cd {step.folder} && {form}",
        marks=tuple(make_id("recipe", step.program, each) for each in words),
    )
    cited = [*recipe.runs[-_CITED_RUNS:], *(each.runs[-1] for each in recipes[1:])]
    grounds = {each.id: each for each in (*(run.call.nodes[0] for run in cited), *(recipe.failed or call).nodes)}
    note = Node(
        id=make_id(project, "recipe", *_command(step), words[0]),
        kind=Kind.NOTE,
        origin="tool",
        text=_text(recipe, error),
        quote=form,
        confidence=_AFTER_A_FAILURE if recipe.failed else _AS_A_HABIT,
        labels=tuple(sorted({label for each in grounds.values() for label in each.labels})),
        links=tuple(Link("derived_from", each) for each in grounds if each != call.nodes[0].id),
        data=stored_form(data),
    )
    return drawn_from(call.nodes[0], note)


def _text(recipe: _Recipe, error: str) -> str:
    step, count, sessions = recipe.runs[-1].step, len(recipe.runs), recipe.sessions
    verb = "worked" if all(each.call.shows_success_of(each.step) for each in recipe.runs) else "was run"
    times = f"in {sessions} sessions" if sessions > 1 else f"{count} times in one session" if count > 1 else "once"
    place = f", last in {clipped(step.folder)}/" if step.folder != "." and is_inside(step.folder) else ""
    words = clipped(" and ".join(each.word for each in recipe.constants))
    quoted = clipped(error, _ERROR_CHARS).replace('"', "'").removesuffix(".")
    after = f' It followed this error: "{quoted}".' if error else ""
    return f"`{clipped(' '.join(_command(step)))}` {verb} with {words} {times}{place}.{after}"


def _form(recipe: _Recipe, judge: Judge) -> str:
    """Return the latest run with its constants and the words that all the runs share, and gaps for the rest."""
    step, call, _ = recipe.runs[-1]
    hidden = judge.unproven(step, call)
    shared = set(step.words).intersection(*(each.step.words for each in recipe.runs))
    holding = [word for word in step.words if any(each.is_part_of(word) for each in recipe.constants)]
    keep = [*holding, *step.package, *(() if hidden else (each for each in shared if " " not in each))]
    options = step.options.intersection(*(each.step.options for each in recipe.runs)) - hidden
    form = step.form(keep, options)
    for written in (each for each in step.written if "\n" in each):  # Of a query or a script, one line is enough.
        lines = (line.strip() for line in written.splitlines() if any(one.is_part_of(line) for one in recipe.constants))
        form = form.replace(written, f"{GAP} {next(lines, '')} {GAP}")
    exports = exports_before(step, call, [each.word for each in recipe.constants])
    return clipped(exports + form, _FORM_CHARS)
