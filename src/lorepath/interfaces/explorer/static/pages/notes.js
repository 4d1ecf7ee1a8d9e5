// What agents are told when a file, a command, an error or a word comes up.

import { OWN_SCOPE, link, project } from "../addresses.js";
import { read } from "../api.js";
import { card } from "../cards.js";
import { h } from "../dom.js";
import { CUES, cueText, noteForm } from "../notes.js";
import { empty, failure, form, heading, linesField, othersOf, pager, tabs } from "../parts.js";

const madeBy = ({ made_by: sort, host }) => (sort && !host ? `derived (${sort})` : sort);

export const noteCard = (item) => card(item, { notes: madeBy(item.details), offering: true });

function whyNone(page, query) {
  const others = page.others && othersOf(page);
  const all = h("a", { class: "reference", href: link("notes", { ...query, show: "all" }) }, others);
  if (others) return [query.q ? "No note in force is about that: " : "No note is in force: ", all, "."];
  if (query.show in CUES) return `No note in force${query.q ? " about that" : ""} has such a cue.`;
  return query.q ? "No note is about that." : "There are none yet. Add one, or run lorepath distill.";
}

async function listed(query) {
  const page = await read("notes", query);
  const group = ({ cue, notes }) =>
    h(
      "section",
      { "aria-label": cue, "data-key": cue },
      h("h3", { class: "group" }, cueText(query.show, cue)),
      notes.map(noteCard),
    );
  return [
    page.items.map(query.show in CUES ? group : noteCard),
    pager("notes", query, page),
    !page.total && empty(whyNone(page, query)),
  ];
}

export async function notes(query) {
  return [
    heading("Notes", "What an agent is told when a file, a command, an error or a word comes up."),
    form("notes", { show: query.show }, "Find", linesField("q", query.q, "A file, a command, an error or a few words")),
    project !== OWN_SCOPE && noteForm(),
    tabs("notes", query, [
      ["in force", { show: "" }],
      ...Object.entries(CUES).map(([sort, [name]]) => [`by ${name}`, { show: sort }]),
      ["with the lapsed, replaced and dismissed", { show: "all" }],
    ]),
    await listed(query).catch(failure),
  ];
}
