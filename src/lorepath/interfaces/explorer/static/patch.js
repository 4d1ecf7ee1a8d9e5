// Brings a page up to date by touching only what differs, so that a selection, an open menu and typing carry on.

const names = new WeakMap();

// A node's name is what it was drawn as, whatever the reader has done to it since. An element that may have a listener
// of its own is known by its label too.
function nameOf(node) {
  if (!(node instanceof Element)) return `text ${node.data}`;
  if (!names.has(node)) {
    const tag = /** @type {Element} */ (node.cloneNode(false)).outerHTML;
    names.set(node, node.matches("button") ? tag + node.textContent : tag);
  }
  return names.get(node);
}

// Returns freshly drawn content, having noted how it was drawn.
export function pristine(content) {
  for (const each of [content, ...content.querySelectorAll("*")]) nameOf(each);
  return content;
}

export function patch(shown, fresh) {
  const spare = Map.groupBy([...shown.childNodes], nameOf);
  const wanted = [...fresh.childNodes].map((child) => {
    const twin = spare.get(nameOf(child))?.shift();
    if (twin instanceof Element) patch(twin, child);
    return twin ?? child;
  });
  for (const each of [...spare.values()].flat()) each.remove();
  for (const [at, each] of wanted.entries())
    if (shown.childNodes[at] !== each) shown.insertBefore(each, shown.childNodes[at] ?? null);
}
