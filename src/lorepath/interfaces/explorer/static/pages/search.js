// Search: by words, or by an id, a commit's hash or a path.

import { addressOf, toFile } from "../addresses.js";
import { read } from "../api.js";
import { card, facts, frame } from "../cards.js";
import { h } from "../dom.js";
import { empty, failure, field, fold, form, heading, note, pager, section, tabs } from "../parts.js";
import { patternOf } from "../prose.js";
import { count, counted } from "../wording.js";

const FILES_SHOWN = 5;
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

async function results({ q, memory, open, offset }) {
  const { items, files } = await read("named", { q });
  const addresses = [...items.map(addressOf), ...files.map(toFile)];
  // A link in a text goes straight to what it names, if that is one thing.
  if (open && addresses.length === 1) return location.replace(addresses[0]);
  const page = await read("search", { q, memory, offset });
  const others = page.items.filter((hit) => !items.some((each) => each.id === hit.id));
  const pattern = patternOf(q);
  return [
    !Number(offset) &&
      section("Exact matches", [
        items.map((each) => card(each)),
        files.slice(0, FILES_SHOWN).map(fileCard),
        files.length > FILES_SHOWN &&
          fold(`${count(files.length - FILES_SHOWN)} more`, files.slice(FILES_SHOWN).map(fileCard)),
      ]),
    (others.length > 0 || memory) &&
      tabs(
        "search",
        { q, memory },
        Object.entries(MEMORIES).map(([name, label]) => [label, { memory: name }]),
      ),
    others.length > 0 && note(counted(page.total, "match"), page.total > 1 && ", the best first"),
    others.map((hit) => card(hit, { pattern })),
    pager("search", { q, memory, offset }, page),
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
