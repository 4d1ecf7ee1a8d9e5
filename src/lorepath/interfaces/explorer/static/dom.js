// Makes elements. A child that is a string becomes a text node, so remembered text can never become markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "share") element.style.width = `${Math.min(100, value * 100)}%`;
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

// An element of index.html, which is there on every page.
export const fixture = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

// The nearest element of this sort around the one that an event happened at.
export const around = ({ target }, selector) => (target instanceof Element ? target.closest(selector) : null);

// Consecutive entries that agree in `keyOf`, as lists.
export function runs(entries, keyOf) {
  const found = [];
  for (const entry of entries) {
    if (found.length && keyOf(found.at(-1)[0]) === keyOf(entry)) found.at(-1).push(entry);
    else found.push([entry]);
  }
  return found;
}
