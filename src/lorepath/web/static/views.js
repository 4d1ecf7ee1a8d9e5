// One function for each view: from the address's query to the page's content.

import { diagram } from "./diagram.js";
import { review } from "./item.js";
import { card, empty, form, h, heading, link, meta, pager, read, runs, section, tabs } from "./parts.js";
import { count, counted, day, role, size, words } from "./wording.js";

export { item } from "./item.js";
export { thread, threads } from "./threads.js";

// Each memory, with the view that lists it and the question that it answers.
const MEMORIES = {
  reasoning: ["decisions", "Why it is this way, and whether that still holds."],
  conversation: ["threads", "What was tried, and what was abandoned."],
  knowledge: ["knowledge", "What the docs, files and commits say."],
  persona: ["persona", "How you want things done."],
};
const KNOWLEDGE_KINDS = ["artifact", "module", "concept", "person", "fact", "entity"];

const field = (name, value, placeholder) => h("input", { type: "search", name, value, placeholder, "aria-label": placeholder });
const submit = (label) => h("button", { class: "primary" }, label);

async function overview() {
  const { memories } = await read("status");
  if (!Object.values(memories).some(Boolean)) return empty("Nothing is remembered yet. Run lorepath ingest --history.");
  return h("div", { class: "grid tiles" }, Object.entries(MEMORIES).map(([name, [view, purpose]]) =>
    h("a", { class: `card ${name}`, href: link(view), "data-stop": "" },
      h("span", { class: "kind" }, name),
      h("strong", {}, counted(memories[name], "item")),
      h("p", { class: "soft" }, purpose))));
}

async function results(q, memory) {
  const { hits } = await read("search", { q, memory });
  return [
    tabs(["", ...Object.keys(MEMORIES)].map((each) => [each, each || "all", link("search", { q, memory: each })]), memory),
    hits.map((hit) => card(hit, { query: q })),
    !hits.length && empty("Nothing matches. Try other words."),
  ];
}

export async function search({ q = "", memory = "" }) {
  return [
    heading("Search", "Decisions, conversations, docs and preferences, ranked together."),
    form("search", { memory }, field("q", q, "Words, an identifier or a file path"), submit("Search")),
    await (q ? results(q, memory) : overview()),
  ];
}

export async function decisions(query) {
  const page = await read("decisions", query);
  const none = query.show ? "Nothing is stale." : "There are no decisions yet. Ingest some ADRs, or run lorepath decision record.";
  return [
    heading("Decisions", "What was chosen and why, the newest first."),
    tabs(["", "stale"].map((show) => [show, show || "all", link("decisions", { show })]), query.show || ""),
    page.items.map((each) => card(each)),
    pager("decisions", query, page),
    !page.total && empty(none),
  ];
}

const around = (item) => link("knowledge", { node: item.id });

function neighbourhood({ nodes, edges }) {
  const byId = Object.fromEntries(nodes.map((each) => [each.id, each]));
  const side = (own, other) => edges.filter((edge) => edge[own] === nodes[0].id)
    .map((edge) => [`${role(byId[edge[other]])} · ${edge.relation}`, byId[edge[other]]]);
  return [
    diagram(nodes[0], side("target", "source"), side("source", "target"), around),
    section("Items", nodes.map((each) => card(each))),
  ];
}

function catalogue({ nodes }, kind) {
  const tile = (item) => {
    const parts = item.text.split("/");
    const named = item.kind === "artifact" ? { title: parts.pop(), text: parts.join("/") } : {};
    return card({ ...item, ...named, source: {} }, { href: around(item) });
  };
  return [
    tabs(KNOWLEDGE_KINDS.map((each) => [each, each, link("knowledge", { kind: each })]), kind),
    h("div", { class: "grid" }, nodes.map(tile)),
    !nodes.length && empty("There is nothing of this kind."),
  ];
}

