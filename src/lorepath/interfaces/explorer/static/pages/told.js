// What the hooks told agents this week.

import { toItem } from "../addresses.js";
import { read } from "../api.js";
import { facts, frame } from "../cards.js";
import { h } from "../dom.js";
import { empty, failure, heading, pager, section, tabs } from "../parts.js";
import { inline } from "../prose.js";
import { NOTHING_TOLD, toldCard, weekFigures } from "../told.js";
import { counted, words } from "../wording.js";

const often = ({ id, kind, text, times }) =>
  frame(
    id,
    "conversation",
    facts(h("a", { class: "kind open", href: toItem(id) }, words(kind)), counted(times, "time")),
    h("p", {}, inline(text)),
  );

async function listed(query) {
  const page = await read("told", query);
  const { week, lessons } = page;
  if (!week.times) return empty(NOTHING_TOLD, " Run lorepath doctor to check that they are installed.");
  const sorts = [
    ["all", { show: "" }],
    ...week.moments.map((each) => [each.when, { show: each.event }]),
    ...(lessons.repeated ? [["a mistake followed", { show: "repeated" }]] : []),
  ];
  return [
    !query.show &&
      !Number(query.offset) &&
      h(
        "div",
        { class: "columns" },
        section("The last seven days", weekFigures(week, lessons)),
        section("Most often told", week.most_told.map(often)),
      ),
    tabs("told", query, sorts),
    page.items.map((each) => toldCard(each)),
    pager("told", query, page),
    !page.total && empty("There was no such moment this week."),
  ];
}

export const told = async (query) => [
  heading(
    "Told",
    "What the hooks said to your agents unasked, on this machine. Older sessions show theirs in Threads.",
  ),
  await listed(query).catch(failure),
];
