// What has failed here, and what then worked.

import { link } from "../addresses.js";
import { h } from "../dom.js";
import { read } from "../api.js";
import { card } from "../cards.js";
import { empty, failure, form, heading, linesField, note, othersOf, pager, tabs } from "../parts.js";
import { counted } from "../wording.js";

export function lessonCard(lesson) {
  const { failures = 1, lapsed } = lesson.details;
  return card(
    { ...lesson, text: lesson.text.replace(" What worked: ", "\n**What worked:** ") },
    {
      opens: counted(failures, "occurrence"),
      more: lapsed && note(`It has lapsed: ${lapsed}.`),
      offering: true,
    },
  );
}

export function whyNoLessons(page, query = {}) {
  const others = othersOf(page);
  const all = h("a", { class: "reference", href: link("lessons", { ...query, show: "all" }) }, others);
  if (others) return [query.q ? "No lesson in force is about that: " : "No lesson is in force: ", all, "."];
  return query.q
    ? "No lesson is about that."
    : "None has been learned. A lesson comes from a session in which something failed and then worked.";
}

async function listed(query) {
  const page = await read("lessons", query);
  return [page.items.map(lessonCard), pager("lessons", query, page), !page.total && empty(whyNoLessons(page, query))];
}

export async function lessons(query) {
  return [
    heading("Lessons", "What has failed here and what then worked, the costliest first. Agents are warned of these."),
    form("lessons", { show: query.show }, "Find", linesField("q", query.q, "Paste an error, or a few words")),
    tabs("lessons", query, [
      ["in force", { show: "" }],
      ["with the tentative, lapsed and dismissed", { show: "all" }],
    ]),
    await listed(query).catch(failure),
  ];
}
