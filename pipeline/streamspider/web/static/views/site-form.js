// The inputs of a site's rules, named as the API's SiteForm names them.

import { h } from "../dom.js";
import { lines } from "../format.js";
import { RENDER_MODES, choice, field } from "../parts.js";

const LABELS = {
  name: "Name", start: "Start pages", every: "Visit every", timezone: "Time zone", delay: "Delay",
  max_age: "Skip articles older than", articles: "Articles", follow: "Lists of articles", ignore: "Never fetch",
  title: "Title", text: "Text", published: "Publish time", source: "Source", author: "Author",
  remove: "Cut from the text", next_page: "Link to the next page", render: "Use a browser",
  recheck: "Look for corrections for",
};
const HINTS = { // a placeholder, and a line below
  name: ["from the address"],
  start: ["https://news.example.com/", "The front page, a section or a feed. One on each line."],
  every: ["15m", "Such as 15m, 2h or 1d."],
  timezone: ["none", "For times that name none."],
  delay: ["1", "Seconds between requests."],
  max_age: ["30d"],
  recheck: ["never", "Such as 2d. They appear under Changes."],
  articles: ["automatic", "Such as /news/"],
  follow: ["every page", "Such as /section/"],
  ignore: ["nothing", "Such as /video/"],
  remove: ["nothing"],
  next_page: ["none"],
  render: ["", "For a site that JavaScript draws."],
};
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
  const placeholder = (name) => HINTS[name]?.[0] ?? "automatic";
  const fields = (...names) => names.map((name) => {
    const tag = LISTS.includes(name) ? "textarea" : "input";
    inputs[name] = name === "render" ? choice([["", "Never"], ...RENDER_MODES]) : h(PLAIN.includes(name) ? tag : `${tag}.code`, { spellcheck: "false" });
    return field(LABELS[name], inputs[name], HINTS[name]?.[1]);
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
      h("small", "Optional. Fill in only what the preview gets wrong, as a CSS selector such as h1 or div.story."),
      h("div.pairs", fields("title", "text", "published", "source", "author", "next_page")),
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
      input.placeholder = input.disabled ? "see the rule text" : placeholder(name);
      if (input.value || input.disabled) input.closest("details")?.setAttribute("open", "");
    }
    others.hidden = !otherKeys.length;
    others.textContent = `The rule text also sets ${otherKeys.join(", ")}. Saving keeps that.`;
  }

  const valueOf = (name, input) => (input.disabled ? null : LISTS.includes(name) ? lines(input.value) : input.value);
  const read = () => Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, valueOf(name, input)]));
  return { element, inputs, show, read };
}
