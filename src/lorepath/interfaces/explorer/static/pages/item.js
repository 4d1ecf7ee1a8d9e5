// One item: its whole text, what it rests on, and what can be done about it.

import { actions } from "../actions.js";
import { addressOf, toItem, toThread } from "../addresses.js";
import { read } from "../api.js";
import { bodyOf, card, conversationCard, facts, laterChange, marks, path, source, staleness } from "../cards.js";
import { maker } from "../changes.js";
import { changedLines } from "../comparison.js";
import { box, diagram } from "../diagram.js";
import { h } from "../dom.js";
import { noteParts, rewording } from "../notes.js";
import { button, failure, field, fold, form, heading, row, section } from "../parts.js";
import { folded, linked, prose } from "../prose.js";
import { day, minute, place, words } from "../wording.js";
import { around } from "./knowledge.js";

// A decision's fields, by the caption of their boxes.
const GROUNDS = {
  question: "question",
  supersedes: "supersedes",
  amends: "amends",
  depends_on: "depends on",
  assumptions: "assumes",
  hypotheses: "chooses",
  evidence: "evidence",
};
const RESULTS = {
  superseded_by: "superseded by",
  amended_by: "amended by",
  outcomes: "outcome",
  alternatives: "rejected",
  actions: "action",
  open: "open",
  tradeoffs: "tradeoff",
};

function decisionGraph(decision) {
  // Whatever rests on a stale decision is stale too. Of its parts, only those that can be the cause are marked.
  const plain = (part) =>
    part.details.decision && !part.offers.includes("confirm") ? { ...part, stale: false } : part;
  const side = (fields) =>
    Object.entries(fields).flatMap(([name, caption]) =>
      [decision[name] ?? []].flat().map((each) => box(plain(each), caption, addressOf(each))),
    );
  const [left, right] = [GROUNDS, RESULTS].map(side);
  return (
    left.length + right.length > 0 && diagram(left, box(decision, decision.label, null, { isCentre: true }), right)
  );
}

const rejected = (option) => option.reason && h("li", {}, h("b", {}, option.text), prose(option.reason));
const list = (style, entries) => entries.some(Boolean) && h("ul", { class: style }, entries);
const files = (paths = []) =>
  list(
    "files",
    paths.map((each) => h("li", {}, path(each))),
  );

function occurrence({ conversation, failures }) {
  const failed = (events) =>
    h(
      "blockquote",
      {},
      facts(
        h("a", { class: "reference", href: addressOf(events[0]) }, minute(events[0].occurred_at) ?? "In its thread"),
      ),
      events.map((each) => folded(each.text, { asWritten: true })),
    );
  return conversationCard({ ...conversation, subagents: [] }, { more: failures.map(failed) });
}

function wholeDocument(item, sections) {
  const part = (each) => [
    each.title && h("h3", {}, h("a", { href: toItem(each.id) }, each.title.split(" › ").at(-1))),
    prose(each.text),
  ];
  return sections.some((each) => each.id !== item.id) && h("div", { class: "sheet" }, sections.map(part));
}

function details(item) {
  const { id, origin, confidence, labels, tier, facet, quote } = item;
  const all = {
    id,
    origin,
    source: item.source.path && place(item.source),
    confidence,
    labels,
    tier,
    facet,
    quote: quote !== item.text && quote,
    ...item.details,
  };
  const written = (value) =>
    [value]
      .flat()
      .map((each) => (typeof each === "object" ? JSON.stringify(each) : each))
      .join(", ");
  return fold(
    "Details",
    h(
      "dl",
      {},
      Object.entries(all)
        .filter(([, value]) => value && value.length !== 0)
        .map(([name, value]) => [
          h("dt", {}, words(name)),
          h("dd", {}, name === "source" ? value : linked(written(value))),
        ]),
    ),
  );
}

function dossier({ item, document: sections, grounds, occurrences, change }) {
  const { thread } = item.namespace;
  const name = item.title || change?.subject;
  const text = [item.details.lead, bodyOf(item, name)].filter(Boolean).join("\n");
  return [
    h("h1", {}, name || item.label[0].toUpperCase() + item.label.slice(1)),
    facts(
      h("span", { class: `kind ${item.memory}` }, item.label),
      marks(item),
      day(item.occurred_at),
      change?.author,
      source(item),
      h("span", { class: "mono" }, item.id),
    ),
    item.stale && staleness(item, "notice"),
    laterChange(item, "notice"),
    changedLines(item),
    text && h("div", { class: "sheet" }, item.is_code ? h("pre", { class: "plain" }, linked(text)) : prose(text)),
    item.kind === "note" && noteParts(item),
    rewording(item),
    row(
      actions(item),
      item.details.superseded_by &&
        item.kind === "note" &&
        button("What replaced it", toItem(item.details.superseded_by[0])),
      thread && !item.turn && button("In its thread", toThread(thread, item.id)),
      item.page !== "item" && !thread && button("Open", addressOf(item)),
      !thread && ["knowledge", "reasoning"].includes(item.memory) && button("Neighbourhood", around(item.id)),
    ),
    item.choice !== undefined && decisionGraph(item),
    section("Why not the others", list("options", item.alternatives?.map(rejected) ?? [])),
    section("Occurrences", occurrences.map(occurrence)),
    section("Made in", change?.threads.map(maker)),
    section("Files", files(change?.files ?? item.affects)),
    section(
      "Drawn from",
      grounds.map((each) => card(each)),
    ),
    section("The whole document", wholeDocument(item, sections)),
    !item.is_code && item.text && fold("As it was written", h("pre", { class: "source" }, item.text)),
    details(item),
  ];
}

const notFound = (error) => [
  heading("Not found"),
  form("search", {}, "Search", field("q", "", "Words, an id, a commit hash or a path")),
  failure(error),
];

export const item = ({ id }) => read("dossier", { id }).then(dossier, notFound);
