"""Every test runs in a temporary home and an empty working folder."""

import gc
import os
from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import lorepath
from tests.cluster import Cluster, server_folder
from tests.faults.processes import SOAK
from tests.surroundings import Cli, Clock, Repository

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_CORPUS = Path(os.environ["LOREPATH_CORPUS"]).resolve() if os.environ.get("LOREPATH_CORPUS") else None
_FOREIGN = (
    "XDG_",
    "LOREPATH_",
    "CLAUDE_",
    "CODEX_",
    "CURSOR_",
    "GEMINI_",
    *("OPENCODE_", "COPILOT_", "CLINE_", "CONTINUE_", "FACTORY_", "KIRO_", "PI_CODING_", "QWEN_", "GOOSE_", "CRUSH_"),
    "GIT_",
    "KILO_",
    "VSCODE_",
    "OPENAI_",
    "OPENROUTER_",
)


def isolate(monkeypatch, folder):
    """Make a new folder the home, and clear the variables that would lead out of it."""
    folder.mkdir()
    for name in list(os.environ):
        if name.startswith(_FOREIGN) or name in ("APPDATA", "LOCALAPPDATA"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    isolate(monkeypatch, tmp_path / "home")
    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path / "shop")
    return tmp_path / "home"


@pytest.fixture
def corpus():
    if _CORPUS is None or not _CORPUS.is_dir():
        pytest.skip("LOREPATH_CORPUS does not name the folder of real data")
    return _CORPUS


@pytest.fixture
def clock():
    return Clock()


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_engines") and "engine" in metafunc.fixturenames:
        metafunc.parametrize("engine", ["sqlite", "postgres"])


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keep the garbage collector from walking through every module and test again and again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


def pytest_collection_modifyitems(config, items):
    """Leave most combinations of a `crossed` test to `make soak`."""
    crossed = defaultdict(list)
    for item in items:
        if item.get_closest_marker("crossed") and not SOAK:
            crossed[item.function].append(item)
    spare = dict.fromkeys(item for cases in crossed.values() for item in spare_cases(cases))
    config.hook.pytest_deselected(items=list(spare))
    items[:] = [item for item in items if item not in spare]


def spare_cases(cases):
    """Return the cases that are left once every value of every parameter is in a chosen one."""
    untried = {case: {(name, repr(value)) for name, value in case.callspec.params.items()} for case in cases}
    while any(untried.values()):
        tried = untried.pop(max(untried, key=lambda case: len(untried[case])))
        untried = {case: values - tried for case, values in untried.items()}
    return list(untried)


def lacking(what):
    """Skip for want of a program, except in CI, which installs them all."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} was not found")


@pytest.fixture(scope="session")
def cluster():
    if server_folder() is None:
        lacking("The PostgreSQL server")
    running = Cluster()
    yield running
    running.remove()


@pytest.fixture(scope="session")
def embedding_model():
    """The real MiniLM, which is downloaded once."""
    from lorepath.search.embedding_model import load

    try:
        load(download=True)
    except lorepath.ModelError:
        lacking("The embedding model")


@pytest.fixture
def engine():
    return os.environ.get("TEST_ENGINE", "sqlite")


@pytest.fixture
def store(tmp_path, engine, request):
    """A path, or on PostgreSQL an address."""
    if engine == "sqlite":
        yield tmp_path / "memory.db"
        return
    cluster = request.getfixturevalue("cluster")
    address = cluster.new_database()
    yield address
    cluster.recycle(address)


@pytest.fixture
def memory(store, clock):
    """A real store, for the project in the working folder, on a clock that ticks one second a reading."""
    with lorepath.open(store, clock=clock) as opened:
        yield opened


@pytest.fixture
def repo():
    """The working folder, as a git repository."""
    return Repository(Path.cwd())


@pytest.fixture
def cli(store):
    return Cli(store)
