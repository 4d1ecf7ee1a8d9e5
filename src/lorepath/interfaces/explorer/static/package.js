// A context package: its budget, its items with the reason for each, and its text.

import { card } from "./cards.js";
import { h, runs } from "./dom.js";
import { badge, fold, note } from "./parts.js";
import { count, counted } from "./wording.js";

const OMISSIONS = {
  budget: "over the budget",
  max_items: "over the item limit",
  duplicate: "repeated",
  weaker: "that match less well",
  policy: "withheld by policy",
  withheld: "withheld since this was saved",
};

function budget({ items, tokens, omitted, recipe }) {
  const left = Object.entries(omitted)
    .filter(([, total]) => total)
    .map(([why, total]) => `${count(total)} ${OMISSIONS[why] ?? why}`);
  return [
    h(
      "div",
      { class: "figure" },
      h("b", {}, `${count(tokens)} of ${count(recipe.max_tokens)} tokens, ${counted(items.length, "item")}`),
      left.length > 0 && h("span", { class: "soft" }, `Left out: ${left.join(", ")}`),
    ),
    h(
      "div",
      { class: "bar" },
      items.map((each) => h("span", { class: each.memory, share: each.tokens / recipe.max_tokens })),
    ),
  ];
}

// A saved package has `changes`: how its items have moved on since.
export function packageView(found) {
  const changes = new Map(found.changes?.map((each) => [each.id, each.what]));
  const entry = (item) =>
    card(item, {
      notes: [
        changes.has(item.id) && badge("changed", "stale"),
        counted(item.tokens, "token"),
        item.clipped && "an excerpt",
      ],
      more: [
        changes.has(item.id) && h("p", { class: "cause" }, `Since this was saved: ${changes.get(item.id)}`),
        h("p", { class: "reason" }, `Included because it ${item.reason}`),
      ],
    });
  return [
    budget(found),
    found.unmatched.length > 0 && note(`Nothing remembered speaks of: ${found.unmatched.join(", ")}.`),
    runs(found.items, (each) => each.section).map((run) => [
      h("h3", { class: "group" }, run[0].section),
      run.map(entry),
    ]),
    found.withheld.length > 0 && [
      h("h3", { class: "group" }, "Withheld"),
      found.withheld.map((each) => note(`${each.id}: ${each.reason}`)),
    ],
    found.text && fold("The text that an agent gets", h("pre", { class: "source" }, found.text)),
  ];
}
