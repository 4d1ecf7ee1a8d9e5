// One function for each view: from the address's query to the page's content.

import { diagram } from "./diagram.js";
import { action, card, count, day, empty, form, h, heading, link, meta, pager, place, read, short, tabs, words, write } from "./parts.js";

const MEMORIES = ["reasoning", "conversation", "knowledge", "persona"];
const field = (name, value, placeholder) => h("input", { type: "search", name, value, placeholder, "aria-label": placeholder });
const submit = (label) => h("button", { class: "primary" }, label);
const section = (title, children) => children.length > 0 && [h("h2", {}, title), children];
const toItem = (item) => link("item", { id: item.id });

export async function search({ q = "", memory = "" }) {
  const { hits } = q ? await read("search", { q, memory }) : { hits: [] };
  return [
    heading("Search", "Decisions, conversations, docs and preferences, ranked together."),
    form("search", { memory }, field("q", q, "Words, an identifier or a file path"), submit("Search")),
    tabs(["", ...MEMORIES].map((each) => [each, each || "all", link("search", { q, memory: each })]), memory),
    hits.map((hit) => card(hit, { query: q })),
    !hits.length && empty(q ? "Nothing matches. Try other words." : "Ask what was decided, said or written."),
  ];
}

export async function decisions(query) {
  const page = await read("decisions", query);
  return [
    heading("Decisions", "What was chosen and why, the newest first."),
    page.items.map((each) => card(each)),
    pager("decisions", query, page),
    !page.total && empty("There are no decisions yet. Ingest some ADRs, or run lorepath decision record."),
  ];
}

function decisionGraph(decision) {
  const named = (pairs) => pairs.flatMap(([caption, items]) => items.filter(Boolean).slice(0, 6).map((each) => [caption, each]));
  const grounds = named([
    ["question", [decision.question]], ["supersedes", decision.supersedes], ["amends", decision.amends],
    ["depends on", decision.depends_on], ["assumes", decision.assumptions], ["evidence", decision.evidence],
    ["rejected", decision.alternatives],
  ]);
  const results = named([
    ["superseded by", decision.superseded_by], ["amended by", decision.amended_by], ["outcome", decision.outcomes],
    ["action", decision.actions], ["open", decision.open], ["tradeoff", decision.tradeoffs],
  ]);
  return diagram(decision, grounds, results, toItem);
}

export async function item({ id }) {
  const found = await read("item", { id });
  const isDecision = found.kind === "decision";
  const thread = found.namespace.thread;
  const facts = { id: found.id, origin: found.origin, confidence: found.confidence, labels: found.labels.join(", "), quote: found.quote !== found.text && found.quote, ...found.details };
  const forget = async () => {
    if (!confirm("Erase this, and all that was derived from it, for good?")) return;
    await write("forget", { id: found.id });
    location.hash = link("search");
  };
  return [
    h("h1", {}, short(found.title || found.text || words(found.kind), 120)),
    meta(found),
    found.stale && h("p", { class: "cause" }, `Stale: ${found.details.cause}`),
    isDecision && decisionGraph(found),
    h("div", { class: "source" },
      h("header", { class: "mono" }, place(found.source) || "Stated directly"),
      h("pre", {}, [found.details.lead, found.text].filter(Boolean).join("\n"))),
    h("div", { class: "row" },
      thread && h("a", { class: "button", href: link("thread", { id: thread, at: found.id }) }, "In its thread"),
      found.memory !== "persona" && !thread && h("a", { class: "button", href: link("knowledge", { node: found.id }) }, "Neighbourhood"),
      found.stale && found.memory === "reasoning" && action("It still holds", "primary", () => write("confirm", { id: found.id })),
      action("Forget", "danger", forget)),
    isDecision && section("Rejected", found.alternatives.map((each) => card({ ...each, title: each.text, text: each.reason || each.text }))),
    h("h2", {}, "Details"),
    h("dl", {}, Object.entries(facts).filter(([, value]) => value && value.length !== 0).map(([name, value]) =>
      [h("dt", {}, words(name)), h("dd", {}, typeof value === "object" ? JSON.stringify(value) : String(value))])),
  ];
}

