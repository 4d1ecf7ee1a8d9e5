// What each memory holds, against the blueprint's limits.

import { OWN_SCOPE, project } from "../addresses.js";
import { read } from "../api.js";
import { h, runs } from "../dom.js";
import { heading, note, section } from "../parts.js";
import { OWN_SCOPE_NAME, count, size, words } from "../wording.js";

const NAMES = { max_nodes: "items (nodes)" };

function gauge({ limit, used, maximum }) {
  const amount = limit === "max_bytes" ? size : count;
  return [
    h(
      "div",
      { class: "figure" },
      h("span", {}, NAMES[limit] ?? words(limit.replace("max_", ""))),
      h("span", {}, amount(used), maximum && h("span", { class: "soft" }, ` of ${amount(maximum)}`)),
    ),
    maximum && h("div", { class: "bar" }, h("span", { class: used > maximum ? "over" : "", share: used / maximum })),
  ];
}

function gauges(rows) {
  const card = (run) =>
    h("div", { class: `card ${run[0].memory}` }, h("span", { class: "kind" }, run[0].memory), run.map(gauge));
  const shown = runs(rows, (each) => each.memory).filter((run) => run.some((each) => each.used || each.maximum));
  return shown.length ? h("div", { class: "grid" }, shown.map(card)) : note("It holds nothing.");
}

export async function usage() {
  const { status, ...scopes } = await read("usage");
  const isOwn = project === OWN_SCOPE;
  const tile = ([memory, total]) => h("div", { class: "tile" }, h("b", {}, count(total)), memory);
  return [
    heading("Usage", `Against the blueprint “${status.blueprint}”. The whole store is ${size(status.bytes)}.`),
    !isOwn && [
      section("Items seen from here", [
        h("div", { class: "tiles" }, Object.entries(status.memories).map(tile)),
        note("These are this project’s and your own together, as in lorepath status. Limits apply to each apart."),
      ]),
      section("This project", gauges(scopes.project)),
    ],
    section(OWN_SCOPE_NAME, gauges(scopes.own)),
    ![...scopes.project, ...scopes.own].some((each) => each.maximum) &&
      note("No limits are set. Run lorepath blueprint init to add some."),
  ];
}
