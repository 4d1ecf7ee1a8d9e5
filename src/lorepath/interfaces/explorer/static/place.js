// The reader's place on a page: what is open, typed, focused and in view. It outlives the page's elements.

const TRACKED = "[data-key], a, button, summary, details, input, textarea, select";

// Each element under a name that the same element will have when the page is drawn again.
function landmarks(main) {
  const found = new Map(),
    counts = new Map();
  for (const element of main.querySelectorAll(TRACKED)) {
    const name = `${element.closest("[data-key]")?.dataset.key} ${element.tagName}`;
    counts.set(name, (counts.get(name) ?? 0) + 1);
    found.set(`${name} ${counts.get(name)}`, element);
  }
  return found;
}

const top = (element) => element.getBoundingClientRect().top;
const isInView = (element) =>
  element.checkVisibility() && element.getBoundingClientRect().bottom > 0 && top(element) < innerHeight;

function isEdited(field) {
  if (field.matches("select")) return field.selectedIndex > 0;
  return field.matches("input, textarea") && field.value !== field.defaultValue && !field.closest("[data-sent]");
}

export function placeIn(main) {
  const all = [...landmarks(main)];
  const where = (test, fact = (_each) => null) =>
    all.filter(([, each]) => test(each)).map(([name, each]) => [name, fact(each)]);
  const { activeElement: active } = document;
  const follows = (each) => active?.compareDocumentPosition(each) === Node.DOCUMENT_POSITION_FOLLOWING;
  return {
    open: where(
      (each) => each.matches("details:not(.menu)"),
      (each) => each.open,
    ),
    typed: where(isEdited, (each) => each.value),
    // If what had the focus is gone, it passes to the next card.
    focus: [
      ...where(
        (each) => each === active,
        (each) => each.selectionStart,
      ),
      ...where((each) => main.contains(active) && each.matches("[data-stop]") && follows(each)),
    ],
    anchors: scrollY > 0 ? where((each) => each.matches("[data-key]") && isInView(each), top) : [],
    scrollY,
  };
}

export function returnTo(main, place) {
  const all = landmarks(main);
  const present = (entries) => entries.filter(([name]) => all.has(name)).map(([name, fact]) => [all.get(name), fact]);
  for (const [fold, isOpen] of present(place.open)) fold.open = isOpen;
  for (const [field, value] of present(place.typed)) field.value = value;
  const [[focused, caret] = [main]] = present(place.focus);
  if (!document.activeElement?.closest("aside")) focused.focus({ preventScroll: true });
  if (caret != null) focused.setSelectionRange(caret, caret);
  const [[anchor, was] = []] = present(place.anchors);
  scrollTo(0, anchor ? scrollY + top(anchor) - was : place.scrollY);
}

// On a page that is new to the reader: at the item that the address names, or else at the top.
export function startAt(main, id) {
  const wanted = id && main.querySelector(`.path [data-key="${CSS.escape(id)}"]`);
  scrollTo(0, 0);
  wanted?.closest("details")?.setAttribute("open", "");
  wanted?.classList.add("wanted");
  wanted?.scrollIntoView();
  (wanted || main.querySelector("[autofocus]") || main).focus({ preventScroll: true });
}
