// Remembered text, for reading: a little of its Markdown, links from what it names, and a way to all that is cut.

import { toReference } from "./addresses.js";
import { h } from "./dom.js";
import { counted } from "./wording.js";

const OPENING = { lines: 6, chars: 480 },
  WORTH_FOLDING = 1.3,
  BEFORE_MATCH = 90;

const HASH = /(?=[a-f]{0,39}\d)(?=\d{0,39}[a-f])[0-9a-f]{7,40}|[0-9a-f]{14}/.source;
const LINES = /(?::\d+(?:-\d+)?)?/.source;
// Web frameworks name folders and files `[id]` and `(group)`.
const NAME = /(?:[\p{L}\p{M}\p{N}_.@-]|\[{1,2}[\w.-]{1,40}\]{1,2})/u.source;
const PATH = `(?!@)(?:${NAME}{1,80}/|\\([\\w.-]{1,40}\\)/){1,20}${NAME}{0,80}\\.[a-z]\\w{0,7}`;
// Without a folder, only the ending tells a file from a method or a host.
const FILE =
  /[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,80}\.(?:md|txt|py|go|rs|tsx?|jsx|(?<![A-Z][a-z]+\.)js|java|kt|rb|cpp|cs|sh|sql|css|html|json|ya?ml|toml)/u
    .source;
const REFERENCE = new RegExp(
  `(?<![\\p{sc=Latin}\\p{M}\\w./:~#+-]|[\\w/]@)((?:${PATH}|${FILE})${LINES}|${HASH})(?![\\w/(-])`,
  "u",
);
const SPAN = /(`[^`\n]+`|\*\*[^*\n]{1,300}\*\*|\[[^\]\n]{1,200}\]\([^)\s]{1,500}\))/;
const BLOCK = /(^ *```.*\n[\s\S]*?(?:\n *```.*|(?![\s\S]))|(?:^\|.*\n?){2,}|^#{1,6} .*)/m;

// Splitting on a pattern with one group leaves what it matched at the odd positions.
const alternating = (text, pattern, matched, between) =>
  text.split(pattern).map((part, at) => (at % 2 ? matched : between)(part));

// The starts of a query's words, which is about what the search's stems match.
export function patternOf(query = "") {
  const starts = (query.match(/[\p{L}\p{N}_]{3,}/gu) ?? []).map((word) => word.slice(0, 6));
  return starts.length ? new RegExp(`((?<!\\p{L})(?:${starts.join("|")})\\p{L}*)`, "iu") : null;
}

const marked = (text, pattern) => (pattern ? alternating(text, pattern, (word) => h("mark", {}, word), String) : text);
const reference = (text, pattern) => h("a", { class: "reference", href: toReference(text) }, marked(text, pattern));

// The text as it was written, in which ids, commit hashes and paths are links.
export const linked = (text, pattern) =>
  alternating(
    text,
    REFERENCE,
    (name) => reference(name, pattern),
    (rest) => marked(rest, pattern),
  );

function span(text, pattern) {
  if (text.startsWith("**")) return h("b", {}, inline(text.slice(2, -2), pattern));
  if (text.startsWith("[")) {
    const [, label, target] = text.match(/^\[(.*?)\]\((.*)\)$/s);
    return h("abbr", { title: target }, inline(label, pattern));
  }
  return h("code", {}, linked(text.slice(1, -1), pattern));
}

export const inline = (text, pattern) =>
  alternating(
    text,
    SPAN,
    (each) => span(each, pattern),
    (rest) => linked(rest, pattern),
  );

function block(text, pattern) {
  if (text.startsWith("#")) return h("p", {}, h("b", {}, inline(text.replace(/^#+ /, ""), pattern)));
  return h("pre", {}, linked(text.replace(/^ *```.*\n|\n *```.*$/g, "").trimEnd(), pattern));
}

export function prose(text, pattern) {
  const paragraphs = (rest) =>
    rest
      .split(/\n\s*\n/)
      .filter((each) => each.trim())
      .map((each) => h("p", {}, inline(each.trim(), pattern)));
  return h(
    "div",
    { class: "prose" },
    alternating(text, BLOCK, (each) => block(each, pattern), paragraphs),
  );
}

// A few lines: the first, or those around the first match. An ellipsis stands for whatever is left out.
function opening(text, pattern) {
  const match = pattern ? text.search(pattern) : 0;
  const start =
    match > BEFORE_MATCH ? Math.max(text.lastIndexOf("\n", match), text.indexOf(" ", match - BEFORE_MATCH)) + 1 : 0;
  const from = Math.min(start, Math.max(match, 0));
  const lines = text
    .slice(from, from + OPENING.chars)
    .split("\n")
    .slice(0, OPENING.lines)
    .join("\n");
  return `${from ? "… " : ""}${from + lines.length < text.length ? `${lines.replace(/\s+\S{0,20}$/, "")} …` : lines}`;
}

// All of a short text. Of a long one, its opening, and the whole behind a mark that says how long it is.
/**
 * @param {string} text
 * @param {{ pattern?: RegExp | null, asWritten?: boolean }} options
 */
export function folded(text, { pattern, asWritten } = {}) {
  const draw = (part) => (asWritten ? h("pre", { class: "plain" }, linked(part, pattern)) : prose(part, pattern));
  const lines = text.split("\n").length;
  if (lines <= OPENING.lines * WORTH_FOLDING && text.length <= OPENING.chars * WORTH_FOLDING) return draw(text);
  const length = lines > OPENING.lines ? counted(lines, "line") : counted(text.length, "character");
  return h(
    "div",
    { class: "folded" },
    draw(opening(text, pattern)),
    h("details", {}, h("summary", {}, h("span", {}, `Show all ${length}`), h("span", {}, "Show less")), draw(text)),
  );
}
