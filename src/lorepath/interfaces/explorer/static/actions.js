// The buttons that change the memory. The server says which an item `offers`, from the table of kinds.

import { OWN_SCOPE, link, project, toThread } from "./addresses.js";
import { write } from "./api.js";
import { h } from "./dom.js";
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

// `after` is the address to go to once it is gone.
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
  return [
    h("textarea", { name: "text", rows: 2, "aria-label": "Wording" }, item.text),
    h(
      "select",
      { name: "reach", "aria-label": "Where it holds" },
      reaches.map(([value, label]) => h("option", { value }, label)),
    ),
  ];
}

const surroundings = ({ id, namespace: { thread } }) => (thread && thread !== id ? toThread(thread) : link("home"));

/**
 * @param {any} item
 * @param {{ except?: string[] }} options
 */
export function actions(item, { except = [] } = {}) {
  const offered = item.offers.filter((name) => !except.includes(name));
  const fields = offered.includes("approve") ? approvalFields(item) : [];
  const buttonFor = (name) => {
    if (name === "forget") return forgetButton(item.id, surroundings(item));
    const [label, style, done] = ACTIONS[name];
    const entered = () => Object.fromEntries(fields.map((each) => [each.name, each.value]));
    return writingButton(label, style, () => write(name, { id: item.id, ...entered() }).then(() => done));
  };
  return offered.length > 0 && h("div", { class: "row actions" }, fields, offered.map(buttonFor));
}
