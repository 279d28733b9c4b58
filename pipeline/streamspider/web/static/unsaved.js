// Keeps what was typed into a form until it is saved. It is back when the form is opened again, and
// closing or reloading the tab asks first. It stays in memory, since it may hold credentials.

import { h } from "./dom.js";

const forms = new Map(); // by key, the form that was last opened: `{ read, isChanged }`

export const hasUnsaved = (key) => forms.get(key)?.isChanged() ?? false;
export const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** Reads and writes all inputs of a form by their place in it. */
export function inputsOf(form) {
  const inputs = [...form.querySelectorAll("input, textarea, select")];
  const property = (input) => (input.type === "checkbox" ? "checked" : "value");
  function write(values) {
    inputs.forEach((input, index) => {
      if (input[property(input)] === values[index]) return;
      // A choice that has gone meanwhile must not turn into another.
      if (input.options && ![...input.options].some((one) => one.value === values[index])) input.add(new Option(values[index]));
      input[property(input)] = values[index];
      input.closest("details")?.setAttribute("open", "");
      for (const type of ["input", "change"]) input.dispatchEvent(new Event(type, { bubbles: true }));
    });
  }
  return { read: () => inputs.map((input) => input[property(input)]), write };
}

/**
 * Call it once the form shows what is saved. It returns `notice`, to be put above the form, and
 * `saved()`, to be called when nothing is left to lose.
 */
export function keepUnsaved(key, { read, write, same = isSame }) {
  let clean = read();
  const typed = hasUnsaved(key) && forms.get(key).read();
  forms.set(key, { read, isChanged: () => !same(read(), clean) });

  const notice = h("div.notice.info.row.spread", { hidden: !typed },
    "This is what you typed earlier. It is not saved yet.",
    h("button.small", { type: "button", onclick: discard }, "Discard it"));
  function discard() {
    write(clean);
    notice.hidden = true;
  }
  function saved(state = read()) {
    clean = state;
    notice.hidden = true;
  }
  if (typed) write(typed);
  return { notice, saved };
}

addEventListener("beforeunload", (event) => {
  if ([...forms.keys()].some(hasUnsaved)) event.preventDefault();
});
