// A commit, with why it was made and the threads that made it.

import { toItem, toThread } from "./addresses.js";
import { commit, facts, frame } from "./cards.js";
import { h } from "./dom.js";
import { badge } from "./parts.js";
import { folded, inline } from "./prose.js";
import { counted, day } from "./wording.js";

export const maker = (thread) =>
  h(
    "blockquote",
    {},
    facts(
      h("a", { class: "reference", href: toThread(thread.id, thread.grounds[0]) }, "The thread that made it"),
      `linked by ${thread.basis}`,
    ),
    thread.prompt &&
      h("p", {}, h("b", {}, thread.speaker ? `Asked by ${thread.speaker}: ` : "Asked: "), inline(thread.prompt)),
    thread.dropped.map((each) => h("p", { class: "soft" }, inline(each))),
  );

export const changeCard = (change) =>
  frame(
    change.id,
    "knowledge",
    facts(
      commit(change.commit),
      day(change.occurred_at),
      change.author,
      change.lines && `wrote ${counted(change.lines, "line")}`,
      change.undone_by.length > 0 && badge("undone", "past"),
    ),
    h("h3", {}, h("a", { class: "open", href: toItem(change.id) }, change.subject)),
    change.reason && folded(change.reason),
    change.threads.slice(0, 1).map(maker),
  );
