import threading

import pytest

from lorepath.memory import Memory
from lorepath.web.server import Explorer


@pytest.fixture
def explorer(store):
    with Memory(store, channel="ui") as memory, Explorer(memory) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
