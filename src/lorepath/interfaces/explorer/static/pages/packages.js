// The saved packages, or one package: a saved one, or what a thread would be resumed with.

import { forgetButton } from "../actions.js";
import { leave, link, toThread } from "../addresses.js";
import { read } from "../api.js";
import { facts, frame } from "../cards.js";
import { h } from "../dom.js";
import { packageView } from "../package.js";
import { badge, button, empty, heading, pager, row } from "../parts.js";
import { linked } from "../prose.js";
import { counted, day, minute } from "../wording.js";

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

// All that a recipe asks for besides its query, in the words of `lorepath recall`'s options.
function filters(recipe) {
  const { terms, memories, start, kind, thread, task, as_of: asOf, known_at: knownAt } = recipe;
  const rows = [
    ["Other wordings", terms.join("; ")],
    ["Memories", memories.join(", ")],
    [kind === "decision" ? "Decision" : "Around", start && linked(start)],
    ["Thread", thread && h("a", { class: "reference", href: toThread(thread) }, thread)],
    ["Task", task],
    ["As of", minute(asOf)],
    ["As known at", minute(knownAt)],
    ["Projects", recipe.all_projects && "all"],
    ["At most", `${counted(recipe.max_tokens, "token")} and ${counted(recipe.max_items, "item")}`],
  ].filter(([, value]) => value);
  return h(
    "dl",
    { "aria-label": "Filters" },
    rows.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

async function opened(query) {
  const found = await read("package", query);
  const { query: asked, thread, start } = found.recipe;
  const isSaved = query.id && query.show !== "now";
  return [
    h("h1", {}, asked || (thread ? "What a resumed session gets" : start ? `Around ${start}` : "What always applies")),
    facts(
      h("span", { class: "kind package" }, isSaved ? "saved package" : "package, as it would be now"),
      isSaved && h("span", { class: "mono" }, found.id),
    ),
    filters(found.recipe),
    isSaved
      ? row(
          button("Try it now", link("packages", { id: found.id, show: "now" })),
          forgetButton(found.id, () => leave(link("packages"))),
        )
      : query.id && row(button("Back to the saved one", link("packages", { id: query.id }))),
    packageView(found),
  ];
}

export const packages = (query) => (query.id || query.thread || query.q ? opened(query) : saved(query));
