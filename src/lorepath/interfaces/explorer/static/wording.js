// Numbers, dates and names, put into words for reading.

export const OWN_SCOPE_NAME = "Your own scope";

export const count = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${number === 1 ? noun : plural(noun)}`;
export const plural = (noun) =>
  /[^aeiou]y$/.test(noun) ? `${noun.slice(0, -1)}ies` : /(s|ch)$/.test(noun) ? `${noun}es` : `${noun}s`;
export const words = (name) => name.replaceAll("_", " ");
export const short = (text, limit) => (text.length > limit ? `${text.slice(0, limit - 1).trimEnd()}…` : text);
// Without the marks of Markdown, or rules drawn with repeated characters, for a line that only stands for a text.
export const bare = (text) => text.replace(/\*\*|`|^#+ |([^\p{L}\p{N}\s])\1{5,}/gmu, "");

// Days are in UTC, as in packages and on the command line.
export const day = (time) => time?.slice(0, 10);
export const minute = (time) => time && `${day(time)} ${time.slice(11, 16)} UTC`;

export function size(bytes) {
  if (bytes < 1e6) return `${Math.ceil(bytes / 1e3)} kB`;
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}

export function place({ path, start_line: start, end_line: end }) {
  if (!start) return path;
  return end > start ? `${path}:${start}-${end}` : `${path}:${start}`;
}
