"""Path matching, for rules and for policy labels: the patterns of a `.gitignore`, with `{a,b}` as well."""

import re
from collections.abc import Callable
from functools import lru_cache

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
# A rule's globs come from a repository, and more than this can take minutes to expand or to match.
_MOST_FORMS, _MOST_WILDCARDS = 256, 6


def matches(patterns: tuple[str, ...], path: str) -> bool:
    """Return whether the patterns take in a file or a folder. Raises `ValueError` for one that is malformed."""
    return _matcher(patterns)(path) or _matcher(patterns)(f"{path}/")


def governs(folder: str, globs: tuple[str, ...], path: str) -> bool:
    """Return whether a rule holds for a path. Its globs may count from its folder or from the project's root."""
    if folder and not f"{path}/".startswith(f"{folder}/"):
        return False
    usable = tuple(each.removeprefix("./") for each in globs if is_usable(each))
    return not globs or matches(usable, path) or matches(usable, path.removeprefix(f"{folder}/"))


def is_usable(glob: str) -> bool:
    try:
        return len(re.findall(r"\*+", glob)) <= _MOST_WILDCARDS and bool(_matcher((glob.removeprefix("./"),)))
    except (ValueError, re.error):
        return False


@lru_cache(maxsize=512)
def _matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(form for pattern in patterns for form in _brace_expansions(pattern)).match_file


def _brace_expansions(pattern: str) -> list[str]:
    """Return the pattern as written, since a name can hold braces, and then with each `{a,b}` choice expanded."""
    forms = [pattern]
    for form in forms:
        if len(forms) < _MOST_FORMS and (choice := _BRACES.search(form)):
            forms += [form[: choice.start()] + each + form[choice.end() :] for each in choice[1].split(",")]
    return forms
