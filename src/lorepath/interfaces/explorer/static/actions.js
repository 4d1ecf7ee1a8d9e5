// The buttons that change the memory. The server says which an item `offers`, from the table of kinds.

import { OWN_SCOPE, leave, link, project, toThread } from "./addresses.js";
import { write } from "./api.js";
import { h } from "./dom.js";
import { drafted, dropDrafts } from "./drafts.js";
import { askToForget } from "./forgetting.js";
import { writingButton } from "./writing.js";

// By route: the button's label and style, and what is said afterwards.
const ACTIONS = {
  approve: ["Approve", "primary", "Approved. Agents will be told this preference."],
  reject: ["Reject", "", "Rejected. It will not be proposed again."],
  confirm: ["It still holds", "primary", "Confirmed. It is no longer stale."],
  accept: ["Keep as a decision", "", "Kept. It now counts as a recorded, accepted decision."],
  decline: ["Reject", "", "Rejected."],
  close: ["Close", "", "Closed."],
  dismiss: ["Dismiss", "", "Dismissed. Agents will not be told this again."],
  restore: ["Restore", "", "Restored. It is no longer dismissed."],
};

// `after` leaves the page, once its item is gone.
export const forgetButton = (id, after, label = "Forget…") =>
  h("button", { type: "button", class: "danger", onclick: () => askToForget(id, after) }, label);

// What an approval sends with it: the wording, which the person may change, and where it is to hold.
function approvalFields(item) {
  const reaches = [
    ["project", "For this project"],
    ["everywhere", "Everywhere"],
  ];
  if (project === OWN_SCOPE || !item.namespace.project) reaches.shift();
  else if (item.projects > 1) reaches.reverse();
  // A repeated request may get another id when it is counted again, and keeps its quotations.
  const keys = [item.id, ...(item.also ?? []), ...((item.kind === "request" && item.quotes) || [])];
  return [
    h("textarea", { name: "text", rows: 2, "aria-label": "Wording" }, item.text),
    h(
      "select",
      { name: "reach", "aria-label": "Where it holds" },
      reaches.map(([value, label]) => h("option", { value }, label)),
    ),
  ].map((each) => drafted(keys, each));
}

// What was in a thread leads back to its place there, and anything else to the list that it was opened from.
function surroundings({ id, turn, namespace: { thread } }) {
  if (!thread || thread === id) return leave(link("home"), (from) => !from.includes(id));
  return leave(toThread(thread, turn?.id ?? id), (from) => from.startsWith("#/thread?") && from.includes(thread));
}

// The fields around a button are looked up when it is pressed, since redrawing may have replaced some.
export async function send(name, pressed, more) {
  const fields = [...pressed.closest(".actions").querySelectorAll("textarea, select")];
  await write(name, { ...more, ...Object.fromEntries(fields.map((each) => [each.name, each.value])) });
  dropDrafts(fields);
  return fields;
}

/**
 * @param {any} item
 * @param {{ except?: string[] }} options
 */
export function actions(item, { except = [] } = {}) {
  const offered = item.offers.filter((name) => name !== "reword" && !except.includes(name));
  const fields = offered.includes("approve") ? approvalFields(item) : [];
  const buttonFor = (name) => {
    if (name === "forget") return forgetButton(item.id, () => surroundings(item));
    const [label, style, done] = ACTIONS[name];
    const state = name === "confirm" ? item.changed?.state : undefined;
    const made = writingButton(label, style, (pressed) => send(name, pressed, { id: item.id, state }).then(() => done));
    if (state) made.dataset.state = state; // So that a button for other lines is another button.
    return made;
  };
  return offered.length > 0 && h("div", { class: "row actions" }, fields, offered.map(buttonFor));
}
