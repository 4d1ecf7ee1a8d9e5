"""The tests and other files that go with a file."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from lorepath.files.checkout import Checkout
from lorepath.files.precedents import is_work
from lorepath.files.roles import subject_of
from lorepath.model.data import CommitData
from lorepath.model.nodes import Stored
from lorepath.search import tuning
from lorepath.store import file_history

_TESTS, _OTHERS = 2, 3
_TESTS_TRIED = 5


def commits_of(checkout: Checkout, path: str) -> list[Stored]:
    """Return the latest commits that changed the file under any of its names, the newest first."""
    found = file_history.commits_changing(checkout.graph, checkout.ids_through_renames(path), tuning.COMPANION_COMMITS)
    return list(filter(is_work, found))


def companions(checkout: Checkout, path: str, commits: Sequence[Stored]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the file's tests, and the other files that usually change with it."""
    narrow = [each for each in commits if CommitData.of(each).files <= tuning.COMPANION_WIDEST_COMMIT]
    together = Counter(other for paths in checkout.changed_by(narrow) for other in paths if other != path)
    least = max(tuning.COMPANION_TIMES, tuning.COMPANION_SHARE * len(narrow))
    usual = [other for other, times in together.most_common() if times >= least]
    tests = [*_test_named_after(checkout, path), *(each for each in usual if checkout.file(each).role == "test")]
    return tuple(dict.fromkeys(tests))[:_TESTS], tuple(each for each in usual if each not in tests)[:_OTHERS]


def _test_named_after(checkout: Checkout, path: str) -> list[str]:
    """Return the nearest test with the file's name, unless it is nearer to a namesake, as with `index.ts`."""
    if checkout.file(path).role != "code":
        return []
    subject = subject_of(path)
    likely = (each for each in checkout.index.files if subject.name in each.path.casefold())
    namesakes = [each for each in likely if subject_of(each.path) == subject]
    rivals = [each.path for each in namesakes if each.role == "code"]
    tests = sorted((each.path for each in namesakes if each.role == "test"), key=partial(_distance, path))
    own = (
        each for each in tests[:_TESTS_TRIED] if all(_distance(path, each) <= _distance(one, each) for one in rivals)
    )
    return list(checkout.present_names(own).values())[:1]


def _distance(one: str, other: str) -> int:
    """Count the folders that only one of the paths has."""
    return len(set(one.split("/")[:-1]) ^ set(other.split("/")[:-1]))
