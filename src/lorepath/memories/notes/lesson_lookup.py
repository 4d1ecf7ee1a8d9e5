"""The lessons that bear on a call about to be made, on a failure, on a task or on a pasted error."""

import re
from collections.abc import Iterable
from functools import lru_cache

from lorepath.core.model.lessons import ACTIVE, TENTATIVE, LessonData
from lorepath.core.model.nodes import Stored
from lorepath.core.shell import Step
from lorepath.core.text import error_lines
from lorepath.core.text.analysis import content_terms
from lorepath.memories.notes.calls import Call
from lorepath.memories.notes.triggers import blamed_word, fitting, steps_in

# A command has the first of these purposes whose words it has.
PURPOSES = {
    "install": "install|npm ci|uv sync|tidy|restore",
    "format": "format|fmt|gofmt|gofumpt|prettier|black|rustfmt",
    "typecheck": "typecheck|tsc|mypy|pyright",
    "lint": "lint|eslint|ruff|biome|clippy|vet|rubocop|flake8|shellcheck|staticcheck|check",
    "test": "tests?|pytest|unittest|jest|vitest|mocha|rspec|phpunit|tox|nox|nextest|e2e",
    "release": "release|publish|goreleaser|deploy|twine|git tag|npm version",
    "generate": "generate|gen|codegen|migrate|migrations?",
    "build": "build|compile|make$",
    "run": "dev|start|serve|run|up",
}
_PATTERNS = {name: re.compile(rf"(?:^|[ :/_-])(?:{words})(?![a-z])") for name, words in PURPOSES.items()}


def means(word: str, purpose: str) -> bool:
    """Return whether the word is a form of the purpose's name, as `tests` and `releasing` are."""
    return bool(purpose) and re.fullmatch(rf"{purpose.removesuffix('e')}t?(?:e?[sdr]?|ing|ion)", word) is not None


def purpose_of(step: Step) -> str:
    head = " ".join(step.head)
    if step.program in ("git", "gh") or " git " in head:
        return "release" if _PATTERNS["release"].search(head) else ""
    return next((name for name, pattern in _PATTERNS.items() if pattern.search(head)), "")


def is_local(step: Step) -> bool:
    """Return whether the step only builds or checks the checkout."""
    is_check = purpose_of(step) in ("format", "typecheck", "lint", "test", "build")
    return is_check and not _PATTERNS["release"].search(" ".join(step.head))


# The share of a question's words that a lesson must have.
_COVERED = 0.6
# Parts of commands that a request has in their everyday sense, and those that say too little by themselves.
_EVERYDAY = frozenset({"run", "go", "make", "just", "exec", "open", "time", "timeout"})
_TOO_WIDE = frozenset({"test", "build", "check", "install", "start", "list", "get", "all", "git"})


def before_call(lessons: Iterable[Stored], call: Call) -> list[Stored]:
    """Return the lessons whose failing form the call has, less those that fail only in some states."""
    sure = (each for each in lessons if each.node.status == ACTIVE and LessonData.of(each).certain)
    return [each for each in sure if fitting(LessonData.of(each).trigger, call)]


def after_failure(lessons: Iterable[Stored], call: Call) -> list[Stored]:
    """Return the lessons whose error this call of their program has met, also behind a pipe."""
    lines = error_lines.worded_lines(call.error) if call.status == "failed" else {}
    may_have_failed = call.status == "failed" or (call.line_marks and call.masks_status)
    printed = set(map(error_lines.wording_mark, (*lines, *call.line_marks))) if may_have_failed else set()

    def is_met(lesson: LessonData) -> bool:
        step = fitting(lesson.trigger, call)
        # A lesson of several projects keeps no error text, and is known by the word at fault.
        if not lesson.signatures:
            return step is not None and any(blamed_word(step, each)[0] == lesson.fault for each in lines.values())
        is_its_program = bool(lines) and not lesson.certain and lesson.trigger.program in call.text
        return error_lines.wording_mark(lesson.signatures[0]) in printed and bool(step or is_its_program)

    return [each for each in lessons if each.node.status in (ACTIVE, TENTATIVE) and is_met(LessonData.of(each))]


def for_task(lessons: Iterable[Stored], request: str, *, asked: bool) -> list[Stored]:
    """Return the lessons whose error or command the request has and, if it was `asked`, those about its purpose."""
    active = [each for each in lessons if each.node.status == ACTIVE]
    words = set(re.findall(r"[\w-]+", request.lower()))

    def bears(lesson: LessonData) -> bool:
        names, purposes = _names_and_purposes((*steps_in(lesson.failing), *steps_in(lesson.working)))
        if any(len(name & words) >= min(2, len(name)) for name in names):
            return True
        return asked and any(means(word, each) for each in purposes for word in words)

    found = [*for_text(active, request), *(each for each in active if bears(LessonData.of(each)))]
    return list({each.id: each for each in found}.values())


@lru_cache(maxsize=1024)
def _names_and_purposes(steps: tuple[Step, ...]) -> tuple[list[set[str]], set[str]]:
    """Return the words by which a request would name each of these commands, and what they are for."""
    heads = (" ".join(each.head).lower() for each in steps if not each.only_looks or each.head[1:])
    names = (set(re.findall(r"[\w-]+", head)) - _EVERYDAY for head in heads)
    return [name for name in names if not name <= _TOO_WIDE], {purpose_of(each) for each in steps} - {"run"}


def for_text(lessons: Iterable[Stored], text: str) -> list[Stored]:
    """Return the lessons whose own line of error is in the text, and then those that have most of its words."""
    asked = set(content_terms(text))
    lines = [f" {error_lines.wording(each, None)} " for each in text.splitlines()]
    lines += (f" {each} " for each in error_lines.marks_in(text))
    rated = []
    for lesson in lessons:
        data = LessonData.of(lesson)
        own = set(content_terms(f"{data.failing} {data.error} {data.working}"))
        covered = len(asked & own) / len(asked) if asked else 0
        met = [any(f" {each} " in line for line in lines) for each in data.signatures]
        # `unknown flag: --stat` is not `unknown flag: --json`, though most of their words are the same.
        subject = data.trigger.path or (data.trigger.words or [data.trigger.program])[-1]
        is_about_it = subject in text or subject not in data.error
        is_unknown = error_lines.names(text, subject) and error_lines.is_usage_error(text)
        if met[0] if met else is_unknown:
            rated.append(((1, is_about_it, sum(met), len(asked & own), data.sessions), lesson))
        elif covered > _COVERED and (is_about_it or covered == 1):
            rated.append(((0, True, 0, len(asked & own), data.sessions), lesson))
    return [lesson for _, lesson in sorted(rated, key=lambda each: each[0], reverse=True)]
