// Building blocks of the page. Remembered text only ever becomes text nodes, never markup.

const SVG = new Set(["svg", "g", "path", "rect", "text", "title", "svg:a"]);

export function h(tag, attributes = {}, ...children) {
  const element = SVG.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.replace("svg:", ""))
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "share") element.style.width = `${Math.min(100, value * 100)}%`;
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((each) => each || each === 0));
  return element;
}

const search = (query) => new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
export const link = (view, query = {}) => `#/${view}${search(query) && "?"}${search(query)}`;

async function answer(response) {
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}
export const read = (name, query = {}) => fetch(`/api/${name}?${search(query)}`).then(answer);
export const write = (name, body) => fetch(`/api/${name}`, { method: "POST", body: JSON.stringify(body) }).then(answer);

export const count = (number) => number.toLocaleString("en");
export const day = (time) => (time ? time.slice(0, 10) : "undated");
export const words = (name) => name.replaceAll("_", " ");
export const short = (text, limit) => (text.length > limit ? `${text.slice(0, limit - 1).trimEnd()}…` : text);
export const empty = (text) => h("p", { class: "empty" }, text);
export const heading = (title, lead) => [h("h1", {}, title), h("p", { class: "lead" }, lead)];
export const isPast = (item) => item.abandoned || ["superseded", "rejected", "deprecated"].includes(item.status);

export function place({ path, start_line: start, end_line: end, ref }) {
  if (!path) return ref ? ref.slice(0, 12) : "";
  return start ? `${path}:${start}${end > start ? `-${end}` : ""}` : path;
}

function role(item) {
  if (item.kind === "turn") return item.speaker || (item.origin === "human" ? "user" : "agent");
  return { directive: "rule", section: "doc" }[item.kind] || words(item.kind);
}

export function meta(item, ...more) {
  const where = place(item.source);
  return h("div", { class: `meta ${item.memory}` },
    h("span", { class: "kind" }, role(item)),
    item.tier && h("span", { class: "badge" }, item.tier),
    item.status !== "active" && h("span", { class: `badge ${isPast(item) ? "past" : ""}` }, item.status),
    item.stale && h("span", { class: "badge stale" }, "stale"),
    item.abandoned && h("span", { class: "badge past" }, "tried and abandoned"),
    item.origin === "agent" && item.memory !== "conversation" && h("span", { class: "badge" }, "the agent’s"),
    h("span", {}, day(item.occurred_at)),
    h("span", { class: "mono" }, where.length > 70 ? `…${where.slice(-60)}` : where),
    more.map((each) => each && h("span", {}, each)));
}

// The part of a text around the first of the query's words, with those words marked.
function passage(text, query) {
  const terms = (query.toLowerCase().match(/[\p{L}\p{N}_]{3,}/gu) || []).map((term) => term.slice(0, 6));
  if (!terms.length) return short(text, 320);
  const pattern = new RegExp(`((?:${terms.join("|")})[\\p{L}]*)`, "giu");
  const start = Math.max(0, text.search(pattern) - 80);
  const shown = (start ? "…" : "") + short(text.slice(start), 320);
  return shown.split(pattern).map((part, position) => (position % 2 ? h("mark", {}, part) : part));
}

export function card(item, { query = "", notes = [], href = link("item", { id: item.id }) } = {}) {
  const text = item.text.replace(/\n{2,}/g, "\n").split("\n").slice(0, query ? 200 : 5).join("\n");
  return h("a", { class: `card ${item.memory} ${item.origin}`, href, id: `item-${item.id}`, "data-stop": "" },
    meta(item, ...notes),
    item.title && h("strong", {}, short(item.title, 160)),
    item.text !== item.title && h("p", {}, passage(query ? text.replaceAll("\n", " ") : text, query)),
    item.stale && h("p", { class: "cause" }, item.details.cause));
}

export const tabs = (entries, current) => h("div", { class: "row tabs" },
  entries.map(([value, label, href]) => h("a", { href, "aria-current": value === current && "true" }, label)));

export function form(view, kept, ...fields) {
  const submit = (event) => {
    event.preventDefault();
    location.hash = link(view, { ...kept, ...Object.fromEntries(new FormData(event.target)) });
  };
  return h("form", { onsubmit: submit }, fields);
}

export function pager(view, query, page) {
  const start = Number(query.offset || 0);
  const to = (offset, label) => h("a", { class: "button", href: link(view, { ...query, offset }) }, label);
  return page.total > page.items.length && h("div", { class: "row" },
    start > 0 && to(Math.max(0, start - 100), "Previous"),
    start + page.items.length < page.total && to(start + 100, "Next"),
    h("span", { class: "soft" }, `${count(start + 1)}–${count(start + page.items.length)} of ${count(page.total)}`));
}

// A button that changes the memory and then shows the view again.
export function action(label, style, work) {
  const run = async ({ target }) => {
    try {
      await work();
      dispatchEvent(new Event("hashchange"));
    } catch (error) {
      target.after(h("span", { class: "error", role: "alert" }, error.message));
    }
  };
  return h("button", { type: "button", class: style, onclick: run }, label);
}
