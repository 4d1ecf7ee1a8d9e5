// The things of one kind, or one thing among all that it touches.

import { addressOf, link } from "../addresses.js";
import { read } from "../api.js";
import { card } from "../cards.js";
import { box, diagram, moreBox } from "../diagram.js";
import { h } from "../dom.js";
import { button, empty, failure, field, form, heading, pager, row, section, tabs } from "../parts.js";
import { patternOf } from "../prose.js";
import { count, counted, words } from "../wording.js";

export const around = (id) => link("knowledge", { node: id });
// Files, packages and threads have pages that say more than their neighbours do.
const onward = (item) => (item.page === "item" ? around(item.id) : addressOf(item));

async function neighbourhood(query) {
  const { centre, total, groups } = await read("neighbourhood", query);
  const whole = ({ relation, direction }) => link("knowledge", { node: centre.id, relation, direction });
  const side = (direction) =>
    groups
      .filter((each) => each.direction === direction)
      .flatMap((group) => [
        ...group.items.map((each) => box(each, `${each.label} · ${group.relation}`, onward(each))),
        ...(group.total > group.items.length
          ? [moreBox(`All ${count(group.total)} · ${words(group.relation)}`, whole(group))]
          : []),
      ]);
  const middle = box(centre, centre.label, addressOf(centre), { isCentre: true });
  const opened = groups.find((each) => each.relation === query.relation && each.direction === query.direction);
  if (!opened) return section(counted(total, "neighbour"), diagram(side("in"), middle, side("out")));
  return [
    middle,
    row(button(`Back to its ${counted(total, "neighbour")}`, around(centre.id))),
    section(
      `${words(opened.relation)}: ${count(opened.total)}`,
      opened.items.map((each) => card(each)),
    ),
    pager("knowledge", query, opened),
  ];
}

async function catalogue(query) {
  const page = await read("catalogue", query);
  const pattern = patternOf(query.q);
  const isBare = (item) => !item.title && !item.occurred_at;
  // What is only a name needs no card.
  const name = (item) => h("a", { class: "name", href: onward(item), "data-key": item.id, "data-stop": "" }, item.text);
  return [
    tabs(
      "knowledge",
      { ...query, kind: page.kind },
      Object.entries(page.kinds).map(([kind, label]) => [label, { kind }]),
    ),
    page.items.filter((each) => !isBare(each)).map((each) => card(each, { pattern })),
    h("div", { class: "names" }, page.items.filter(isBare).map(name)),
    pager("knowledge", query, page),
    !page.total &&
      empty(
        query.q
          ? "Nothing of this kind has those letters. Try another kind, or Search."
          : "There is nothing of this kind.",
      ),
  ];
}

export async function knowledge(query) {
  const { node, kind, q } = query;
  return [
    heading("Knowledge", "Files, docs, commits, terms and people, and how they relate."),
    node
      ? form("knowledge", {}, "Show", field("node", node, "A path, a name or an id"))
      : form("knowledge", { kind }, "Filter", field("q", q, "Part of a path or a name")),
    await (node ? neighbourhood(query) : catalogue(query)).catch(failure),
  ];
}
