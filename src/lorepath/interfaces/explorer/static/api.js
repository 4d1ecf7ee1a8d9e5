// Asks the server. Every write says which version of the memory was on the page, and is refused if its item is newer.

import { encoded, project } from "./addresses.js";

// The HTTP library refuses a very long address itself, and not in JSON.
const TOO_LONG = 414;

const STOPPED = "Lorepath has stopped, so this page is no longer kept up to date. Run lorepath ui again.";
const OF_ANOTHER_RUN = 401;

/** @type {{ version: { log: number } | null, outage: string | null }} */
export const shown = { version: null, outage: null };

async function ask(address, options) {
  const response = await fetch(address, options).catch(() => null);
  shown.outage = response ? null : STOPPED;
  if (!response) throw new Error(STOPPED);
  if (response.status === TOO_LONG) throw new Error("That text is too long. Try a part of it.");
  const body = await response.json();
  if (response.status === OF_ANOTHER_RUN) shown.outage = body.error;
  if (!response.ok) throw new Error(body.error);
  return body;
}

export const read = (name, query = {}) => ask(`/api/${name}?${encoded({ project, ...query })}`);

export function write(name, fields) {
  const body = JSON.stringify({ ...fields, project, seen: String(shown.version?.log) });
  return ask(`/api/${name}`, { method: "POST", body });
}
