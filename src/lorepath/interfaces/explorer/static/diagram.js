// A node between what leads to it and what it leads to. Boxes grow with their names, so none is cut.

import { isPast } from "./cards.js";
import { h } from "./dom.js";
import { bare, short, words } from "./wording.js";

// What has no name goes by its first paragraph. One of more than this is no name, and its box leads to the whole.
const LONGEST_NAME = 240;

function nameOf(item) {
  if (item.title || item.page === "file") return item.title || item.text;
  return short(bare(item.text.split(/\n\s*\n/)[0]), LONGEST_NAME);
}

export function box(item, caption, href, { isCentre = false } = {}) {
  // A decision's parts share its status, which is shown once, on the decision.
  const past = isPast(item) && (isCentre || !item.details.decision);
  const state = item.stale ? "is-stale" : past ? "is-past" : "";
  const said = [words(caption), ...(state ? item.marks : []).map((mark) => mark.toLowerCase())];
  return h(
    href ? "a" : "div",
    { href, class: `node ${item.memory} ${state} ${isCentre ? "centre" : ""}`, "data-stop": href && "" },
    h("span", { class: "caption" }, said.join(" · ")),
    h("span", { class: "name" }, nameOf(item)),
  );
}

export const moreBox = (label, href) => h("a", { href, class: "node more", "data-stop": "" }, label);

// Each side is a list of boxes.
export function diagram(left, centre, right) {
  const side = (name, boxes) =>
    boxes.length > 0 &&
    h(
      "ul",
      { class: name },
      boxes.map((each) => h("li", {}, each)),
    );
  return h("figure", { class: "diagram", "aria-label": "Graph" }, side("left", left), centre, side("right", right));
}
