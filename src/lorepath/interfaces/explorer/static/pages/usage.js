// What each memory holds, against the blueprint's limits.

import { read } from "../api.js";
import { h, runs } from "../dom.js";
import { heading, note } from "../parts.js";
import { count, size, words } from "../wording.js";

function gauge({ limit, used, maximum }) {
  const amount = limit === "max_bytes" ? size : count;
  return [
    h(
      "div",
      { class: "figure" },
      h("span", {}, words(limit.replace("max_", ""))),
      h("span", {}, amount(used), maximum && h("span", { class: "soft" }, ` of ${amount(maximum)}`)),
    ),
    maximum && h("div", { class: "bar" }, h("span", { class: used > maximum ? "over" : "", share: used / maximum })),
  ];
}

export async function usage() {
  const { status, usage: rows } = await read("usage");
  return [
    heading("Usage", `Against the blueprint “${status.blueprint}”. The store is ${size(status.bytes)}.`),
    h(
      "div",
      { class: "grid" },
      runs(rows, (each) => each.memory).map((run) =>
        h("div", { class: `card ${run[0].memory}` }, h("span", { class: "kind" }, run[0].memory), run.map(gauge)),
      ),
    ),
    !rows.some((each) => each.maximum) && note("No limits are set. Run lorepath blueprint init to add some."),
  ];
}
