// A note's quotation and cues, and the forms that add and reword one.

import { send } from "./actions.js";
import { toFile } from "./addresses.js";
import { h } from "./dom.js";
import { drafted } from "./drafts.js";
import { fold, note } from "./parts.js";
import { folded } from "./prose.js";
import { writingButton } from "./writing.js";

// By sort of cue: its name, and an example.
/** @type {Record<string, [string, string]>} */
export const CUES = {
  files: ["file", "src/billing/ or *.sql"],
  commands: ["command", "git push"],
  errors: ["error", "connection refused"],
  words: ["word", "refund"],
};
const CONDITIONS = { changed: "if changed", unless_changed: "unless changed", unless_ran: "unless it ran" };
const SPEAKERS = { user: "You", agent: "The agent", tool: "A tool" };

export const cueText = (sort, cue) =>
  sort === "files" && !/[*?{]/.test(cue)
    ? h("a", { class: "reference mono", href: toFile(cue) }, cue)
    : h("code", {}, cue);

function cues({ cues: { always, ...sorts } = { always: false } }, conditions) {
  const lines = Object.entries(CUES)
    .filter(([sort]) => sorts[sort]?.length)
    .map(([sort, [name]]) => [
      h("b", {}, sort === "files" && conditions?.on_edit ? "edit of" : name),
      sorts[sort].map((each) => cueText(sort, each)),
    ]);
  for (const [name, label] of Object.entries(CONDITIONS))
    if (conditions?.[name]?.length)
      lines.push([h("b", {}, label), conditions[name].map((each) => h("code", {}, each))]);
  if (always) lines.push(["at the start of every session"]);
  return h(
    "div",
    { class: "facts cues" },
    lines.length ? [h("span", {}, "Comes up:"), lines] : "It has no cue, so only a search finds it.",
  );
}

// All that follows a note's text.
export const noteParts = ({ text, quote, details, cause, conditions }) => [
  quote &&
    !text.includes(quote) &&
    h(
      "blockquote",
      {},
      h("div", { class: "facts" }, SPEAKERS[details.quoted_from] ?? details.quoted_from),
      folded(quote),
    ),
  cues(details, conditions),
  (cause ?? details.lapsed) && note(`It no longer holds: ${cause ?? details.lapsed}.`),
];

// A button that sends the fields around it, and folds them away.
function saving(label, route, more, done) {
  const save = async (pressed) => {
    const fields = await send(route, pressed, more);
    for (const each of fields) each.value = each.defaultValue ?? each.options[0].value;
    pressed.closest("details").open = false;
    return done;
  };
  return writingButton(label, "primary", save);
}

export const rewording = ({ id, text, offers }) =>
  offers.includes("reword") &&
  fold(
    "Reword",
    h(
      "div",
      { class: "row actions" },
      drafted([id], h("textarea", { name: "text", rows: 2, "aria-label": "Wording" }, text)),
      saving("Save", "reword", { id }, "Reworded. Agents will be told the new wording."),
    ),
  );

export function noteForm() {
  const labelled = (label, field) => h("label", {}, label, drafted(["new note"], field));
  const cue = ([sort, [name, example]]) =>
    labelled(
      `With a${name === "error" ? "n" : ""} ${name}`,
      h("textarea", { name: sort, rows: 1, placeholder: example }),
    );
  return fold(
    "Add a note",
    h(
      "div",
      { class: "card actions note-form" },
      labelled("What a later agent should know", h("textarea", { name: "text", rows: 2 })),
      note("When should it come up? Give one cue a line. Any one of them is enough."),
      Object.entries(CUES).map(cue),
      labelled(
        "At the start of every session",
        h("select", { name: "always" }, h("option", { value: "" }, "No"), h("option", { value: "yes" }, "Yes")),
      ),
      h("div", { class: "row" }, saving("Add", "add_note", {}, "Added.")),
    ),
  );
}
