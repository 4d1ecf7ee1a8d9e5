// The dialog that shows what would be erased with an item, erases it, and then says where the text may still be.

import { read, write } from "./api.js";
import { h } from "./dom.js";
import { say } from "./messages.js";
import { note, row } from "./parts.js";
import { counted, short, words } from "./wording.js";
import { writingButton } from "./writing.js";

const QUOTED_CHARS = 140;

const kinds = (report) =>
  Object.entries(report.kinds)
    .map(([kind, total]) => counted(total, words(kind)))
    .join(", ");

function warnings({ backups, notices, lost_context: replies }) {
  return [
    backups.length > 0 &&
      h(
        "div",
        { class: "notice" },
        "These backups and exports still hold the text. Delete them too:",
        h(
          "ul",
          {},
          backups.map((each) => h("li", { class: "mono" }, each)),
        ),
      ),
    replies.length > 0 &&
      h("p", {}, `Kept, without the text that they replied to: ${counted(replies.length, "correction")}.`),
    notices.map((each) => h("p", { class: "notice" }, each)),
  ];
}

function companions({ items, erased }) {
  const quoted = (item) => h("li", {}, h("b", {}, item.label), " ", short(item.title || item.text, QUOTED_CHARS));
  return (
    items.length > 0 && [
      h("p", {}, items.length < erased - 1 ? "Among what goes with it:" : "What goes with it:"),
      h("ul", { class: "companions", tabindex: 0 }, items.map(quoted)),
    ]
  );
}

function open(title, content, ...buttons) {
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() });
  const closer = (label) => h("button", { type: "button", autofocus: "", onclick: () => dialog.close() }, label);
  dialog.append(h("div", {}, h("h1", {}, title), content, row(closer(buttons.length ? "Cancel" : "Done"), buttons)));
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export async function askToForget(id, after) {
  const asked = await read("would_forget", { id }).catch((error) => say(error.message, { isError: true }));
  if (!asked || document.querySelector("dialog")) return;
  const { report: preview, state } = asked;
  const forget = async () => {
    const report = await write("forget", { id, state }).finally(() => asking.close());
    await after();
    open(`Forgot ${counted(report.erased, "item")}`, [h("p", {}, `Erased: ${kinds(report)}.`), warnings(report)]);
  };
  const asking = open(
    "Forget this for good?",
    [
      h("p", {}, `This erases ${kinds(preview)}.`),
      note("No later ingest brings the text back. Lessons and habits are worked out again from what remains."),
      companions(preview),
      warnings(preview),
    ],
    writingButton(`Forget ${counted(preview.erased, "item")}`, "danger", forget),
  );
}
