// The box for a site's rule text, with the line numbers that faults refer to.

import { h, update } from "../dom.js";

export function ruleBox() {
  const input = h("textarea", { rows: 22, spellcheck: "false", wrap: "off", "aria-label": "Rules as YAML" });
  const numbers = h("div.numbers", { "aria-hidden": "true" });
  const element = h("label", "Rules as YAML",
    h("div.numbered.code", numbers, input),
    h("small", "Every key may be used here. The form shows the common ones."));

  function number(faulty = []) {
    update(numbers, input.value.split("\n").map((_, index) => h(faulty.includes(index + 1) ? "div.bad" : "div", index + 1)));
    numbers.scrollTop = input.scrollTop;
  }
  input.oninput = () => number();
  input.onscroll = () => { numbers.scrollTop = input.scrollTop; };

  function write(text) {
    input.value = text;
    number();
  }
  const markFaults = (message) => number([...message.matchAll(/^rules line (\d+):/gm)].map(([, line]) => Number(line)));
  return { element, input, write, markFaults };
}
