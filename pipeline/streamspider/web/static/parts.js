// The small parts that pages are made of.

import { address, get } from "./api.js";
import { h, update } from "./dom.js";
import { count, sentence } from "./format.js";

const TONES = {
  good: ["running", "fetching", "fetched", "active"],
  info: ["queued", "ready", "waiting"],
  warn: ["paused", "backing off", "retrying", "slow", "disallowed", "check rules"],
  bad: ["failed", "stuck", "blocked", "unreachable"],
};

const LONGEST_URL = 140; // letters shown
export const MOST_COUNTED = 10000; // where the server stops counting a list

export const RENDER_MODES = [["auto", "Only for pages that need it"], ["always", "For every page"]];

export const route = (section, name, query) =>
  address(`#/${section}${name ? `/${encodeURIComponent(name)}` : ""}`, query);
export const go = (hash) => { location.hash = hash; };
export const refresh = () => dispatchEvent(new Event("refresh"));

export function badge(state, tone = Object.keys(TONES).find((key) => TONES[key].includes(state))) {
  return h(tone ? `span.badge.${tone}` : "span.badge", state);
}

export const linkedFrom = ({ referrer }) => referrer && h("small", "Linked from ", outsideLink(referrer));

const shortUrl = (url) => (url.length > LONGEST_URL ? `${url.slice(0, LONGEST_URL - 40)}…${url.slice(-39)}` : url);

/** A link to a crawled page, or plain text if it is not http(s). */
export function outsideLink(url, text = shortUrl(url)) {
  if (!/^https?:\/\//i.test(url)) return h("span", text);
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, text);
}

export const notice = (tone, text, ...rest) => h(`p.notice.${tone}`, { role: tone === "bad" && "alert" }, sentence(text), rest);
export const empty = (title, ...rest) => h("div.empty", h("strong", title), rest);
export const andMore = (number) =>
  number > 0 && h("small", `And ${count(number)} ${number === MOST_COUNTED ? "or " : ""}more.`);
export const heading = (title, ...rest) => h("div.row.spread", h("h1", title), h("div.row", rest));
export const card = (title, aside, ...rest) => h("section.card", h("div.row.spread", h("h2", title), aside), rest);
export const tile = (label, figure) => h("div.card.tight", h("small", label), h("div.figure", figure));
export const facts = (pairs) => h("dl", pairs.map(([name, value]) => value && [h("dt", name), h("dd", value)]));
export const prose = (text) => h("div.prose", { dir: "auto" }, text.split(/\n+/).map((line) => h("p", line)));
export const choice = (options, attributes = {}) =>
  h("select", attributes, options.map(([value, label]) => h("option", { value }, label)));

export function field(label, input, hint) {
  input.setAttribute("aria-label", label);
  return h("label", label, input, hint && h("small", hint));
}

/** A column is `[head, cell(row), class]`. */
export function table(columns, rows, keyOf = () => null) {
  const cells = (row) => columns.map(([head, cell, kind]) => h("td", { class: kind, "data-label": head }, cell(row)));
  return h("table",
    h("thead", h("tr", columns.map(([head, , kind]) => h("th", { class: kind, scope: "col" }, head)))),
    h("tbody", rows.map((row) => h("tr", { "data-key": keyOf(row) }, cells(row)))));
}

let toastTimer;
export function toast(tone, text) {
  const place = document.getElementById("toast");
  update(place, notice(tone, text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => update(place), tone === "bad" ? 10000 : 4000);
}

/** A browser does not tell why a download was refused, so the server is asked first. */
export function downloadLink(label, href) {
  async function onclick(event) {
    event.preventDefault();
    const link = h("a", { href: event.currentTarget.href, download: true });
    await get("export/ready").then(() => link.click(), (error) => toast("bad", error.message));
  }
  return h("a.button", { href, download: true, onclick }, label);
}

/** A button for one call of the API. `work` returns what to tell, and `question` is asked first. */
export function action(label, work, question) {
  async function onclick({ currentTarget: button, detail: clicks }) {
    // By the second half of a double click, another button may lie under the pointer.
    if (clicks > 1 || button.busy || (question && !confirm(question))) return;
    button.busy = true;
    try {
      toast("good", await work());
    } catch (error) {
      toast("bad", error.message);
    }
    button.busy = false;
    refresh();
  }
  return h(question ? "button.danger" : "button", { type: "button", onclick, "data-key": label }, label);
}

/** A form whose submit button is off while `work` runs. A failure is shown in `messages`. */
export function form(selector, { work, messages, explain = (text) => text }, ...children) {
  async function onsubmit(event) {
    event.preventDefault();
    const button = event.target.querySelector("button:not([type=button])");
    button.disabled = true;
    messages.replaceChildren();
    try {
      await work();
    } catch (error) {
      messages.replaceChildren(notice("bad", explain(error.message)));
    }
    button.disabled = false;
  }
  return h(selector, { onsubmit }, children);
}
