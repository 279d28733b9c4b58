// Corrects a field by a click on its element. The server drafts the rule, and tries it on other articles.

import { post } from "../api.js";
import { h } from "../dom.js";
import { moment, plural } from "../format.js";
import { choice, notice, outsideLink } from "../parts.js";
import { LABELS } from "./site-form.js";
import { clickablePage } from "./site-page.js";

const PARTS = [
  ["title", "the title"], ["text", "a paragraph of the text"], ["published", "the publish time"],
  ["source", "the source"], ["author", "the author"], ["remove", "what to cut from the text"],
];
const EDGE = 90; // letters shown of each end of a long value

export function shownValue(name, value) {
  if (name !== "published") return value;
  return /[+-]\d\d:\d\d$/.test(value) ? moment(value) : `${moment(value)} (the page names no time zone)`;
}

function brief(name, value) {
  const letters = [...shownValue(name, value)];
  if (letters.length < 3 * EDGE) return letters.join("");
  return `${letters.slice(0, EDGE).join("")} … ${letters.slice(-EDGE).join("")} (${plural(value.split("\n").length, "paragraph")})`;
}

function outcome(name, picked) {
  const other = ({ url, value }) => h("li", outsideLink(url, value === null ? "Nothing found" : brief(name, value)));
  return [
    h("p.notice.good", { dir: "auto" }, h("strong", `${LABELS[name]}: `), brief(name, picked.value)),
    picked.doubts.map((doubt) => notice("warn", doubt)),
    picked.others.length > 0 && h("div", h("small", "On other articles of the site"), h("ul.plain", picked.others.map(other))),
    h("small", "The rule: ", h("span.code", picked.selector)),
  ];
}

/** Returns `pick(place, url, field)`, which ends when the reader is done, and tells if a rule was changed. */
export function picker(rules) {
  let last = {}; // the fetched page serves for one field after another

  async function currentText() {
    const { text, form } = await rules.current();
    return { text: form.start?.length === 0 ? null : text, settings: [form.start, form.render, form.articles] };
  }
  async function outlineOf(url) {
    const { text, settings } = await currentText();
    const key = JSON.stringify([url, settings]);
    if (last.key !== key) last = { key, outline: await post("rules/outline", { url, text }) };
    return last.outline;
  }
  async function use(field, { selector, regex }) {
    if (field !== "remove") return rules.change({ [field]: selector, [`${field}_regex`]: regex });
    const { form } = await rules.current();
    if (form.remove === null) throw new Error(`add ${selector} under “remove” in the rule text, which the form cannot change`);
    return rules.change({ remove: [...new Set([...form.remove, selector])] });
  }

  return (place, url, firstField) => new Promise((done) => {
    const part = choice(PARTS, { "aria-label": "What to correct", onchange: forget });
    const result = h("div.stack", { role: "status" }, notice("info", "Reading this article and a few others…"));
    const button = (selector, label, onclick) => h(selector, { type: "button", onclick }, label);
    const cancel = button("button", "Cancel", () => done(false));
    const buttons = h("div.row", cancel);
    const pane = h("div.stack", { onkeydown }, h("label.row", "Click", part), buttons, result);
    const fail = (error) => result.replaceChildren(notice("bad", rules.explain(error.message)));
    let page, outline;
    let clicks = 0; // so that a late answer is dropped

    function onkeydown({ key }) {
      if (key === "Escape") done(false);
    }
    function forget() {
      clicks++;
      page?.mark([]);
      buttons.replaceChildren(cancel);
      if (page) result.replaceChildren(h("small", "Or move with the arrow keys, and press Enter. The page is shown without its pictures and styles."));
    }
    async function choose(piece) {
      forget();
      const [mine, field] = [clicks, part.value];
      page.mark([piece]);
      try {
        const picked = await post("rules/pick", { page: outline.page, piece, field, text: (await currentText()).text });
        if (mine !== clicks) return;
        page.mark(picked.pieces);
        result.replaceChildren(h("div.stack.picked", outcome(field, picked)));
        const takeMore = picked.around !== null && button("button", "Take in more", () => choose(picked.around).then(page.focus));
        const take = button("button.primary", "Use this", () => use(field, picked).then(() => done(true), fail));
        buttons.prepend(...[take, takeMore].filter(Boolean));
      } catch (error) {
        if (mine !== clicks) return;
        if (error.status !== 404) return fail(error);
        last = {};
        await open();
        result.prepend(notice("warn", "The server no longer had this page, so it was read again. Click once more."));
      }
    }
    async function open() {
      try {
        outline = await outlineOf(url);
      } catch (error) {
        return fail(error);
      }
      page?.element.remove();
      page = clickablePage(outline.pieces, choose);
      if (outline.cut) page.element.append(notice("warn", "The rest of this long page is not shown."));
      buttons.before(page.element);
      forget();
      page.focus();
    }

    part.value = firstField;
    place.replaceChildren(pane);
    cancel.focus();
    open();
  });
}
