// Draws the page that the address names, and draws it again, in place, whenever the memory moves.

import { go, here } from "./addresses.js";
import { read, shown } from "./api.js";
import { around, fixture, h } from "./dom.js";
import { clearMessage, say } from "./messages.js";
import { keepingDrafts } from "./drafts.js";
import { patch, pristine } from "./patch.js";
import { PAGES } from "./pages.js";
import { failure } from "./parts.js";
import { placeIn, returnTo, startAt } from "./place.js";
import { showMenu, showProjects } from "./sidebar.js";

const POLL_MS = 1500;
const main = fixture("main");
// By entry of the browser's history, where the reader was on leaving it.
const places = new Map();
let entry = null,
  lastDrawn = "",
  latest = 0,
  isDrawing = false;

const differs = (version) => JSON.stringify(version) !== JSON.stringify(shown.version);

// Gives the page to `put`, unless a later request has overtaken this one.
async function draw(put) {
  const request = ++latest;
  const { page, query } = here();
  const name = Object.hasOwn(PAGES, page) ? page : "home";
  isDrawing = true;
  // The version is read first, so the page is never older than it claims to be.
  const version = await read("version").catch(() => shown.version);
  if (!version || differs(version)) showProjects();
  const content = pristine(h("div", {}, await PAGES[name].draw(query).catch(failure)));
  if (request !== latest) return;
  isDrawing = false;
  main.removeAttribute("aria-busy");
  // A page that could not be fetched must not take the place of one that holds the reader's work.
  if (entry && shown.outage) return say(shown.outage, { isError: true });
  shown.version = version;
  showMenu(name);
  put(content);
  document.title = `${main.querySelector("h1")?.textContent ?? "Not found"} · Lorepath`;
}

function arrive() {
  if (!history.state) history.replaceState({ id: crypto.randomUUID(), cameFrom: lastDrawn }, "");
  const arriving = history.state.id;
  if (entry) places.set(entry, placeIn(main));
  const place = entry !== arriving && places.get(arriving);
  entry = null;
  clearMessage();
  main.setAttribute("aria-busy", "true");
  return draw((content) => {
    entry = arriving;
    lastDrawn = location.hash;
    main.replaceChildren(content);
    if (place) returnTo(main, place);
    else startAt(main);
  });
}

function redraw() {
  if (!entry) return arrive();
  return draw((content) => {
    const place = placeIn(main);
    keepingDrafts(main, () => patch(main.firstChild, content));
    returnTo(main, place);
  });
}

export function followAddress() {
  history.scrollRestoration = "manual";
  addEventListener("hashchange", arrive);
  addEventListener("click", (event) => {
    const address = around(event, "a")?.getAttribute("href");
    if (address !== location.hash || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    go(address);
  });
  arrive();
}

// Each of these lasts a moment, and the page catches up after it.
const isOccupied = () => isDrawing || document.querySelector("main :active, [data-working]");

async function poll() {
  try {
    if (!document.hidden && differs(await read("version")) && !isOccupied()) await redraw();
  } catch (error) {
    say(/** @type {Error} */ (error).message, { isError: true });
  }
  setTimeout(poll, POLL_MS);
}

export function followMemory() {
  addEventListener("written", (event) => redraw().then(/** @type {CustomEvent} */ (event).detail));
  // What is stale depends on the checkout too, which is edited in another window.
  addEventListener("focus", () => isOccupied() || redraw());
  setTimeout(poll, POLL_MS);
}
