// Search: by words, or by an id, a commit's hash or a path.

import { addressOf, toFile } from "../addresses.js";
import { read } from "../api.js";
import { card, facts, frame } from "../cards.js";
import { h } from "../dom.js";
import { empty, failure, field, form, heading, section, tabs } from "../parts.js";
import { patternOf } from "../prose.js";

const MEMORIES = {
  "": "all",
  reasoning: "decisions",
  conversation: "threads",
  knowledge: "docs and commits",
  persona: "persona",
};

const fileCard = (path) =>
  frame(
    path,
    "knowledge",
    facts(h("span", { class: "kind" }, "file")),
    h("h3", {}, h("a", { class: "open", href: toFile(path) }, path)),
  );

async function results({ q, memory, open }) {
  const { items, files } = await read("named", { q });
  const addresses = [...items.map(addressOf), ...files.map(toFile)];
  // A link in a text goes straight to what it names, if that is one thing.
  if (open && addresses.length === 1) return location.replace(addresses[0]);
  const { hits } = await read("search", { q, memory });
  const others = hits.filter((hit) => !items.some((each) => each.id === hit.id));
  const pattern = patternOf(q);
  return [
    section("Exact matches", [items.map((each) => card(each)), files.map((each) => fileCard(each))]),
    (others.length > 0 || memory) &&
      tabs(
        "search",
        { q, memory },
        Object.entries(MEMORIES).map(([name, label]) => [label, { memory: name }]),
      ),
    others.map((hit) => card(hit, { pattern })),
    !others.length && !addresses.length && empty("Nothing matches. Try other words."),
  ];
}

export async function search(query) {
  const { q, memory } = query;
  return [
    heading("Search", "Decisions, threads, docs and preferences, ranked together."),
    form(
      "search",
      { memory },
      "Search",
      field("q", q, "Words, an id, a commit hash or a path", { autofocus: !q && "" }),
    ),
    q && (await results(query).catch(failure)),
  ];
}
