// The keys: one for each page of the menu, p for the projects, j and k to move between cards, and Enter to open one.

import { go, here, link } from "./addresses.js";
import { fixture } from "./dom.js";
import { closeMenus, openMenu } from "./menus.js";
import { PAGES } from "./pages.js";

const main = fixture("main");

function move(step) {
  /** @type {NodeListOf<HTMLElement>} */
  const all = main.querySelectorAll("[data-stop]");
  const stops = [...all].filter((each) => each.checkVisibility());
  const current = stops.findLastIndex((each) => each.contains(document.activeElement));
  const firstInView = stops.findIndex((each) => each.getBoundingClientRect().top >= 0);
  stops[current < 0 ? firstInView : current + step]?.focus();
}

function leave(target) {
  closeMenus();
  (target.closest(".menu")?.querySelector("summary") ?? target.closest("[data-stop]") ?? main).focus({
    preventScroll: true,
  });
}

function commandFor({ key, target }) {
  if (key === "Escape") return () => leave(target);
  if (target.matches("input, textarea, select")) return null;
  if (key === "j" || key === "k") return () => move(key === "j" ? 1 : -1);
  if (key === "p") return () => openMenu(fixture("#projects"));
  if (key === "Enter" && target.matches("article")) return () => target.querySelector("a.open")?.click();
  const box = main.querySelector("input[type=search]");
  if (key === "/" && box instanceof HTMLInputElement && here().page === "search") return () => box.select();
  const page = Object.keys(PAGES).find((name) => PAGES[name].key === key);
  return page && (() => go(link(page)));
}

export function listenToKeys() {
  addEventListener("keydown", (event) => {
    const isOurs = !(event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog"));
    const command = isOurs && commandFor(event);
    if (!command) return;
    event.preventDefault();
    command();
  });
}
