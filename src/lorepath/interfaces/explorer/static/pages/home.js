// What Lorepath has learned here, and what needs attention.

import { OWN_SCOPE, addressOf, link, project, toThread } from "../addresses.js";
import { read } from "../api.js";
import { card, conversationCard, facts, frame, opener } from "../cards.js";
import { h } from "../dom.js";
import { empty, field, form, heading, note, section } from "../parts.js";
import { OWN_SCOPE_NAME, bare, count, counted, minute, plural, short } from "../wording.js";
import { lessonCard } from "./lessons.js";
import { proposalCard } from "./persona.js";

const FEW = 3,
  TOLD_CHARS = 130;
const OCCASIONS = {
  SessionStart: "At the start of a session",
  UserPromptSubmit: "Beside a prompt",
  PreToolUse: "Before a tool call",
  PostToolUse: "After a failed call",
};

function tile(total, noun, address) {
  return (
    total > 0 && h("a", { class: "tile", href: address }, h("b", {}, count(total)), total === 1 ? noun : plural(noun))
  );
}

// The first few of a list, with a link to the rest, or else a line that says why there are none.
function glance(title, { items, total }, draw, address, none) {
  const all = total > FEW && h("a", { class: "reference", href: address }, `All ${count(total)}`);
  return section(title, total ? items.slice(0, FEW).map((each) => draw(each)) : none && note(none), all);
}

function telling({ at, host, event, thread, items, tokens }) {
  const told = (item) =>
    h(
      "li",
      { class: item.memory },
      h(
        "a",
        { href: addressOf(item) },
        h("span", { class: "kind" }, item.label),
        " ",
        short(bare(item.title || item.text), TOLD_CHARS),
      ),
    );
  return frame(
    at,
    "",
    facts(
      h("b", {}, OCCASIONS[event] ?? event),
      minute(at),
      host,
      counted(tokens, "token"),
      thread && opener("its thread", toThread(thread)),
    ),
    items.length ? h("ul", { class: "told" }, items.map(told)) : note("All of it has since been forgotten."),
  );
}

export async function home() {
  const [status, stale, proposals, lessons, decisions, sessions, { tellings }] = await Promise.all([
    read("status"),
    read("decisions", { show: "stale" }),
    read("persona"),
    read("lessons"),
    read("decisions"),
    read("conversations"),
    read("tellings"),
  ]);
  const isOwn = project === OWN_SCOPE;
  const title = isOwn
    ? heading(OWN_SCOPE_NAME, "What Lorepath knows of you, and tells agents in every project.")
    : heading(status.project, "What Lorepath has learned here, and what needs your attention.");
  if (!Object.values(status.memories).some(Boolean)) {
    return [
      title,
      empty(
        isOwn
          ? "Nothing yet. Approve a preference for everywhere, or run lorepath remember --user."
          : "Nothing is remembered yet. Run lorepath ingest --history.",
      ),
    ];
  }
  return [
    title,
    (status.paused || status.excluded) &&
      h(
        "p",
        { class: "notice" },
        status.paused ? "Capture is paused. Run lorepath resume." : "This project is excluded from capture.",
      ),
    h(
      "div",
      { class: "tiles" },
      tile(sessions.total, "session", link("threads")),
      tile(lessons.total, "lesson", link("lessons")),
      tile(decisions.total, "decision", link("decisions")),
      tile(proposals.overview.tiers.T0, "rule", link("persona", { facet: "directives" })),
      tile(status.memories.knowledge, "knowledge item", link("knowledge")),
    ),
    form(
      "task",
      {},
      "Try it",
      field("q", "", "Describe a task, and see what an agent would be told", { type: "text" }),
    ),
    h(
      "div",
      { class: "columns" },
      h(
        "div",
        {},
        glance("Stale", stale, (each) => card(each, { offering: true }), link("decisions", { show: "stale" })),
        glance("Proposals to review", proposals, proposalCard, link("persona"), "No preference awaits your review."),
        section(
          "Last told to an agent",
          tellings.length ? tellings.map(telling) : note("Nothing yet. Run lorepath install HOST to add the hooks."),
        ),
      ),
      h(
        "div",
        {},
        glance("Lessons", lessons, lessonCard, link("lessons"), "No mistake has been made and then mended yet."),
        glance(
          "Recent sessions",
          sessions,
          conversationCard,
          link("threads"),
          !isOwn && "None yet. Run lorepath ingest --history.",
        ),
      ),
    ),
  ];
}
