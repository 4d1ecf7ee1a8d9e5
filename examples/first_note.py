"""An agent is about to edit a file of the made-up shop. This prints what it is told."""

import os
import tempfile
from pathlib import Path

from shop import write_history

import lorepath

with tempfile.TemporaryDirectory() as scratch:
    os.environ["XDG_DATA_HOME"] = scratch  # The store, and what a session was told, are kept in the data folder.
    shop = write_history(Path(scratch))
    with lorepath.open(Path(scratch, "memory.db"), cwd=shop) as memory:
        memory.ingest([shop, Path(scratch, ".claude")])
        edit = {"file_path": str(shop / "shop/payments.py"), "old_string": "retries=0", "new_string": "retries=3"}
        print(memory.sessions.before_tool("a later session", "Edit", edit).text)
