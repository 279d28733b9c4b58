// Adds or edits a site.

import { get, post, remove } from "../api.js";
import { h, update } from "../dom.js";
import { action, form, go, heading, notice, route, toast } from "../parts.js";
import { hasUnsaved, isSame, keepUnsaved } from "../unsaved.js";
import { previewPane } from "./site-preview.js";
import { archiveLine, rereading } from "./site-progress.js";
import { editedRules } from "./site-rules.js";
import { suggestion } from "./site-suggest.js";

const NO_SITE = { text: "", version: 0 };
const pathOf = (name) => `sites/${encodeURIComponent(name)}`;
const formOf = (text) => post("rules/edit", { text });

async function savedSite(name) {
  try {
    return await get(pathOf(name));
  } catch (error) {
    if (error.status === 404) return NO_SITE;
    throw error;
  }
}

function siteButtons(name, onRemoved) {
  async function fetchOlder() {
    await post(`${pathOf(name)}/archive`);
    return "The older articles are fetched whenever the site has room.";
  }
  async function removeSite() {
    await remove(pathOf(name));
    onRemoved();
    go(route("sites"));
    return `Removed ${name}. Its articles stay.`;
  }
  return [action("Fetch older articles", fetchOlder), action("Remove", removeSite, `Stop collecting ${name}? Its articles stay.`)];
}

/** The ways on after a save was refused, because `theirs` is in force now. */
function waysOn(theirs, saveOver, open) {
  const button = (label, onclick) => h("button", { type: "button", onclick }, label);
  if (theirs === NO_SITE) return h("div", button("Add it again", saveOver));
  return h("div.stack",
    h("details", { open: true }, h("summary", `Their rules, version ${theirs.version}`), h("pre.code.theirs", theirs.text)),
    h("div.row", button("Save mine over theirs", saveOver), button("Discard mine, and edit theirs", open)));
}

export async function siteEditorView(root, name) {
  const key = name ? route("sites", name) : route("new-site");
  // Unsaved text is shown even if its site has been removed.
  const site = !name ? NO_SITE : await (hasUnsaved(key) ? savedSite(name) : get(pathOf(name)));
  let inForce = await formOf(site.text);
  let version = site.version; // that the text was made from
  let isFlagged = false;

  const [title, messages, state] = [h("h2"), h("div.stack"), h("div.stack")];
  const saveButton = h("button.primary", "Save");
  const rules = editedRules(messages);
  const preview = previewPane(rules);
  const reread = name && rereading(name);
  rules.belowStart.append(...suggestion({
    ...rules,
    isNew: !name,
    hasOwnText: () => Boolean(name) || rules.isTextTyped(),
    outdated: (mine) => (isFlagged || !isSame(mine.start?.[0], inForce.form.start?.[0])) && inForce.form,
  }, preview.findArticle));
  rules.nameInput.readOnly = Boolean(name);

  const read = () => ({ ...rules.read(), version });
  function write(draft) {
    rules.write(draft);
    setVersion(draft.version);
  }
  function setVersion(number) {
    version = number;
    title.textContent = version ? `Rules, version ${version}` : "Rules";
  }
  write({ ...inForce, version, asForm: true });
  const unsaved = keepUnsaved(key, { read, write, same: (one, other) => isSame([one.text, one.form], [other.text, other.form]) });

  async function save() {
    const typed = read();
    const saved = await post("sites", { text: (await rules.current()).text, replaces: version, name: name || undefined });
    const renamed = name && saved.name !== name;
    unsaved.saved(typed);
    toast("good", renamed ? `Saved as a new site, ${saved.name}. ${name} is still there.` : `Saved. The rules of ${saved.name} are in force.`);
    if (name && !renamed && saved.offer_reread) {
      await open(saved);
      reread.offer();
    } else if (root.isConnected) {
      go(route("sites"));
    }
  }
  async function open(stored) {
    inForce = await formOf(stored.text);
    write({ ...inForce, version: stored.version });
    unsaved.saved();
    messages.replaceChildren();
  }
  async function explainRefusal(error) {
    if (error.status !== 409) throw error;
    const theirs = name && (await savedSite(name));
    const isOvertaken = theirs && theirs.version !== version;
    const cause = !isOvertaken ? error.message : `someone has ${theirs === NO_SITE ? "removed" : "changed"} ${name} meanwhile`;
    messages.append(notice("bad", `${cause}. Nothing was saved, and what you typed is still here.`));
    if (!isOvertaken) return;
    function saveOver() {
      setVersion(theirs.version);
      saveButton.click();
    }
    messages.append(waysOn(theirs, saveOver, () => open(theirs)));
  }

  root.append(
    heading(name || "Add a site", name && [reread.button, siteButtons(name, () => unsaved.saved())]),
    state, ...(name ? [reread.element] : []), unsaved.notice,
    h("div.columns",
      form("form.card", { work: () => save().catch(explainRefusal), messages, explain: rules.explain },
        h("div.row.spread", title, h("div.row", rules.tabs)),
        rules.panes, messages,
        h("div.row", saveButton, h("a.button", { href: route("sites") }, "Back"))),
      preview.element));

  return async (status) => {
    const now = status.sites.find((one) => one.name === name);
    isFlagged = now?.warning_kind === "rules";
    const advice = "Press “Suggest rules”, or preview an article and press “Correct”.";
    const warning = now?.warning && notice("warn", isFlagged ? `${now.warning}. ${advice}` : now.warning);
    update(state, now && [warning, now.note && notice("info", now.note), archiveLine(now)]);
    if (now) await reread.follow();
  };
}
