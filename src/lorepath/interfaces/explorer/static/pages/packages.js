// The saved packages, or one package: a saved one, or what a thread would be resumed with.

import { forgetButton } from "../actions.js";
import { link, toThread } from "../addresses.js";
import { read } from "../api.js";
import { facts, frame } from "../cards.js";
import { h } from "../dom.js";
import { packageView } from "../package.js";
import { badge, button, empty, heading, pager, row } from "../parts.js";
import { counted, day } from "../wording.js";

const savedCard = (each) =>
  frame(
    each.id,
    "package",
    facts(
      h("span", { class: "kind" }, "package"),
      each.superseded_by && badge("replaced", "past"),
      each.stale && badge(`${counted(each.changes.length, "item")} changed`, "stale"),
      day(each.saved_at),
      counted(each.tokens, "token"),
      h("span", { class: "mono" }, each.id),
    ),
    h("h3", {}, h("a", { class: "open", href: link("packages", { id: each.id }) }, each.summary)),
  );

async function saved(query) {
  const page = await read("packages", query);
  return [
    heading("Packages", "Context that was saved to be given to an agent, and whether it still holds."),
    page.items.map(savedCard),
    pager("packages", query, page),
    !page.total &&
      empty(
        "None is saved. Run lorepath recall --save, or ",
        h("a", { class: "reference", href: link("task") }, "try a task"),
        " first.",
      ),
  ];
}

async function opened(query) {
  const found = await read("package", query);
  const { query: asked, thread, start } = found.recipe;
  return [
    h("h1", {}, asked || (thread ? "What a resumed session gets" : start ? `Around ${start}` : "What always applies")),
    facts(
      h("span", { class: "kind package" }, query.id ? "saved package" : "package"),
      h("span", { class: "mono" }, found.id),
      thread && h("a", { class: "reference", href: toThread(thread) }, "its thread"),
    ),
    query.id &&
      row(
        asked && button("Try it as the memory is now", link("task", { q: asked, tokens: found.recipe.max_tokens })),
        forgetButton(found.id, link("packages")),
      ),
    packageView(found),
  ];
}

export const packages = (query) => (query.id || query.thread || query.q ? opened(query) : saved(query));
