"""One browser and one prepared history serve every test. Each test has its own copy of the store."""

import shutil
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

import lorepath
from lorepath.interfaces.explorer.server import Explorer
from tests.conftest import isolate, lacking
from tests.interfaces.explorer import shop as history
from tests.interfaces.explorer.tabs import Tab, launch

expect.set_options(timeout=30_000)  # Other tests may be using every core.


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, folder / "home")
        return history.build(folder)


@pytest.fixture
def remembered(shop, store, tmp_path, monkeypatch):
    """The shop's memory, as another program has it open beside the explorer."""
    monkeypatch.chdir(shop.root)
    if not isinstance(store, str):
        shutil.copy(shop.store, store)
    with lorepath.open(store) as memory:
        if isinstance(store, str):
            with lorepath.open(shutil.copy(shop.store, tmp_path)) as original:
                original.export(tmp_path / "log.jsonl")
            memory.import_log(tmp_path / "log.jsonl")
        yield memory


@contextmanager
def serving(memory):
    with Explorer(memory) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def served(store, request):
    """The memory that the explorer shows: the shop's if the test asks for that, and otherwise an empty one."""
    if "remembered" in request.fixturenames:
        request.getfixturevalue("remembered")
    with lorepath.Memory(store, channel="ui") as memory:
        yield memory


@pytest.fixture
def explorer(served):
    with serving(served) as server:
        yield server


@pytest.fixture(scope="package")
def window(tmp_path_factory):
    """Loading the page costs as much as several tests do, so one tab and one server are passed from test to test."""
    with sync_playwright() as playwright, serving(None) as server:
        browser = launch(playwright, tmp_path_factory.mktemp("browser")) or lacking("Chromium")
        yield server, Tab(browser.new_page(), server.url)


@pytest.fixture
def tab(window, served):
    """A script error, or a request to anywhere else, fails the test."""
    server, tab = window
    server.memory = served
    tab.reset()
    yield tab
    assert tab.faults == []
