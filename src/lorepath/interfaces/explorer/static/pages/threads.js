// The conversations, each with its subagents.

import { read } from "../api.js";
import { conversationCard } from "../cards.js";
import { h } from "../dom.js";
import { empty, failure, field, form, heading, pager, row, tabs } from "../parts.js";
import { patternOf } from "../prose.js";
import { count } from "../wording.js";

async function listed(query) {
  const page = await read("conversations", query);
  const agents = Object.entries(page.agents).map(([agent, total]) => [
    [agent, h("small", {}, count(total))],
    { agent },
  ]);
  const pattern = patternOf(query.q);
  const sorts = [
    ["all", { show: "" }],
    ["with abandoned branches", { show: "branched" }],
    page.strays && [["subagents without a parent", h("small", {}, count(page.strays))], { show: "strays" }],
  ].filter(Boolean);
  if (!agents.length && !page.strays && !page.total)
    return empty("There are no threads yet. Run lorepath ingest --history.");
  return [
    row(tabs("threads", query, [["every agent", { agent: "" }], ...agents]), tabs("threads", query, sorts)),
    page.items.map((each) => conversationCard(each, { pattern })),
    pager("threads", query, page),
    !page.total && empty("No thread matches. Try other words, or another filter."),
  ];
}

export async function threads(query) {
  const { q, agent, show } = query;
  return [
    heading("Threads", "Your sessions with any agent, the most recent first."),
    form("threads", { agent, show }, "Search", field("q", q, "Words that were said, a title or a session id")),
    await listed(query).catch(failure),
  ];
}
