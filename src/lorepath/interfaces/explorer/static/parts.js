// The furniture of a page: headings, tabs, forms, folds and pagers.

import { go, link } from "./addresses.js";
import { h } from "./dom.js";
import { count } from "./wording.js";

export const heading = (title, ...lead) => [h("h1", {}, title), h("p", { class: "lead" }, lead)];
export const note = (...text) => h("p", { class: "soft" }, text);
export const empty = (...text) => h("p", { class: "empty" }, text);
export const failure = (error) => h("p", { class: "empty error", role: "alert" }, error.message);
export const button = (label, href) => h("a", { class: "button", href }, label);
export const badge = (text, style = "") => h("span", { class: `badge ${style}` }, text);
export const row = (...children) => h("div", { class: "row" }, children);
export const fold = (label, ...children) => h("details", {}, h("summary", { "data-stop": "" }, label), children);

// Nothing, when it has nothing in it. `more` is a link to the rest.
export function section(title, children, more) {
  const present = [children].flat(Infinity).filter(Boolean);
  return (
    present.length > 0 && h("section", { "aria-label": title }, h("header", {}, h("h2", {}, title), more), present)
  );
}

// Each entry is a label and what it changes in the page's query.
export function tabs(page, query, entries) {
  const tab = ([label, change]) => {
    const isCurrent = Object.entries(change).every(([name, value]) => (query[name] ?? "") === value);
    return h(
      "a",
      { href: link(page, { ...query, offset: "", ...change }), "aria-current": isCurrent && "true" },
      label,
    );
  };
  return h("div", { class: "row tabs" }, entries.map(tab));
}

export const field = (name, value, label, attributes = {}) =>
  h("input", {
    type: "search",
    name,
    value,
    placeholder: label,
    "aria-label": label,
    autocomplete: "off",
    ...attributes,
  });

// Enter sends the text, as it does to an agent, and Shift+Enter starts a new line.
function sendOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.target.form.requestSubmit();
}

// A field that keeps the lines of what is pasted into it, such as an error or a prompt.
export const linesField = (name, value, label, attributes = {}) =>
  h(
    "textarea",
    { name, rows: 1, placeholder: label, "aria-label": label, onkeydown: sendOnEnter, ...attributes },
    value,
  );

// Says what a list leaves out, if anything, as in "2 dismissed and 1 lapsed".
export const othersOf = ({ others }) =>
  new Intl.ListFormat("en").format(
    Object.entries(others)
      .filter(([, total]) => total)
      .map(([status, total]) => `${count(total)} ${status}`),
  );

// A form whose fields, with those `kept`, become the query of a page.
export function form(page, kept, label, ...fields) {
  const submit = (event) => {
    event.preventDefault();
    event.target.dataset.sent = "";
    go(link(page, { ...kept, ...Object.fromEntries(new FormData(event.target)) }));
  };
  return h("form", { onsubmit: submit }, fields, h("button", { class: "primary" }, label));
}

export function pager(page, query, { items, total, size }) {
  const start = Number(query.offset || 0);
  const to = (offset, label) => button(label, link(page, { ...query, offset }));
  return (
    total > items.length &&
    row(
      start > 0 && to(Math.max(0, Math.min(start, total) - size), "Previous"),
      start + size < total && to(start + size, "Next"),
      items.length > 0 &&
        h("span", { class: "soft" }, `${count(start + 1)}–${count(start + items.length)} of ${count(total)}`),
    )
  );
}
