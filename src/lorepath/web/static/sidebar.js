// What is beside every page: the project switcher, the menu and the theme.

import { OWN_SCOPE, link, project } from "./addresses.js";
import { read } from "./api.js";
import { h } from "./dom.js";
import { PAGES } from "./pages.js";
import { OWN_SCOPE_NAME, counted } from "./wording.js";

const menu = document.querySelector("nav"),
  switcher = document.getElementById("projects");

export function showMenu(current) {
  const entry = ([name, { title, key }]) =>
    h("a", { href: link(name) }, title, h("kbd", { "aria-hidden": "true" }, key));
  if (!menu.children.length)
    menu.append(
      ...Object.entries(PAGES)
        .filter(([, { key }]) => key)
        .map(entry),
    );
  for (const each of menu.children)
    each.ariaCurrent = each.hash === link(PAGES[current].under ?? current) ? "page" : null;
}

const choice = (key, name, note) =>
  h("a", { href: key ? `/?project=${encodeURIComponent(key)}` : "/" }, name, h("small", {}, note));

export async function showProjects() {
  // Asked from where the explorer was started, so that there is a way back from a project that does not exist.
  const { projects, current } = await read("projects", { project: "" }).catch(() => ({}));
  if (!projects) return;
  const names = {
    ...Object.fromEntries(projects.map((each) => [each.key, each.name])),
    "": current,
    [OWN_SCOPE]: OWN_SCOPE_NAME,
  };
  switcher.firstChild.textContent = names[project] ?? project;
  switcher.lastChild.replaceChildren(
    choice("", current, "opened here"),
    ...projects.filter((each) => !each.current).map((each) => choice(each.key, each.name, counted(each.items, "item"))),
    choice(OWN_SCOPE, OWN_SCOPE_NAME, "seen from every project"),
  );
}

export function offerThemes() {
  const theme = document.documentElement.dataset;
  if (localStorage.theme) theme.theme = localStorage.theme;
  document.getElementById("theme").addEventListener("click", () => {
    const isDark = theme.theme ? theme.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.theme = theme.theme = isDark ? "light" : "dark";
  });
}
