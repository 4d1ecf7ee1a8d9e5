// Numbers, dates and remembered text, put into words for reading.

export const count = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const day = (time) => time?.slice(0, 10);
export const words = (name) => name.replaceAll("_", " ");
export const short = (text, limit) => (text.length > limit ? `${text.slice(0, limit - 1).trimEnd()}…` : text);

export function size(bytes) {
  if (bytes < 1e6) return `${Math.ceil(bytes / 1e3)} kB`;
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}

export function place({ path, start_line: start, end_line: end, ref }) {
  if (!path) return ref?.slice(0, 12) ?? "";
  if (!start) return path;
  return end > start ? `${path}:${start}-${end}` : `${path}:${start}`;
}

export function role(item) {
  if (item.kind === "turn") return item.speaker || (item.origin === "human" ? "user" : "agent");
  return { directive: "rule", section: "doc", standing_preference: "preference" }[item.kind] || words(item.kind);
}

// A preview drops Markdown's marks. An item's own page shows its text as it was written.
export const prose = (text) => text
  .replace(/^\s*```.*$|^#{1,6} /gm, "")
  .replace(/!?\[([^\]\n]{1,200})\]\([^)\n]{1,500}\)/g, "$1")
  .replace(/\*\*([^*\n]{1,200})\*\*/g, "$1")
  .replace(/\\([_*+[\]])/g, "$1")
  .replace(/\n\s*\n/g, "\n")
  .trim();
