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

// What is typed outside a form is a draft, which is kept with its item.
const isEdited = (field) =>
  field.matches("form:not([data-sent]) :is(input, textarea)") && field.value !== field.defaultValue;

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
  for (const [field, value] of present(place.typed)) if (field.value !== value) field.value = value;
  const [[focused, caret] = [main]] = present(place.focus);
  if (!document.activeElement?.closest("aside, dialog, main *")) {
    focused.focus({ preventScroll: true });
    if (caret != null) focused.setSelectionRange(caret, caret);
  }
  const [[anchor, was] = []] = present(place.anchors);
  const wanted = anchor ? scrollY + top(anchor) - was : place.scrollY;
  if (wanted !== scrollY) scrollTo(0, wanted);
}

// On a page that is new to the reader: at the item that it names, or else at the top.
export function startAt(main) {
  const id = main.querySelector("[data-at]")?.dataset.at;
  const wanted = id && main.querySelector(`.path [data-key="${CSS.escape(id)}"]`);
  scrollTo(0, 0);
  wanted?.closest("details")?.setAttribute("open", "");
  wanted?.classList.add("wanted");
  wanted?.scrollIntoView();
  (wanted || main.querySelector("[autofocus]") || main).focus({ preventScroll: true });
}
