// What is beside every page: the project switcher, the menu and the theme.

import { OWN_SCOPE, link, project } from "./addresses.js";
import { read } from "./api.js";
import { fixture, h } from "./dom.js";
import { patch } from "./patch.js";
import { PAGES } from "./pages.js";
import { OWN_SCOPE_NAME, counted } from "./wording.js";

const menu = fixture("nav");

export function showMenu(current) {
  const entry = (name) =>
    h("a", { href: link(name) }, PAGES[name].title, h("kbd", { "aria-hidden": "true" }, PAGES[name].key));
  if (!menu.children.length)
    menu.append(
      ...Object.keys(PAGES)
        .filter((name) => PAGES[name].key)
        .map(entry),
    );
  for (const each of menu.querySelectorAll("a"))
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
  fixture("#projects summary").textContent = names[project] ?? project;
  const choices = h(
    "div",
    {},
    choice("", current, "opened here"),
    ...projects.filter((each) => !each.current).map((each) => choice(each.key, each.name, counted(each.items, "item"))),
    choice(OWN_SCOPE, OWN_SCOPE_NAME, "seen from every project"),
  );
  patch(fixture("#projects div"), choices);
}

export function offerThemes() {
  const theme = document.documentElement.dataset;
  if (localStorage.theme) theme.theme = localStorage.theme;
  fixture("#theme").addEventListener("click", () => {
    const isDark = theme.theme ? theme.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.theme = theme.theme = isDark ? "light" : "dark";
  });
}
