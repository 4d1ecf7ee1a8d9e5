// What the person has typed or chosen and not yet saved. It follows its item through redrawing, regrouping and pages.

import { h } from "./dom.js";
import { say } from "./messages.js";

/** @type {Set<any>} */
const drafts = new Set();
const keysOf = new WeakMap();

const draftOf = (field) =>
  [...drafts].find(({ name, keys }) => name === field.name && keysOf.get(field)?.some((key) => keys.includes(key)));

export function dropDrafts(fields) {
  for (const field of fields) drafts.delete(draftOf(field));
}

// `keys` is all that the item may later be known by.
export function drafted(keys, field) {
  keysOf.set(field, keys);
  if (draftOf(field)) field.value = draftOf(field).value;
  field.addEventListener("input", () => {
    dropDrafts([field]);
    if (field.value !== field.defaultValue) drafts.add({ name: field.name, keys, value: field.value });
  });
  return field;
}

// Runs a redrawing. If that takes away a wording's item, the wording is handed back.
export function keepingDrafts(main, redraw) {
  const shown = () => [...main.querySelectorAll("textarea")].map(draftOf).filter((each) => each?.value.trim());
  const before = shown();
  redraw();
  const after = shown(),
    lost = before.filter((each) => !after.includes(each));
  if (!lost.length) return;
  const wordings = lost.map(({ value }) => h("q", {}, value));
  say(["What you were rewording is no longer here. You had written: ", wordings], { isError: true, stays: true });
}
