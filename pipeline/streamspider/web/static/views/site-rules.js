// The rules being edited, as a form or as text. The text is the truth; the server folds the form into it.

import { post } from "../api.js";
import { h } from "../dom.js";
import { notice } from "../parts.js";
import { inFormWords, siteForm } from "./site-form.js";
import { ruleBox } from "./site-text.js";

/** `messages` shows why the tab cannot be changed. */
export function editedRules(messages) {
  const box = ruleBox();
  const belowStart = h("div.stack");
  const fields = siteForm(belowStart);
  const tabs = [["Form", true], ["Rule text", false]].map(([label, asForm]) =>
    h("button.small", { type: "button", onclick: () => switchTo(asForm) }, label));
  let otherKeys = [];
  let isTextTyped = false;
  box.input.addEventListener("input", () => { isTextTyped = true; });

  const isForm = () => box.element.hidden;
  const read = () => ({ text: box.input.value, form: fields.read(), other_keys: otherKeys, asForm: isForm(), isTextTyped });
  function write({ asForm = isForm(), ...draft }) {
    otherKeys = draft.other_keys;
    isTextTyped = draft.isTextTyped ?? isTextTyped;
    box.write(draft.text);
    fields.show(draft);
    [box.element.hidden, fields.element.hidden] = [asForm, !asForm];
    [tabs[0].ariaPressed, tabs[1].ariaPressed] = [asForm, !asForm];
  }

  const current = () => post("rules/edit", { text: box.input.value, form: isForm() ? fields.read() : null });
  /** Sets some of the form's values, in the present text or in another. */
  async function change(form, text) {
    write(await post("rules/edit", { text: text ?? (await current()).text, form }));
  }
  function explain(message) {
    box.markFaults(message);
    return isForm() ? inFormWords(message) : message;
  }
  async function switchTo(asForm) {
    messages.replaceChildren();
    await current().then((draft) => write({ ...draft, asForm }), (error) => messages.append(notice("bad", explain(error.message))));
  }
  return {
    panes: [fields.element, box.element], tabs, belowStart, nameInput: fields.inputs.name,
    read, write, current, change, explain, isTextTyped: () => isTextTyped,
  };
}
