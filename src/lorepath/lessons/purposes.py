"""What a command is for, as far as its words say."""

import re

from lorepath.lessons.steps import Step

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
    """Whether the word is a form of it, as `tests` and `releasing` are."""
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
