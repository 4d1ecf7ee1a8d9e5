"""A real browser's tab on the explorer."""

import shutil
from contextlib import contextmanager
from urllib.parse import urlencode

# The browser may reach the explorer under test, and nothing else.
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_FRUGAL = ["--disable-gpu", "--disable-software-rasterizer", "--disable-threaded-animation"]
WIDE, NARROW = {"width": 1100, "height": 600}, {"width": 360, "height": 600}
# The page's timers wait until a test lets them go, so that a page is as old as the test wants it to be.
_HOLD_TIMERS = "window.held = []; window.setTimeout = (work) => held.push(work)"
_GO = """async (address) => {
  const main = document.querySelector("main");
  (await import("/addresses.js")).go(address);
  await new Promise((drawn) => new MutationObserver(drawn).observe(main, { childList: true }));
}"""


def launch(playwright, home):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    environment = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
    return program and playwright.chromium.launch(executable_path=program, args=_OFFLINE + _FRUGAL, env=environment)


class Tab:
    def __init__(self, page, url):
        self.page, self.url, self.faults = page, url, []
        self.locator, self.press = page.locator, page.keyboard.press
        page.add_init_script(_HOLD_TIMERS)
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text))

    def reset(self):
        self.faults.clear()
        self.page.evaluate("document.querySelector('dialog')?.close()")
        if self.page.viewport_size != WIDE:
            self.page.set_viewport_size(WIDE)
        if "/#/" not in self.page.url:
            self.page.goto(f"{self.url}#/usage")
            self.title.wait_for()

    def visit(self, address, **query):
        """Opens a page by its own address, and waits until it is drawn."""
        self.page.evaluate(_GO, f"#/{address}{'?' * bool(query)}{urlencode(query)}")
        return self

    @contextmanager
    def server_stopped(self):
        """Every connection is refused, while the server stays for the other tests."""
        self.page.route("**/api/**", lambda route: route.abort("connectionrefused"))
        yield
        self.page.unroute("**/api/**")

    def let_time_pass(self):
        """Until the page has next asked whether the memory has moved, and caught up."""
        self.page.evaluate("Promise.all(held.splice(0).map((work) => work()))")

    def card(self, text):
        return self.page.locator("article", has_text=text)

    def section(self, name):
        return self.page.locator(f'section[aria-label="{name}"]')

    def button(self, label, within=None):
        return (within or self.page).locator("button", has_text=label)

    def link(self, label, within=None):
        return (within or self.page.locator("main")).locator("a", has_text=label)

    @property
    def title(self):
        return self.page.locator("main h1")

    @property
    def message(self):
        return self.page.locator("#message")

    @property
    def focused(self):
        return self.page.locator(":focus")
