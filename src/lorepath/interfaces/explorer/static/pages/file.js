// A file: the decisions about it, the changes to it, and the sessions that edited it.

import { link, toFile } from "../addresses.js";
import { read } from "../api.js";
import { card, conversationCard } from "../cards.js";
import { changeCard } from "../changes.js";
import { h } from "../dom.js";
import { button, failure, field, form, heading, note, pager, row, section } from "../parts.js";
import { count, counted } from "../wording.js";
import { around } from "./knowledge.js";
import { noteCard } from "./notes.js";

async function story(query) {
  const { id, path, notes, why, conversations, contents } = await read("file", query);
  const everyChange = link("file", { path, show: "commits" });
  const listOr = (cards, none) => (cards.length ? cards : note(none));
  return [
    why.notes.map((each) => note(each)),
    section("Notes", notes.map(noteCard)),
    section(
      "Decisions",
      listOr(
        why.decisions.map((each) => card(each)),
        "No decision names this file.",
      ),
    ),
    h(
      "div",
      { class: "columns" },
      section(
        "Changes",
        listOr(why.changes.map(changeCard), "No commit in memory changed it."),
        h("a", { class: "reference", href: everyChange }, "Every commit"),
      ),
      section(
        "Sessions that edited it",
        [
          listOr(
            conversations.items.map((each) => conversationCard(each)),
            "No session in memory edited it.",
          ),
          pager("file", query, conversations),
        ],
        conversations.total > 0 && h("span", { class: "soft" }, count(conversations.total)),
      ),
    ),
    section(
      "What was read from it",
      contents.map((each) => card(each)),
    ),
    id && row(button("Neighbourhood", around(id))),
  ];
}

async function commits(query) {
  const page = await read("commits", query);
  return [
    row(button("Back to its story", toFile(query.path))),
    section(counted(page.total, "commit"), [
      page.not_in_memory > 0 && note(`Git has ${count(page.not_in_memory)} more, which are not in memory.`),
      page.total ? page.items.map((each) => card(each)) : note("No commit in memory changed it."),
    ]),
    pager("file", query, page),
  ];
}

export async function file(query) {
  return [
    heading(query.path ?? "A file", "Why it is as it is. Add lines, as in path:10-20, for the changes behind those."),
    form("file", {}, "Show", field("path", query.path, "A path from the project’s root")),
    query.path && (await (query.show === "commits" ? commits : story)(query).catch(failure)),
  ];
}
