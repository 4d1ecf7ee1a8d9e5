// Try a task: what an agent would be told for a prompt, and why.

import { addressOf } from "../addresses.js";
import { read } from "../api.js";
import { path } from "../cards.js";
import { h } from "../dom.js";
import { packageView } from "../package.js";
import { failure, form, heading, linesField, note, section } from "../parts.js";
import { short } from "../wording.js";

const REASON_CHARS = 90;

function likelyFile({ path: name, because: [ground] }) {
  const line = ground && short((ground.title || ground.text).split("\n")[0], REASON_CHARS);
  return h(
    "li",
    {},
    path(name),
    ground && line !== name && h("a", { class: "soft", href: addressOf(ground) }, `${ground.label}: ${line}`),
  );
}

async function answers(query) {
  const { hook, package: asked, files } = await read("trial", query);
  return [
    section(
      "The prompt hook would say",
      hook.items.length
        ? packageView(hook)
        : note("Nothing. It speaks unasked only of what clearly bears on the prompt."),
    ),
    section("Files it is likely to change", files.length > 0 && h("ul", { class: "files" }, files.map(likelyFile))),
    section("If the agent called recall", packageView(asked)),
  ];
}

export async function task({ q = "", tokens }) {
  const { tokens: usual } = await read("budget");
  return [
    heading("Try a task", "What an agent in a new session would be told. Trying leaves no trace in the memory."),
    form(
      "task",
      {},
      "Try it",
      linesField("q", q, "A prompt, as you would give it to an agent", { class: "tall", autofocus: !q && "" }),
      h(
        "label",
        { class: "soft" },
        "Tokens for recall ",
        h("input", { type: "number", name: "tokens", value: tokens ?? usual, min: 1 }),
      ),
    ),
    q && (await answers({ q, tokens }).catch(failure)),
  ];
}
