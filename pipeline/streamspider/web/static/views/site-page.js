// A crawled page to click in. It is built anew from tag names and texts, so nothing in it runs or loads.

import { h } from "../dom.js";

const KEPT = new Set("b blockquote br dd em i li ol p pre small strong sub sup ul".split(" "));
const INLINE = new Set("a abbr bdi button cite code font img label mark picture q s span td th time u".split(" "));

function elementFor(tag) {
  if (KEPT.has(tag)) return h(tag);
  if (/^h[1-6]$/.test(tag)) return h(tag === "h1" ? "div.headline" : "div.subhead");
  if (tag === "a") return h("span.link");
  return h(INLINE.has(tag) ? "span" : "div");
}

/** `onChoose(number)` is told which piece was chosen, by the mouse or the keyboard. */
export function clickablePage(pieces, onChoose) {
  const element = h("div.page", { role: "group", "aria-label": "The page", dir: "auto", onclick, onkeydown });
  const elements = [];
  const withText = new Set();
  pieces.forEach(({ parent, tag, text }, number) => {
    const holder = elements[parent] ?? element;
    if (tag) elements[number] = holder.appendChild(elementFor(tag));
    if (text) (elements[number] ?? holder).append(text);
    if (text.trim()) withText.add(elements[number] ?? holder);
  });
  const stops = elements.filter((one) => withText.has(one));
  for (const stop of stops) {
    stop.classList.add("stop");
    stop.tabIndex = -1;
  }
  let current = stops.find((stop) => stop.closest(".headline")) ?? stops[0];
  if (current) current.tabIndex = 0;

  function moveTo(stop) {
    if (!stop) return;
    current.tabIndex = -1;
    current = stop;
    current.tabIndex = 0;
    current.focus();
  }
  function onclick({ target }) {
    const stop = target.closest(".stop");
    if (!stop) return;
    moveTo(stop);
    onChoose(elements.indexOf(stop));
  }
  function onkeydown(event) {
    const all = stops.length;
    const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1, PageDown: 10, PageUp: -10, End: all, Home: -all }[event.key];
    if (event.altKey || event.metaKey) return;
    if (step) moveTo(stops[Math.max(0, Math.min(stops.indexOf(current) + step, all - 1))]);
    else if (event.key === "Enter" || event.key === " ") onChoose(elements.indexOf(current));
    else return;
    event.preventDefault();
  }
  function mark(numbers) {
    for (const old of element.querySelectorAll(".chosen")) old.classList.remove("chosen");
    for (const number of numbers) elements[number].classList.add("chosen");
  }
  function focus() {
    if (!current) return;
    element.scrollTop += current.getBoundingClientRect().top - element.getBoundingClientRect().top - 60;
    current.focus();
  }
  return { element, mark, focus };
}
