// The line that says what came of an action. It stays until it is closed, or the reader goes elsewhere.

import { fixture, h } from "./dom.js";

const region = fixture("#message");

export const clearMessage = () => region.replaceChildren();

// One that `stays` holds something of the reader's, so a later message does not take its place.
export function say(text, { isError = false, stays = false } = {}) {
  const passing = region.querySelector("p:not([data-stays])");
  if (isError && passing?.querySelector("span")?.textContent === text) return;
  passing?.remove();
  const close = h("button", { type: "button", "aria-label": "Close this message", onclick: () => line.remove() }, "×");
  const line = h("p", { class: isError && "error", "data-stays": stays && "" }, h("span", {}, text), close);
  region.append(line);
}
