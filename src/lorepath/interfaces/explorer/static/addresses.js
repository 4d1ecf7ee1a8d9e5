// Every page has its own address: /?project=KEY#/page?query. Links change only the part after the #.

export const OWN_SCOPE = "~";
export const project = new URLSearchParams(location.search).get("project") ?? "";

export const encoded = (query) => new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
export const link = (page, query = {}) => `#/${page}${encoded(query) && "?"}${encoded(query)}`;
export const toItem = (id) => link("item", { id });
export const toFile = (path) => link("file", { path });
// `told` is the time of a hook's answer that follows the event `at`.
export const toThread = (id, at, told) => link("thread", { id, at, told });
export const toReference = (text) => link("search", { q: text, open: "yes" });

// Where an item is best read. The server says which sort of page that is.
export function addressOf(item) {
  if (item.page === "file") return toFile(item.source.path ?? item.text);
  if (item.page === "thread") return toThread(item.namespace.thread ?? item.id, item.id);
  return link(item.page, { id: item.id });
}

export function here() {
  const [, page = "", query = ""] = location.hash.match(/^#\/([^?]*)\??(.*)$/) ?? [];
  return { page, query: Object.fromEntries(new URLSearchParams(query)) };
}

// Leaves the page of something that is gone: for the place that the reader came from, if it `fits`, or for `address`.
export function leave(address, fits = (_from) => false) {
  const from = history.state?.cameFrom;
  if (from && from !== location.hash && fits(from)) history.back();
  else location.replace(address);
  return new Promise((left) => addEventListener("hashchange", left, { once: true }));
}

// Going to where one already is shows it afresh.
export function go(address) {
  if (address === location.hash) dispatchEvent(new Event("hashchange"));
  else location.hash = address;
}