export async function knowledge({ node = "", kind = "artifact" }) {
  const found = await read("graph", { node, kind });
  return [
    heading("Knowledge", "Files, modules, terms and people, and how they relate."),
    form("knowledge", {}, field("node", "", "A path, a name or an id"), submit("Show")),
    node ? neighbourhood(found) : catalogue(found, kind),
    found.truncated && h("p", { class: "soft" }, `Only the first ${found.nodes.length} are shown. Name one to go to it.`),
  ];
}

const proposal = (found) => h("div", { class: "card persona" },
  h("a", { href: link("item", { id: found.id }), "data-stop": "" },
    meta(found, found.occurrences > 1 && `said ${found.occurrences} times`)),
  found.details.corrected && h("p", { class: "soft" }, `In reply to: ${found.details.corrected}`),
  review(found));

export async function persona(query) {
  const page = await read("persona", query);
  const { facets, awaiting_review: waiting } = page.overview;
  const tab = (facet, name, total) => [facet, [name, h("small", {}, count(total))], link("persona", { facet })];
  const entries = Object.entries(facets).map(([facet, total]) => tab(facet, words(facet), total));
  return [
    heading("Persona", "How you want things done. A correction becomes a preference only when you approve it."),
    tabs([tab("", "to review", waiting), ...entries], query.facet || ""),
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
      h("strong", {}, `${count(found.tokens)} of ${count(budget)} tokens, ${counted(found.items.length, "item")}`),
      h("span", { class: "soft" }, omitted && `Left out: ${omitted}`)),
    h("div", { class: "bar" }, found.items.map((each) => h("span", { class: each.memory, share: each.tokens / budget }))),
    runs(found.items, (each) => each.section).map((run) =>
      section(run[0].section, run.map((each) => card(each, { notes: [`${each.tokens} tokens`, each.reason] })))),
    section("Withheld", found.withheld.map((each) => h("p", { class: "card" }, `${each.id}: ${each.reason}`))),
    h("details", {}, h("summary", {}, "The text that an agent gets"), h("div", { class: "source" }, h("pre", {}, found.text))),
  ];
}

const savedCard = (each) => h("a", { class: "card package", href: link("packages", { id: each.id }), "data-stop": "" },
  h("div", { class: "meta" },
    h("span", {}, day(each.saved_at)),
    h("span", {}, counted(each.tokens, "token")),
    each.stale && h("span", { class: "badge stale" }, "sources changed")),
  h("strong", {}, each.summary));

async function savedPackages(query) {
  const page = await read("packages", query);
  if (!page.total) return empty("Describe a task to see its package.");
  return [section("Saved", page.items.map(savedCard)), pager("packages", query, page)];
}

export async function packages(query) {
  const { q = "", tokens = "2000", id, thread } = query;
  const budget = h("input", { type: "number", name: "tokens", value: tokens, min: 1, "aria-label": "Tokens" });
  return [
    heading("Packages", "What an agent would be given, what it costs, and why each item is there."),
    form("packages", { thread }, field("q", q, "A task"), budget, submit("Compile")),
    q || id || thread ? packageView(await read("package", query)) : await savedPackages(query),
  ];
}

function gauge({ limit, used, maximum }) {
  const amount = limit === "max_bytes" ? size : count;
  return [
    h("div", { class: "figure" },
      h("span", {}, limit.replace("max_", "")),
      h("span", {}, amount(used), maximum && h("span", { class: "soft" }, ` of ${amount(maximum)}`))),
    maximum && h("div", { class: "bar" }, h("span", { class: used > maximum ? "over" : "", share: used / maximum })),
  ];
}

export async function usage() {
  const { status, usage: rows } = await read("usage");
  return [
    heading("Usage", `Against the blueprint “${status.blueprint}”. The store is ${size(status.bytes)}.`),
    h("div", { class: "grid" }, runs(rows, (row) => row.memory).map((run) =>
      h("div", { class: `card ${run[0].memory}` }, h("span", { class: "kind" }, run[0].memory), run.map(gauge)))),
    !rows.some((row) => row.maximum) && h("p", { class: "soft" }, "No limits are set. Run lorepath blueprint init to add some."),
  ];
}
