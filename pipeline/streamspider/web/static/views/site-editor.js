// Adds or edits a site. The rule text is the truth; the server folds the form's values into it.

import { get, post, remove } from "../api.js";
import { h } from "../dom.js";
import { action, empty, field, form, go, heading, notice, route, toast } from "../parts.js";
import { inFormWords, siteForm } from "./site-form.js";
import { showPreview } from "./site-preview.js";

const MOST_HOPS = 3; // from the start page to an article to show with a draft

function siteButtons(name) {
  const path = `sites/${encodeURIComponent(name)}`;
  async function fetchOlder() {
    go(route("tasks", (await post(`${path}/archive`)).id));
    return "This task fetches the older articles whenever the site has room.";
  }
  async function removeSite() {
    await remove(path);
    go(route("sites"));
    return `Removed ${name}. Its articles stay.`;
  }
  return [action("Fetch older articles", fetchOlder), action("Remove", removeSite, `Stop collecting ${name}? Its articles stay.`)];
}

function previewPane(currentDraft, explain) {
  const label = "Address of an article or a list";
  const url = h("input", { placeholder: label, "aria-label": label, spellcheck: "false" });
  const button = h("button", "Preview");
  const messages = h("div.stack",
    empty("Nothing to show yet", "See what would be kept from a page, and which of its links are followed."));
  let wantsArticle = false;

  async function work() {
    const goOn = wantsArticle;
    wantsArticle = false;
    messages.append(notice("info", "Fetching the page…"));
    const { text, form: values } = await currentDraft();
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
    messages.replaceChildren(showPreview(found, tryPage));
  }
  function tryPage(address) {
    url.value = address;
    button.click();
  }
  function findArticle() {
    wantsArticle = true;
    tryPage(url.value);
  }
  const element = form("form.card.beside", { work, messages, explain }, h("h2", "Preview"), h("div.row", url, button), messages);
  return { element, findArticle };
}

export async function siteEditorView(root, name) {
  const site = name ? await get(`sites/${encodeURIComponent(name)}`) : { text: "", version: 0 };
  const text = h("textarea.code", { rows: 22, spellcheck: "false", wrap: "off" });
  const textPane = field("Rules as YAML", text, "Every key may be used here. The form shows the common ones.");
  const [messages, draftMessages] = [h("div.stack"), h("div.stack")];
  const suggestButton = h("button", { type: "button", onclick: suggest }, "Suggest rules");
  const fields = siteForm([
    h("div.row", suggestButton, h("small", "Reads a few pages of the site, and fills in the rest.")), draftMessages,
  ]);
  const tabs = [["Form", true], ["Rule text", false]].map(([label, isForm]) =>
    h("button.small", { type: "button", onclick: () => switchTo(isForm) }, label));
  const explain = (message) => (textPane.hidden ? inFormWords(message) : message);
  const currentDraft = () => post("rules/edit", { text: text.value, form: textPane.hidden ? fields.read() : null });
  const preview = previewPane(currentDraft, explain);

  function show(draft, asForm) {
    text.value = draft.text;
    fields.show(draft);
    [textPane.hidden, fields.element.hidden] = [asForm, !asForm];
    [tabs[0].ariaPressed, tabs[1].ariaPressed] = [asForm, !asForm];
  }

  async function switchTo(asForm) {
    messages.replaceChildren();
    await currentDraft().then((draft) => show(draft, asForm), (error) => messages.append(notice("bad", error.message)));
  }

  async function suggest() {
    const typed = fields.read();
    suggestButton.disabled = true;
    draftMessages.replaceChildren(notice("info", "Reading the site, politely. This takes about a quarter of a minute…"));
    try {
      if (!typed.start?.length) throw new Error("enter the site's address first");
      const [delay, render] = [parseFloat(typed.delay), typed.render || "never"];
      const draft = await post("rules/suggest", { url: typed.start[0], delay: delay >= 0 ? Math.min(delay, 30) : 1, render });
      const mine = await currentDraft();
      show(await merged(mine, draft), true);
      draftMessages.replaceChildren(notice("good", "The empty fields are filled in. Check the preview, then save."));
      preview.findArticle();
    } catch (error) {
      draftMessages.replaceChildren(notice("bad", explain(error.message)));
    }
    suggestButton.disabled = false;
  }

  /** What the editor has set wins over the draft. */
  function merged(mine, draft) {
    const filled = (values) => Object.fromEntries(Object.entries(values).filter(([, value]) => value?.length));
    const onlyForm = !mine.other_keys.length && !Object.values(mine.form).includes(null);
    if (!name && onlyForm) return post("rules/edit", { text: draft.text, form: filled(mine.form) });
    const gaps = Object.entries(filled(draft.form)).filter(([key]) => key !== "name" && mine.form[key]?.length === 0);
    return post("rules/edit", { text: mine.text, form: Object.fromEntries(gaps) });
  }

  async function work() {
    const saved = await post("sites", { text: (await currentDraft()).text, replaces: site.version });
    const renamed = name && saved.name !== name;
    toast("good", renamed ? `Saved as a new site, ${saved.name}. ${name} is still there.` : `Saved. The rules of ${saved.name} are in force.`);
    go(route("sites"));
  }

  show(await post("rules/edit", { text: site.text }), true);
  fields.inputs.name.readOnly = Boolean(name);
  root.append(
    heading(name || "Add a site", name && siteButtons(name)),
    h("div.columns",
      form("form.card", { work, messages, explain },
        h("div.row.spread", h("h2", name ? `Rules, version ${site.version}` : "Rules"), h("div.row", tabs)),
        fields.element, textPane, messages,
        h("div.row", h("button.primary", "Save"), h("a.button", { href: route("sites") }, "Back"))),
      preview.element));
}
