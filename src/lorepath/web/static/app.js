// Routing, the keyboard and the theme. Every view has its own address: #/view?query.

import { h, link, read } from "./parts.js";
import * as views from "./views.js";

const MENU = ["search", "decisions", "threads", "knowledge", "persona", "packages", "usage"];
const main = document.querySelector("main");
const title = (name) => name[0].toUpperCase() + name.slice(1);
let latest = 0;

async function show() {
  const [path, query] = location.hash.slice(2).split("?");
  const name = Object.hasOwn(views, path) ? path : "search";
  const given = Object.fromEntries(new URLSearchParams(query));
  const request = ++latest;
  main.setAttribute("aria-busy", "true");
  const content = await views[name](given).catch((error) => h("p", { class: "empty error", role: "alert" }, error.message));
  if (request !== latest) return;
  main.replaceChildren(h("div", {}, content));
  main.removeAttribute("aria-busy");
  document.title = `${main.querySelector("h1")?.textContent ?? "Error"} · Lorepath`;
  document.querySelector("nav").replaceChildren(...MENU.map((each) =>
    h("a", { href: link(each), "aria-current": each.startsWith(name) && "page" }, title(each))));
  scrollTo(0, 0);
  const wanted = document.getElementById(`item-${given.at}`);
  wanted?.closest("details")?.setAttribute("open", "");
  const emptyBox = name === "search" && !given.q ? main.querySelector("input") : null;
  (wanted ?? emptyBox ?? main).focus({ preventScroll: !wanted });
}

function move(step) {
  const stops = [...main.querySelectorAll("[data-stop]")].filter((each) => each.checkVisibility());
  const next = stops.indexOf(document.activeElement) + step;
  stops[Math.max(0, Math.min(stops.length - 1, next))]?.focus();
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape") main.focus();
    return;
  }
  const box = main.querySelector("input[type=search]");
  if (event.key === "/" && box) box.select();
  else if (event.key === "/") location.hash = link("search");
  else if (event.key === "j" || event.key === "k") move(event.key === "j" ? 1 : -1);
  else if (MENU[event.key - 1]) location.hash = link(MENU[event.key - 1]);
  else return;
  event.preventDefault();
});

const theme = document.documentElement.dataset;
if (localStorage.theme) theme.theme = localStorage.theme;
document.getElementById("theme").addEventListener("click", () => {
  const dark = theme.theme ? theme.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = theme.theme = dark ? "light" : "dark";
});

// The token is in a cookie from here on, so an address that is copied does not give it away.
history.replaceState(null, "", `/${location.hash}`);
addEventListener("hashchange", show);
read("status").then((status) => (document.getElementById("project").textContent = status.project), () => {});
show();
