// The lines that a stale item cites, as they were and as they are now.

import { h } from "./dom.js";
import { note } from "./parts.js";

function side(title, place, lines, style) {
  const line = ({ number, text, differs }, at) => [
    at > 0 && number > lines[at - 1].number + 1 && h("span", { class: "soft" }, "⋯"),
    h(differs ? style : "span", { "data-line": number }, text),
  ];
  return h(
    "div",
    { "aria-label": title, role: "group" },
    h("div", { class: "facts" }, h("b", {}, title), h("span", { class: "mono" }, place)),
    place ? h("pre", { class: "lines" }, lines.map(line)) : note("These lines are gone."),
  );
}

function comparison({ was_at: was, is_at: is, then, now, is_partial: isPartial }) {
  const isAlike = !then.length && !now.length;
  return [
    !isAlike && h("div", { class: "comparison" }, side("Then", was, then, "del"), side("Now", is, now, "ins")),
    isPartial && note(`Only the start of ${was} was kept, and git does not have the rest as it was.`),
  ];
}

export const changedLines = (item) => item.changed?.comparisons.map(comparison);
