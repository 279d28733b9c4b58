// Keeps the keyboard's focus when its element is redrawn, disabled for a while, or removed.

const CONTROLS = "a[href], button, input, select, textarea, summary";

const rowOf = (element) => element.parentElement?.closest("[data-key]");
const controlsIn = (parent) => [...parent.querySelectorAll(CONTROLS)];
const nameOf = (control) =>
  JSON.stringify([rowOf(control)?.dataset.key, control.tagName, control.ariaLabel ?? control.textContent.slice(0, 200)]);
const named = (name) => controlsIn(document).filter((control) => nameOf(control) === name);

let held = null; // the element that had the focus last, and where it stood

/** Plain data by which `focusMarked` finds the focused control in a page that is drawn anew. */
export const focusMark = () => held?.mark;

/** False if the page has no such control. */
export function focusMarked({ name, nth }) {
  const alike = named(name);
  const control = alike[nth] ?? alike[0];
  control?.focus({ preventScroll: true });
  if (control?.selectionStart === 0) control.selectionStart = control.value.length;
  return Boolean(control);
}

/** Focuses what is no control, so that Tab goes on from there. */
export function focusPart(element) {
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

function hold({ target: element }) {
  const ancestors = [];
  for (let one = element.parentElement; one; one = one.parentElement) ancestors.push(one);
  const name = nameOf(element);
  held = {
    element,
    ancestors,
    mark: element.matches(CONTROLS) ? { name, nth: named(name).indexOf(element) } : undefined,
    rowKey: rowOf(element)?.dataset.key,
    neighbours: controlsIn(ancestors[0]).map(nameOf),
  };
}

function recover() {
  if (!held || document.activeElement !== document.body || !document.hasFocus()) return;
  const { element, ancestors, mark, rowKey, neighbours } = held;
  if (element.isConnected) return element.focus({ preventScroll: true });
  const around = ancestors.find((one) => one.isConnected);
  if (around === document.body) return; // another screen has opened: see place.js
  if (mark && focusMarked(mark)) return;
  // Resume follows Pause. A button that was there before must not get a key meant for another.
  const successor = around === ancestors[0] && controlsIn(around).find((one) => !neighbours.includes(nameOf(one)));
  if (mark && successor) return successor.focus({ preventScroll: true });
  const row = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === rowKey);
  focusPart(row ?? around);
}

addEventListener("focusin", hold);
addEventListener("pointerdown", ({ target }) => {
  if (!held?.element.contains(target)) held = null;
});
new MutationObserver(recover).observe(document.body, { subtree: true, childList: true, attributeFilter: ["disabled"] });