const threadCard = (each) => h("a", { class: "card conversation", href: link("thread", { id: each.id }), "data-stop": "" },
  h("div", { class: "meta" },
    h("span", { class: "kind" }, each.parent_thread ? `${each.vendor} subagent` : each.vendor), h("span", {}, day(each.updated_at)),
    h("span", {}, `${count(each.prompts)} prompts, ${count(each.tool_calls)} tool calls`),
    each.branch_points > 0 && h("span", { class: "badge past" }, "branched")),
  h("strong", {}, each.title || "Untitled"));

export async function threads(query) {
  const page = await read("threads", query);
  return [
    heading("Threads", "Conversations with any agent, the most recent first."),
    page.items.map(threadCard),
    pager("threads", query, page),
    !page.total && empty("There are no threads yet. Run lorepath ingest --history."),
  ];
}

// Consecutive events that agree in `keyOf`, as lists.
function runs(events, keyOf) {
  const found = [];
  for (const event of events) {
    if (found.length && keyOf(found.at(-1)[0]) === keyOf(event)) found.at(-1).push(event);
    else found.push([event]);
  }
  return found;
}

function steps(events) {
  const isNoise = (event) => ["tool_call", "observation", "edit"].includes(event.kind);
  return runs(events, isNoise).map((run) => {
    const cards = run.map((event) => card({ ...event, source: {} }));
    const tools = [...new Set(run.map((event) => event.details.tool).filter(Boolean))].join(", ");
    return isNoise(run[0]) ? h("details", {}, h("summary", {}, `${run.length} tool events${tools && ": "}${tools}`), cards) : cards;
  });
}

export async function thread(query) {
  const found = await read("thread", query);
  const { id, title, source } = found.thread;
  const more = (end, label) => h("div", { class: "row" }, h("a", { class: "button", href: link("thread", { id, end }) }, label));
  return [
    heading(title || "Untitled", source.path || ""),
    h("div", { class: "row" }, h("a", { class: "button", href: link("packages", { thread: id }) }, "Its resume package")),
    section("What holds now", found.facts.map((fact) => card({ ...fact, source: {}, title: fact.key, text: fact.value }))),
    h("h2", {}, "Path"),
    found.start > 0 && more(found.start, `${count(found.start)} earlier events`),
    h("div", { class: "path" }, runs(found.events, (event) => event.abandoned).map((run) =>
      (run[0].abandoned ? h("div", { class: "branch" }, h("h2", {}, "Tried and abandoned"), steps(run)) : steps(run)))),
    found.later > 0 && more(found.start + 2 * found.events.length, `${count(found.later)} later events`),
    section("Subagents", found.subagents.map(threadCard)),
  ];
}

export async function knowledge({ node = "", kind = "artifact" }) {
  const { nodes, edges, truncated } = await read("graph", { node, kind });
  const around = (each) => link("knowledge", { node: each.id });
  const byId = Object.fromEntries(nodes.map((each) => [each.id, each]));
  const side = (own, other) => edges.filter((edge) => edge[own] === nodes[0].id).slice(0, 14).map((edge) => [`${edge.relation} · ${byId[edge[other]].kind}`, byId[edge[other]]]);
  const kinds = ["artifact", "module", "concept", "person", "fact", "entity"];
  return [
    heading("Knowledge", "Files, modules, terms and people, and how they relate."),
    form("knowledge", {}, field("node", "", "A path, a name or an id"), submit("Show")),
    node ? diagram(nodes[0], side("target", "source"), side("source", "target"), around)
      : tabs(kinds.map((each) => [each, each, link("knowledge", { kind: each })]), kind),
    truncated && h("p", { class: "soft" }, `Only the first ${nodes.length} are shown.`),
    h("div", { class: "grid" }, nodes.map((each) => card(each, node ? {} : { href: around(each) }))),
    !nodes.length && empty("There is nothing of this kind."),
  ];
}

