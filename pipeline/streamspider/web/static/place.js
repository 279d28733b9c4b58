// Where the reader was in each entry of the tab's history, so that Back and reload return there.
// The scroll position, the focus and the unfolded parts are kept for every screen. A view adds the
// rest with `keep`.

import { focusMark, focusMarked, focusPart } from "./focus.js";

const STORAGE_KEY = "streamspider-places";
const MOST_PLACES = 30;

const places = new Map(stored()); // by the id in `history.state`, the last visited last
let id;
let place = { kept: {} };
let wanted = null; // what the screen has yet to get of its place
let isDrawn = false;

/** What this screen gave `keep` before the reader left it. */
export const kept = (name) => place.kept[name];

/** Remembers plain data for this entry of the history. */
export function keep(name, value) {
  place.kept[name] = value;
}

/** Gives a field the value that it had here, and remembers what is typed. Returns the field. */
export function keepValue(name, input) {
  input.value = kept(name) ?? input.value;
  input.addEventListener("input", () => keep(name, input.value));
  return input;
}

/** The screen that Back leads to, such as "#/results". There is none in a new tab. */
export const cameFrom = () => place.from;

const foldName = (part) => JSON.stringify([part.closest("[data-key]")?.dataset.key, part.querySelector("summary").textContent]);

function note() {
  restore();
  if (!isDrawn) return;
  const unfolded = [...document.querySelectorAll("main details[open]")].map(foldName);
  Object.assign(place, {
    top: wanted?.top ?? scrollY,
    focus: wanted?.focus ?? focusMark(),
    unfolded: [...unfolded, ...(wanted?.unfolded ?? [])],
  });
}

/** Called before the screen is taken away. */
export function leave() {
  note();
  isDrawn = false;
}

/** Takes up the present entry of the history. To arrive where one is starts it afresh. */
export function arrive() {
  leave();
  const focus = place.focus; // Search and Next lead to a screen that has them too
  if (history.state?.place === id) places.delete(id);
  id = history.state?.place ?? `${Date.now()}-${Math.random()}`;
  history.replaceState({ ...history.state, place: id }, "");
  const screen = location.hash.split("?")[0];
  place = places.get(id) ?? { screen, from: place.screen, top: 0, focus: screen === place.screen ? focus : undefined, kept: {} };
  places.delete(id);
  places.set(id, place);
  if (places.size > MOST_PLACES) places.delete(places.keys().next().value);
}

/** Called when the screen is drawn. What it loads later is waited for, until the reader moves. */
export function settle() {
  if (isDrawn) return;
  isDrawn = true;
  wanted = { top: place.top, focus: place.focus, unfolded: new Set(place.unfolded), reached: scrollY };
  const title = document.querySelector("main h1");
  if (title && document.activeElement === document.body) focusPart(title);
  restore();
}

function restore() {
  if (!wanted || !isDrawn) return;
  for (const part of document.querySelectorAll("main details")) {
    if (wanted.unfolded.delete(foldName(part))) part.open = true;
  }
  if (scrollY === wanted.reached) scrollTo(0, wanted.top);
  else wanted.top = scrollY; // by the scroll bar, which sends no pointer event
  wanted.reached = scrollY;
  const isInUse = document.activeElement.matches("main :not(h1)");
  if (wanted.focus && (isInUse || focusMarked(wanted.focus))) wanted.focus = undefined;
  if (!wanted.focus && !wanted.unfolded.size && scrollY >= wanted.top - 1) wanted = null;
}

/** Nothing that was read stays in the tab after a logout. */
export function forgetPlaces() {
  places.clear();
  place = { top: 0, kept: {} };
  store([]);
}

function stored() {
  try {
    return JSON.parse(sessionStorage.getItem(STORAGE_KEY));
  } catch {
    return null; // the browser allows no storage
  }
}

function store(entries) {
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(entries));
  } catch {
    if (entries.length) store(entries.slice(1)); // the storage is full, so the oldest go
  }
}

history.scrollRestoration = "manual";
new MutationObserver(restore).observe(document.body, { subtree: true, childList: true });
for (const move of ["wheel", "keydown", "pointerdown", "input"]) addEventListener(move, () => { wanted = null; });
addEventListener("pagehide", () => {
  note();
  store([...places]);
});
