// One thread: its live path, with each abandoned branch at the turn where it forked.

import { forgetButton } from "../actions.js";
import { leave, link, toItem, toThread } from "../addresses.js";
import { read } from "../api.js";
import { card, facts, subagentList } from "../cards.js";
import { h, runs } from "../dom.js";
import { badge, button, empty, fold, row } from "../parts.js";
import { linked } from "../prose.js";
import { toldCard } from "../told.js";
import { bare, counted, minute, short, words } from "../wording.js";

// Beyond this, branches of branches are indented no further.
const DEEPEST = 3;

// Its branch already says whether it was abandoned.
const message = (event) =>
  card(
    { ...event, occurred_at: null, marks: event.marks.filter((mark) => !mark.includes("abandoned")) },
    { href: toItem(event.id), opens: "details", notes: [event.origin === "human" && minute(event.occurred_at)] },
  );

function toolWork(events) {
  const tools = [...new Set(events.map((each) => each.details.tool).filter(Boolean))].join(", ");
  const summary = [counted(events.length, "tool event"), tools && `: ${tools}`];
  return h("div", { class: "tools", "data-key": `from ${events[0].id}` }, fold(summary, events.map(message)));
}

// Tool work is folded away, and what a hook said stands outside the fold.
function steps(entries) {
  const draw = (run) =>
    run[0].when ? run.map((each) => toldCard(each, true)) : run[0].is_traffic ? toolWork(run) : run.map(message);
  return runs(entries, (each) => each.is_traffic).map(draw);
}

// The events, each followed by what the hooks answered to it.
function withTellings({ items, told, start }) {
  const after = Map.groupBy(told, (each) => each.after);
  const onBranch = ({ id, branch, depth }) => (after.get(id) ?? []).map((each) => ({ ...each, branch, depth }));
  return [
    ...(start ? [] : onBranch({ id: null, branch: null, depth: 0 })),
    ...items.flatMap((each) => [each, ...onBranch(each)]),
  ];
}

function stretch(events) {
  const [{ id, branch, depth, merged }] = events;
  if (!branch) return steps(events);
  const title = merged ? "A branch that was merged" : "Tried and abandoned";
  return h(
    "div",
    { class: `branch depth-${Math.min(depth, DEEPEST)}` },
    h("h2", {}, title, id !== branch && ", continued"),
    steps(events),
  );
}

function wayfinder({ thread: { id }, landmarks, last, told }) {
  const landmark = (each) =>
    h("a", { href: toThread(id, each.id) }, each.is_branch && badge("branch", "past"), each.text);
  const telling = ({ at, after, when, items }) =>
    h("a", { href: toThread(id, after, at) }, h("small", {}, when), short(bare(items[0].told || items[0].label), 90));
  return h(
    "div",
    { class: "row wayfinder" },
    button("Start", toThread(id)),
    button("End", toThread(id, last)),
    landmarks.length > 0 &&
      h("details", { class: "menu" }, h("summary", {}, "Go to a turn"), h("div", {}, landmarks.map(landmark))),
    told.length > 0 &&
      h(
        "details",
        { class: "menu" },
        h(
          "summary",
          {},
          `Told ${counted(told.length, "time")}, ${counted(
            told.reduce((sum, each) => sum + each.tokens, 0),
            "token",
          )}`,
        ),
        h("div", {}, told.map(telling)),
      ),
  );
}

function header({ thread, parent }) {
  const relative = (id, label) => id && h("a", { class: "reference", href: toThread(id) }, label);
  return [
    h("h1", {}, thread.title || "Untitled"),
    facts(
      thread.vendor,
      minute(thread.started_at),
      counted(thread.events, "event"),
      relative(parent?.id, `A subagent of: ${parent?.title ?? "its parent"}`),
      relative(thread.forked_from, "The thread that this forked from"),
    ),
    thread.source.path && facts(h("span", { class: "mono" }, thread.source.path)),
    row(
      button("What a resumed session gets", link("packages", { thread: thread.id })),
      forgetButton(thread.id, () => leave(link("threads")), "Forget this thread…"),
    ),
  ];
}

function state({ items }) {
  const fact = ({ key, value }) => [h("dt", {}, linked(words(key))), h("dd", {}, linked(value))];
  return items.length > 0 && fold("What holds at its end", h("dl", {}, items.map(fact)));
}

export async function thread(query) {
  const [page, held] = await Promise.all([read("transcript", query), read("facts", { id: query.id })]);
  const { start, size, total } = page;
  const to = (offset, label) => row(button(label, link("thread", { id: page.thread.id, offset })));
  return [
    header(page),
    state(held),
    subagentList(page.subagents),
    wayfinder(page),
    start > 0 && to(Math.max(0, start - size), counted(start, "earlier event")),
    total
      ? h(
          "div",
          { class: "path", "data-at": query.told ? `told ${query.told}` : page.at },
          runs(withTellings(page), (each) => each.branch).map(stretch),
        )
      : empty("Nothing is left of this thread."),
    start + size < total && to(start + size, counted(total - start - size, "later event")),
  ];
}
