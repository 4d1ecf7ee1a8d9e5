// The line that says what came of an action. It stays until it is closed, or the reader goes elsewhere.

import { fixture, h } from "./dom.js";

const region = fixture("#message");

export const clearMessage = () => region.replaceChildren();

export function say(text, { isError = false } = {}) {
  if (region.querySelector("span")?.textContent === text && isError) return;
  region.replaceChildren(
    h(
      "p",
      { class: isError && "error" },
      h("span", {}, text),
      h("button", { type: "button", "aria-label": "Close this message", onclick: clearMessage }, "×"),
    ),
  );
}
