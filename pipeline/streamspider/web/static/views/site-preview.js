// What the rules make of one page: its article, and where its links go.

import { post } from "../api.js";
import { h } from "../dom.js";
import { count, sentence } from "../format.js";
import { badge, empty, facts, form, notice, outsideLink, prose } from "../parts.js";
import { ARTICLE_FIELDS, LABELS } from "./site-form.js";
import { picker, shownValue } from "./site-picker.js";

const MOST_HOPS = 3; // from the start page to an article to show with a draft
const LISTS = { high: "Fetched first", low: "Fetched later", dropped: "Not followed" };

function origin(field) {
  if (field.rule_missed) return badge("its rule found nothing", "warn");
  return field.origin === "rule" ? badge("by rule", "good") : field.value && badge("automatic");
}

function article(fields, correct) {
  const text = fields.find((field) => field.name === "text");
  const button = (name) => ARTICLE_FIELDS.includes(name) && h("button.small",
    { type: "button", "aria-label": `Correct the ${LABELS[name].toLowerCase()}`, onclick: () => correct(name) }, "Correct");
  function value({ name, value: found }) {
    if (!found) return h("span.faint", "not found");
    return name === "title" ? h("strong", { dir: "auto" }, found) : name !== "text" && shownValue(name, found);
  }
  const fact = (field) => [
    ARTICLE_FIELDS.includes(field.name) ? LABELS[field.name] : sentence(`${field.name} `),
    h("div.correctable", h("span", value(field), " ", origin(field)), button(field.name)),
  ];
  return [facts([...fields.filter((field) => field !== text), text].map(fact)), prose(text.value ?? "")];
}

function showPreview(found, tryPage, correct) {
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
    found.fields.length ? article(found.fields, correct) : notice("info", found.note),
    !found.fields.length && found.is_story
      && h("div", h("button", { type: "button", onclick: () => correct("text") }, "Show where the text is")),
    Object.entries(LISTS).map(list));
}

/** `rules` is the editor's: `{ current, change, explain }`. */
export function previewPane(rules) {
  const label = "Address of an article or a list";
  const url = h("input", { placeholder: label, "aria-label": label, spellcheck: "false" });
  const button = h("button", "Preview");
  const messages = h("div.stack",
    empty("Nothing to show yet", "See what would be kept from a page, and which of its links are followed."));
  const pick = picker(rules);
  let wantsArticle = false;
  let corrected = null; // the field whose button gets the focus back

  async function work() {
    const goOn = wantsArticle;
    wantsArticle = false;
    messages.append(notice("info", "Fetching the page…"));
    const { text, form: values } = await rules.current();
    url.value = url.value.trim() || (values.start?.[0] ?? "");
    if (!url.value) throw new Error("enter the site's address first");
    const fetchPage = () => post("rules/preview", { url: url.value, text: values.start?.length === 0 ? null : text });
    let found = await fetchPage();
    const visited = [];
    for (let hop = 0; goOn && !found.fields.length && hop < MOST_HOPS; hop++) {
      visited.push(url.value, found.url);
      const next = found.links.find((link) => link.queue !== "dropped" && !visited.includes(link.url));
      if (!next) break;
      url.value = next.url;
      found = await fetchPage();
    }
    show(found);
  }
  function show(found) {
    messages.replaceChildren(showPreview(found, tryPage, (name) => correct(found, name)));
    if (corrected) messages.querySelector(`[aria-label="Correct the ${LABELS[corrected].toLowerCase()}"]`)?.focus();
    corrected = null;
  }
  async function correct(found, name) {
    const isChanged = await pick(messages, found.url, name);
    corrected = name;
    if (isChanged) tryPage(found.url);
    else show(found);
  }
  function tryPage(address) {
    url.value = address;
    button.click();
  }
  /** From the start page on, unless the address is of the same site. */
  function findArticle(start) {
    wantsArticle = true;
    tryPage(URL.parse(url.value)?.host === URL.parse(start)?.host ? url.value : start);
  }
  const element = form("form.card.beside", { work, messages, explain: rules.explain },
    h("h2", "Preview"), h("div.row", url, button), messages);
  return { element, findArticle };
}
