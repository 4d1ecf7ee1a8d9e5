// What a hook told an agent, in the words that it used then, and the week's figures.

import { addressOf, link, toThread } from "./addresses.js";
import { facts, frame, isPast, marks, opener } from "./cards.js";
import { h } from "./dom.js";
import { badge, note } from "./parts.js";
import { folded } from "./prose.js";
import { count, counted, minute } from "./wording.js";

function words({ label, title, told, item, is_reworded: isReworded, repeated_at: repeat }, thread) {
  const since =
    told === null ? [] : [isReworded && "reworded", !item && "withdrawn", item && isPast(item) && marks(item)];
  return h(
    "li",
    { class: item?.memory },
    facts(
      h(item ? "a" : "span", { class: item ? "kind reference" : "kind", href: item && addressOf(item) }, label),
      title && h("b", {}, title),
      since.some(Boolean) &&
        ["since then:", since.map((each) => (typeof each === "string" ? badge(each, "past") : each))].flat(2),
      repeat && h("a", { class: "reference cause", href: toThread(thread, repeat) }, "the mistake followed anyway"),
    ),
    told === null ? note("Its words have since been forgotten, or are withheld.") : told && folded(told),
  );
}

export const toldCard = (
  { at, when, host, tokens, to_subagent: toSubagent, thread, after, step, items },
  inThread = false,
) =>
  frame(
    `told ${at}`,
    "telling",
    facts(
      h("b", {}, `Told ${when}`),
      toSubagent && "to a subagent",
      minute(at),
      !inThread && host,
      counted(tokens, "token"),
      !inThread && thread && opener("in its thread", toThread(thread, after, at)),
    ),
    step && (!inThread || when.includes("call")) && h("p", { class: "step soft mono" }, step),
    h(
      "ul",
      { class: "told" },
      items.map((each) => words(each, thread)),
    ),
  );

export const NOTHING_TOLD = "No hook has told an agent anything here in the last seven days.";

function warnings({ given, repeated, unread }) {
  const anyway = h("a", { class: "reference", href: link("told", { show: "repeated" }) }, `${count(repeated)} of them`);
  return h(
    "p",
    {},
    `${counted(given, "warning")} of a past mistake. `,
    given > unread && (repeated ? ["After ", anyway, " it was made anyway. "] : "None was seen to be made again. "),
    unread > 0 && `What followed ${unread < given ? `${count(unread)} of them ` : ""}has not been read yet.`,
  );
}

export function weekFigures(week, lessons) {
  const moment = ({ event, when, times, tokens }) => [
    h(
      "div",
      { class: "figure" },
      h("a", { class: "reference", href: link("told", { show: event }) }, when),
      h("span", {}, `${counted(times, "time")}, ${counted(tokens, "token")}`),
    ),
    h("div", { class: "bar" }, h("span", { share: tokens / week.tokens })),
  ];
  return h(
    "div",
    { class: "card week" },
    h(
      "b",
      {},
      `${counted(week.times, "time")} in ${counted(week.sessions, "session")}, ${counted(week.tokens, "token")}`,
    ),
    week.moments.map(moment),
    lessons.given > 0 && warnings(lessons),
  );
}
