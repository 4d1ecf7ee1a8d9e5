// What Lorepath has learned here, and what needs attention.

import { OWN_SCOPE, link, project } from "../addresses.js";
import { read } from "../api.js";
import { card, conversationCard } from "../cards.js";
import { h } from "../dom.js";
import { empty, form, heading, linesField, note, section } from "../parts.js";
import { NOTHING_TOLD, weekFigures } from "../told.js";
import { OWN_SCOPE_NAME, count, plural } from "../wording.js";
import { lessonCard, whyNoLessons } from "./lessons.js";
import { proposalCard } from "./persona.js";

const FEW = 3;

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

export async function home() {
  const [status, stale, proposals, lessons, decisions, sessions, notes] = await Promise.all([
    read("status"),
    read("decisions", { show: "stale" }),
    read("persona"),
    read("lessons"),
    read("decisions"),
    read("conversations"),
    read("notes"),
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
      tile(notes.total, "note", link("notes")),
      tile(lessons.total, "lesson", link("lessons")),
      tile(decisions.total, "decision", link("decisions")),
      tile(proposals.overview.tiers.T0, "rule", link("persona", { facet: "directives" })),
      tile(status.memories.knowledge, "knowledge item", link("knowledge")),
    ),
    form("task", {}, "Try it", linesField("q", "", "Describe a task, and see what an agent would be told")),
    h(
      "div",
      { class: "columns" },
      h(
        "div",
        {},
        !isOwn &&
          section(
            "Told this week",
            status.told.times ? weekFigures(status.told, status.lessons) : note(NOTHING_TOLD),
            status.told.times > 0 && h("a", { class: "reference", href: link("told") }, "Show all"),
          ),
        glance("Stale", stale, (each) => card(each, { offering: true }), link("decisions", { show: "stale" })),
        glance("Proposals to review", proposals, proposalCard, link("persona"), "No preference awaits your review."),
      ),
      h(
        "div",
        {},
        glance("Lessons", lessons, lessonCard, link("lessons"), whyNoLessons(lessons)),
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
