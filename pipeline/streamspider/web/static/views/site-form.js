// The inputs of a site's rules, named as the API's SiteForm names them.

import { h } from "../dom.js";
import { lines } from "../format.js";
import { RENDER_MODES, choice, field } from "../parts.js";

export const ARTICLE_FIELDS = ["title", "text", "published", "source", "author"];
export const LABELS = {
  name: "Name", start: "Start pages", every: "Visit every", timezone: "Time zone", delay: "Delay",
  max_age: "Skip articles older than", articles: "Articles", follow: "Lists of articles", ignore: "Never fetch",
  title: "Title", text: "Text", published: "Publish time", source: "Source", author: "Author",
  remove: "Cut from the text", next_page: "Link to the next page", render: "Use a browser",
  recheck: "Recheck articles for",
  title_regex: "Part of the title to keep", text_regex: "Part of the text to keep",
  published_regex: "Part of the time to keep", source_regex: "Part of the source to keep",
  author_regex: "Part of the author to keep",
};
const HINTS = { // a placeholder, and a line below
  name: ["from the address"],
  start: ["https://news.example.com/", "The front page, a section or a feed. One on each line."],
  every: ["15m", "Such as 15m, 2h or 1d."],
  timezone: ["none", "For times that name none."],
  delay: ["1", "Seconds between requests."],
  max_age: ["30d", "Only for feeds and sitemaps, which date their links. Links on pages are followed at any age."],
  recheck: ["never", "Such as 2d. Corrections appear under Changes."],
  articles: ["automatic", "Such as /news/"],
  follow: ["every page", "Such as /section/"],
  ignore: ["nothing", "Such as /video/"],
  remove: ["nothing"],
  next_page: ["none"],
  render: ["", "For a site that JavaScript draws."],
};
const REGEX_HINT = ["all of it", "A regular expression. Its group in ( ) is kept."];
const LISTS = ["start", "articles", "follow", "ignore", "remove"];
const PLAIN = ["name", "start", "every", "timezone", "delay", "max_age", "recheck"];

/** A fault of the rule text, in the words of the form. */
export function inFormWords(message) {
  return message
    .replace(/("start" is missing|begin with "start).*/, "enter the site's address under “Start pages”")
    .replace(/^rules line \d+: /gm, "")
    .replace(/^(\w+): /gm, (whole, key) => (Object.hasOwn(LABELS, key) ? `${LABELS[key]}: ` : whole));
}

export function siteForm(belowStart) {
  const inputs = {};
  const isRegex = (name) => name.endsWith("_regex");
  const hints = (name) => (isRegex(name) ? REGEX_HINT : HINTS[name] ?? ["automatic"]);
  const fields = (...names) => names.map((name) => {
    const tag = LISTS.includes(name) || ARTICLE_FIELDS.includes(name) ? "textarea" : "input";
    inputs[name] = name === "render" ? choice([["", "Never"], ...RENDER_MODES]) : h(PLAIN.includes(name) ? tag : `${tag}.code`, { spellcheck: "false" });
    return field(LABELS[name], inputs[name], hints(name)[1]);
  });
  const others = h("small");
  const element = h("div.stack",
    fields("start"),
    belowStart,
    h("div.pairs", fields("name", "every", "timezone", "render", "recheck")),
    h("details", h("summary", "Which pages to fetch"),
      h("small", "Optional. A part of the address, or a regular expression; one on each line."),
      h("div.pairs", fields("articles", "follow", "ignore")),
      h("div.pairs", fields("delay", "max_age"))),
    h("details", h("summary", "Where an article's parts are"),
      h("small", "Optional. Where the preview is wrong, press Correct there and click the right part. Or type a CSS selector, such as div.story. Of several lines, the first that finds something counts."),
      h("div.pairs", ARTICLE_FIELDS.map((name) => h("div.stack.tight", fields(name, `${name}_regex`))), fields("next_page")),
      fields("remove")),
    h("datalist", { id: "zones" }, Intl.supportedValuesOf("timeZone").map((value) => h("option", { value }))),
    others);
  inputs.timezone.setAttribute("list", "zones");

  function show({ form, other_keys: otherKeys }) {
    for (const [name, input] of Object.entries(inputs)) {
      input.disabled = form[name] === null;
      const value = [form[name] ?? ""].flat().join("\n");
      // The rule text may spell a choice otherwise, and saving must keep that.
      if (input.options && ![...input.options].some((one) => one.value === value)) input.append(h("option", { value }, value));
      input.value = value;
      input.placeholder = input.disabled ? "see the rule text" : hints(name)[0];
      if (isRegex(name)) input.closest("label").hidden = form[name] === "" || form[name.replace(/_regex$/, "")] === null;
      if (ARTICLE_FIELDS.includes(name)) input.rows = value.split("\n").length;
      if (input.value || input.disabled) input.closest("details")?.setAttribute("open", "");
    }
    others.hidden = !otherKeys.length;
    others.textContent = `The rule text also sets ${otherKeys.join(", ")}. Saving keeps that.`;
  }

  const valueOf = (name, input) => (input.disabled ? null : LISTS.includes(name) ? lines(input.value) : input.value);
  const read = () => Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, valueOf(name, input)]));
  return { element, inputs, show, read };
}