function proposal(found) {
  const wording = h("textarea", { rows: 2, "aria-label": "Wording" }, found.text);
  const reach = h("select", { "aria-label": "Where it holds" },
    h("option", { value: "project" }, "For this project"), h("option", { value: "everywhere" }, "Everywhere"));
  return h("div", { class: "card persona" },
    h("a", { href: toItem(found), "data-stop": "" }, meta(found, found.occurrences > 1 && `said ${found.occurrences} times`)),
    found.details.corrected && h("p", { class: "soft" }, `In reply to: ${found.details.corrected}`),
    h("div", { class: "row" }, wording, reach,
      action("Approve", "primary", () => write("approve", { id: found.id, text: wording.value, reach: reach.value })),
      action("Reject", "danger", () => write("reject", { id: found.id }))));
}

export async function persona(query) {
  const page = await read("persona", query);
  const { facets, awaiting_review: waiting } = page.overview;
  const entries = Object.entries(facets).map(([facet, total]) => [facet, `${words(facet)} ${count(total)}`, link("persona", { facet })]);
  return [
    heading("Persona", "How you want things done. A correction becomes a preference only when you approve it."),
    tabs([["", `to review ${count(waiting)}`, link("persona")], ...entries], query.facet || ""),
    page.items.map((each) => (query.facet ? card(each) : proposal(each))),
    pager("persona", query, page),
    !page.total && empty(query.facet ? "Nothing is known under this facet." : "Nothing awaits review."),
  ];
}

function packageView(found) {
  const budget = found.recipe.max_tokens;
  const omitted = Object.entries(found.omitted).map(([why, total]) => `${count(total)} ${words(why)}`).join(", ");
  return [
    h("div", { class: "figure" },
      h("strong", {}, `${count(found.tokens)} of ${count(budget)} tokens, ${found.items.length} items`),
      h("span", { class: "soft" }, omitted && `Left out: ${omitted}`)),
    h("div", { class: "bar" }, found.items.map((each) => h("span", { class: each.memory, share: each.tokens / budget }))),
    runs(found.items, (each) => each.section).map((run) =>
      section(run[0].section, run.map((each) => card(each, { notes: [`${each.tokens} tokens`, each.reason] })))),
    section("Withheld", found.withheld.map((each) => h("p", { class: "card" }, `${each.id}: ${each.reason}`))),
    h("details", {}, h("summary", {}, "The text that an agent gets"), h("div", { class: "source" }, h("pre", {}, found.text))),
  ];
}

export async function packages(query) {
  const { q = "", tokens = "2000" } = query;
  const asked = q || query.id || query.thread;
  const saved = asked ? [] : (await read("packages")).items;
  return [
    heading("Packages", "What an agent would be given, what it costs, and why each item is there."),
    form("packages", {}, field("q", q, "A task"), h("input", { type: "number", name: "tokens", value: tokens, min: 1, "aria-label": "Tokens" }), submit("Compile")),
    asked && packageView(await read("package", query)),
    section("Saved", saved.map((each) => h("a", { class: "card package", href: link("packages", { id: each.id }), "data-stop": "" },
      h("div", { class: "meta" }, h("span", {}, day(each.saved_at)), h("span", {}, `${count(each.tokens)} tokens`),
        each.stale && h("span", { class: "badge stale" }, "sources changed")),
      h("strong", {}, each.summary)))),
    !asked && !saved.length && empty("Describe a task to see its package."),
  ];
}

export async function usage() {
  const { status, usage: rows } = await read("usage");
  const figure = ({ limit, used, maximum }) => [
    h("div", { class: "figure" }, h("span", {}, limit.replace("max_", "")),
      h("span", { class: "soft" }, maximum ? `${count(used)} of ${count(maximum)}` : `${count(used)}, no limit`)),
    maximum && h("div", { class: "bar" }, h("span", { class: used > maximum ? "over" : "", share: used / maximum })),
  ];
  return [
    heading("Usage", `Against the blueprint “${status.blueprint}”. The store is ${(status.bytes / 1e6).toFixed(1)} MB.`),
    h("div", { class: "grid" }, runs(rows, (row) => row.memory).map((run) =>
      h("div", { class: `card ${run[0].memory}` }, h("span", { class: "kind" }, run[0].memory), run.map(figure)))),
  ];
}
