// What the rules make of one page: its article, and where its links go.

import { h } from "../dom.js";
import { count, moment, sentence } from "../format.js";
import { badge, facts, notice, outsideLink, prose } from "../parts.js";

const LISTS = { high: "Fetched first", low: "Fetched later", dropped: "Not followed" };

function origin(field) {
  if (field.rule_missed) return badge("its rule found nothing", "warn");
  return field.origin === "rule" ? badge("by rule", "good") : field.value && badge("automatic");
}

function shown({ name, value }) {
  if (!value) return h("span.faint", "not found");
  if (name !== "published") return value;
  return /[+-]\d\d:\d\d$/.test(value) ? moment(value) : `${moment(value)} (the page names no time zone)`;
}

function article(fields) {
  const [title, text] = ["title", "text"].map((name) => fields.find((field) => field.name === name));
  const others = fields.filter((field) => field !== title && field !== text);
  return [
    h("h3", { dir: "auto" }, title.value, " ", origin(title)),
    facts([...others.map((field) => [sentence(`${field.name} `), [shown(field), " ", origin(field)]]), ["Text", origin(text)]]),
    prose(text.value ?? ""),
  ];
}

export function showPreview(found, tryPage) {
  const entry = (link) => h("div.row.spread.entry",
    h("div", outsideLink(link.url), link.reason && h("small", sentence(link.reason))),
    link.queue !== "dropped" && h("button.small", { type: "button", onclick: () => tryPage(link.url) }, "Preview this"));
  const list = ([queue, label]) => {
    const links = found.links.filter((link) => link.queue === queue);
    const total = found.link_counts[queue];
    return total > 0 && h("details", { open: queue === "high" && !found.fields.length },
      h("summary", `${label}: ${count(total)} ${total === 1 ? "link" : "links"}`),
      links.map(entry),
      total > links.length && h("small", `And ${count(total - links.length)} more.`));
  };
  return h("div.stack",
    found.warning && notice("warn", found.warning),
    found.fields.length ? article(found.fields) : notice("info", found.note),
    Object.entries(LISTS).map(list));
}
