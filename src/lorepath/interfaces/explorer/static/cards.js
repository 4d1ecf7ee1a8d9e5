// One item, or one conversation, in a list.

import { actions } from "./actions.js";
import { addressOf, toFile, toReference, toThread } from "./addresses.js";
import { changedLines } from "./comparison.js";
import { h } from "./dom.js";
import { noteParts, rewording } from "./notes.js";
import { badge, fold } from "./parts.js";
import { folded, linked } from "./prose.js";
import { counted, day, place } from "./wording.js";

const OPENS = { thread: "in its thread" };

export const isPast = (item) =>
  item.abandoned || ["superseded", "outdated", "rejected", "deprecated", "dismissed", "lapsed"].includes(item.status);
export const marks = (item) =>
  item.marks.map((mark) => badge(mark.toLowerCase(), mark === "STALE" ? "stale" : isPast(item) ? "past" : ""));
export const commit = (hash) => h("a", { class: "reference mono", href: toReference(hash) }, hash.slice(0, 7));
export const path = (name, shown = name) => h("a", { class: "reference mono", href: toFile(name) }, shown);

// The small line above a text. Whatever is empty or false is left out.
export function facts(...children) {
  const apart = (each) => (typeof each === "string" ? h("span", {}, each) : each);
  return h("div", { class: "facts" }, children.flat().filter(Boolean).map(apart));
}

export const staleness = (item, style) =>
  h("p", { class: style }, linked(`Stale because ${item.cause ?? item.details.cause ?? "its grounds changed"}.`));

export const laterChange = ({ details: { later_changes: [change] = [] } }, style) =>
  change && h("p", { class: style }, "Changed since: ", commit(change.commit), ` “${change.subject}” ${change.did}.`);

// The way into a card that has no title to click.
export const opener = (label, href) => h("a", { class: "open reference aside", href }, label);

// The frame of every card. `key` tells it from the others when the page is drawn again.
export const frame = (key, style, ...children) =>
  h("article", { class: `card ${style}`, "data-key": key, "data-stop": "", tabindex: -1 }, children);

// A link to the turn, the file or the commit that an item was drawn from.
export function source({ turn, source: from, ...item }) {
  if (item.kind === "lesson") return null; // It has its occurrences.
  if (turn) return h("a", { class: "reference", href: toThread(turn.thread, turn.id) }, "where it was said");
  if (item.page !== "item") return null;
  if (item.is_in_a_file) return path(from.path, place(from));
  return !from.path && /^[0-9a-f]{40,}$/.test(from.ref) && commit(from.ref);
}

// An item's text, less a first line that only repeats the name above it.
export const bodyOf = ({ text }, name) =>
  name && `${text}\n`.startsWith(`${name}\n`) ? text.slice(name.length).trim() : text;

/**
 * @typedef {object} CardOptions
 * @property {RegExp | null} [pattern] The words to mark.
 * @property {unknown} [notes] What joins the line of facts.
 * @property {unknown} [more] What follows the text.
 * @property {boolean} [offering] Whether the card has the buttons that its kind allows.
 * @property {string} [href] Where the card leads.
 * @property {string} [opens] The label of that link, on a card without a title.
 */

/**
 * @param {any} item
 * @param {CardOptions} options
 */
export function card(
  item,
  { pattern, notes, more, offering, href = addressOf(item), opens = OPENS[item.page] ?? "open" } = {},
) {
  const name = item.page === "file" ? (item.source.path ?? item.text) : item.title;
  return frame(
    item.id,
    `${item.memory} ${item.origin}`,
    facts(
      h("span", { class: "kind" }, item.label),
      marks(item),
      item.origin === "agent" && (item.memory !== "conversation" || item.kind === "note") && badge("the agent’s"),
      item.origin === "human" && item.kind === "note" && badge("yours"),
      day(item.occurred_at),
      source(item),
      notes,
      !name && opener(opens, href),
    ),
    name && h("h3", {}, h("a", { class: "open", href }, name)),
    folded(bodyOf(item, name), { pattern, asWritten: item.is_code }),
    item.stale && staleness(item, "cause"),
    laterChange(item, "cause"),
    offering && changedLines(item),
    item.kind === "note" && !item.section && noteParts(item),
    more,
    offering && h("div", { class: "offers" }, actions(item, { except: ["forget"] }), rewording(item)),
  );
}

const threadFacts = (thread) => [
  day(thread.updated_at),
  [thread.prompts && counted(thread.prompts, "prompt"), counted(thread.tool_calls, "tool call")]
    .filter(Boolean)
    .join(", "),
  thread.branch_points > 0 && badge("branched", "past"),
];

export const subagentList = (subagents) =>
  subagents.length > 0 &&
  fold(
    counted(subagents.length, "subagent"),
    h(
      "ul",
      { class: "subagents" },
      subagents.map((each) =>
        h(
          "li",
          {},
          h("a", { class: "reference", href: toThread(each.id) }, each.title || "Untitled"),
          facts(threadFacts(each)),
        ),
      ),
    ),
  );

/**
 * @param {any} conversation
 * @param {Pick<CardOptions, "pattern" | "more">} options
 */
export function conversationCard({ thread, subagents, match }, { pattern, more } = {}) {
  return frame(
    thread.id,
    "conversation",
    facts(
      h("span", { class: "kind" }, thread.vendor ?? "thread", thread.parent_thread && " subagent"),
      threadFacts(thread),
    ),
    h(
      "h3",
      {},
      h("a", { class: "open", href: match ? addressOf(match) : toThread(thread.id) }, thread.title || "Untitled"),
    ),
    match && pattern && folded(match.text, { pattern, asWritten: match.is_code }),
    more,
    subagentList(subagents),
  );
}
