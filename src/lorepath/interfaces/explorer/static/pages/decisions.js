// What was chosen, what has gone stale, and what is still open.

import { read } from "../api.js";
import { card } from "../cards.js";
import { empty, failure, heading, othersOf, pager, tabs } from "../parts.js";

// By tab, what is said when it is empty.
const TABS = {
  "": "There are no decisions yet. Ingest some ADRs, or run lorepath decision record.",
  stale: "Nothing is stale.",
  open: "No question or obligation is open.",
};

async function listed(query) {
  const page = await read("decisions", query);
  const others = page.others && othersOf(page);
  return [
    page.items.map((each) =>
      card(each, { notes: [each.details.found && `from: ${each.details.made_by}`], offering: Boolean(query.show) }),
    ),
    pager("decisions", query, page),
    !page.total && empty(others ? `No decision is in force. Left out: ${others}.` : TABS[query.show ?? ""]),
  ];
}

export async function decisions(query) {
  return [
    heading(
      "Decisions",
      "What was chosen and why: the records first, and then what was found in plans, answers and commits.",
    ),
    tabs(
      "decisions",
      query,
      Object.keys(TABS).map((show) => [show || "all", { show }]),
    ),
    await listed(query).catch(failure),
  ];
}
