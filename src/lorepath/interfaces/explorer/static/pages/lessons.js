// What has failed here, and what then worked.

import { read } from "../api.js";
import { card } from "../cards.js";
import { empty, failure, field, form, heading, note, pager, tabs } from "../parts.js";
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

async function listed(query) {
  const page = await read("lessons", query);
  const none = query.q
    ? "No lesson is about that."
    : "There are none. Lessons come from your agents’ sessions: run lorepath ingest --history.";
  return [page.items.map(lessonCard), pager("lessons", query, page), !page.total && empty(none)];
}

export async function lessons(query) {
  return [
    heading("Lessons", "What has failed here and what then worked, the costliest first. Agents are warned of these."),
    form("lessons", { show: query.show }, "Find", field("q", query.q, "Paste an error, or a few words")),
    tabs("lessons", query, [
      ["in force", { show: "" }],
      ["with the tentative, lapsed and dismissed", { show: "all" }],
    ]),
    await listed(query).catch(failure),
  ];
}
