"""Write docs/explorer.png from the made-up history of the browser tests.

Run it from the project's root, with Chromium on PATH: `scripts/isolated python -m scripts.screenshot`.
"""

import tempfile
import threading
from pathlib import Path

from playwright.sync_api import sync_playwright

import lorepath
from lorepath.interfaces.explorer.server import Explorer
from tests.interfaces.explorer import shop, tabs
from tests.surroundings import Clock

PICTURE = Path(__file__).parents[1] / "docs/explorer.png"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        history = shop.build(Path(folder), with_oddities=False)
        with lorepath.open(history.store, cwd=history.root, clock=Clock()) as memory, Explorer(memory) as server:
            for proposal in memory.persona.review()[1:]:
                memory.persona.approve(proposal.id)
            memory.notes.add("A job commits together with its order.", files="src/queue.py")
            memory.sessions.start("next")
            memory.sessions.before_tool("next", "Edit", {"file_path": str(history.root / "src/queue.py")})
            threading.Thread(target=server.serve_forever, daemon=True).start()
            page = tabs.launch(playwright, folder).new_page(viewport={"width": 1360, "height": 1020})
            page.goto(server.url)
            page.wait_for_selector("article")
            page.screenshot(path=PICTURE)
            server.shutdown()


if __name__ == "__main__":
    main()
