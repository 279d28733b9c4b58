// One change, with the fields that differ.

import { h } from "../dom.js";
import { moment } from "../format.js";
import { badge, facts, outsideLink } from "../parts.js";
import { taskLink } from "./task-table.js";

const TONES = { new: "good", changed: "info", gone: "bad" };
const TAGS = { same: "span", removed: "del", added: "ins", skipped: "span.faint" };
const FIELDS_OF_AN_ITEM = 8;
const LONGEST_KEY = 150;

export const shortKey = (key) => (key.length > LONGEST_KEY ? `${key.slice(0, LONGEST_KEY)}…` : key);

function difference({ parts, whole }) {
  const shown = parts.map(({ kind, text }) => h(TAGS[kind], text));
  if (!whole) return h("div.diff", { dir: "auto" }, shown);
  const side = (kind) => h("bdi", shown[parts.findIndex((part) => part.kind === kind)] ?? h("span.faint", "(none)"));
  return h("div.diff", side("removed"), " → ", side("added"));
}

function fields({ change, diff }) {
  if (change === "changed") return facts(diff.map((one) => [one.field, difference(one)]));
  const list = (some) => facts(some.map(({ field, parts }) => [field, h("div", { dir: "auto" }, parts[0].text)]));
  const rest = diff.slice(FIELDS_OF_AN_ITEM);
  return [list(diff.slice(0, FIELDS_OF_AN_ITEM)), rest.length > 0 && h("details", h("summary", "More fields"), list(rest))];
}

/** `history` is the address of its key's history, unless that is on show. */
export function changeEntry(change, history) {
  const title = history ? h("a", { href: history, title: "History" }, shortKey(change.key)) : moment(change.at);
  return h("article.stack.tight.entry", { "data-key": change.cursor },
    h("div.row", badge(change.change, TONES[change.change]), h("h3", { dir: "auto" }, title), change.reason && h("small", change.reason)),
    fields(change),
    h("small", outsideLink(change.url), " · ", taskLink(change.task), history && ` · ${moment(change.at)}`));
}
