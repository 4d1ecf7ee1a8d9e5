// A node between what leads to it and what it leads to.

import { h, isPast, short, words } from "./parts.js";

const WIDTH = 300, HEIGHT = 48, ROW = 58, GAP = 70, MARGIN = 18;

function box(item, x, y, caption, href, extra = "") {
  const marks = [item.stale && "stale", isPast(item) && item.status].filter(Boolean).map((mark) => ` · ${mark}`);
  const name = (item.title || item.text).replace(/\s+/g, " ");
  const style = `${item.memory} ${extra} ${item.stale ? "is-stale" : isPast(item) ? "is-past" : ""}`;
  return h("svg:a", { href, class: style, "data-stop": "" },
    h("title", {}, short(name, 400)),
    h("rect", { x, y, width: WIDTH, height: HEIGHT, rx: 8 }),
    h("text", { x: x + 12, y: y + 18, class: "caption" }, short(words(caption) + marks.join(""), 46)),
    h("text", { x: x + 12, y: y + 36 }, item.kind === "artifact" && name.length > 40 ? `…${name.slice(-39)}` : short(name, 41)));
}

// `left` and `right` hold [caption, item]; `hrefOf` says where a box leads.
export function diagram(centre, left, right, hrefOf) {
  const height = Math.max(left.length, right.length, 1) * ROW + 2 * MARGIN - (ROW - HEIGHT);
  const columns = [0, 1, 2].map((column) => MARGIN + column * (WIDTH + GAP));
  const middle = height / 2;
  const side = (entries, x, from, to) => entries.map(([caption, item], row) => {
    const y = middle + (row - (entries.length - 1) / 2) * ROW;
    const bend = (from + to) / 2;
    return [
      h("path", { d: `M${from},${y} C${bend},${y} ${bend},${middle} ${to},${middle}` }),
      box(item, x, y - HEIGHT / 2, caption, hrefOf(item)),
    ];
  });
  return h("svg", { class: "diagram", viewBox: `0 0 ${columns[2] + WIDTH + MARGIN} ${height}`, role: "group", "aria-label": "Graph" },
    side(left, columns[0], columns[0] + WIDTH, columns[1]),
    box(centre, columns[1], middle - HEIGHT / 2, centre.kind, `#/item?id=${centre.id}`, "centre"),
    side(right, columns[2], columns[2], columns[1] + WIDTH));
}
