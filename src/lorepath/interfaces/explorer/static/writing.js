// A button that writes once, however it is pressed, says what came of it, and has the page catch up.

import { h } from "./dom.js";
import { say } from "./messages.js";

const caughtUp = () => new Promise((resolve) => dispatchEvent(new CustomEvent("written", { detail: resolve })));

// `work` is given the button, and gives the message to show.
export function writingButton(label, style, work) {
  const run = async ({ currentTarget: pressed, detail: clicks }) => {
    // By the second click of a double click, another item's button may have moved under the pointer.
    if (clicks > 1 || document.querySelector("[data-working]")) return;
    pressed.dataset.working = "";
    const outcome = await work(pressed).then(
      (done) => [done],
      (error) => [error.message, { isError: true }],
    );
    await caughtUp();
    delete pressed.dataset.working;
    if (outcome[0]) say(...outcome);
  };
  return h("button", { type: "button", class: style, onclick: run }, label);
}
