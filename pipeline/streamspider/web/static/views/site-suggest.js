// Suggest rules. It replaces no value without saying so, and each can be had back.

import { post } from "../api.js";
import { h, update } from "../dom.js";
import { plural, sentence } from "../format.js";
import { notice } from "../parts.js";
import { isSame } from "../unsaved.js";
import { ARTICLE_FIELDS, LABELS } from "./site-form.js";

const MOST_DELAY = 30;
// Values that go together. A draft that leaves a rule empty means "automatic"; of a setting it says nothing.
const RULES = [["articles"], ["follow"], ...ARTICLE_FIELDS.map((name) => [name, `${name}_regex`])];
const SETTINGS = [["name"], ["every"], ["timezone"], ["render"]];

const valuesOf = (form, keys) => Object.fromEntries(keys.map((key) => [key, form[key]]));
const isEmpty = (values) => Object.values(values).every((value) => value?.length === 0);
const filled = (form) => Object.fromEntries(Object.entries(form).filter(([, value]) => value?.length));

/**
 * What to take from a draft, and where it differs from the editor's own values.
 * Those of the `earlier` draft are nobody's. Those that are `outdated` give way, but are listed.
 */
function compare(mine, draft, earlier, outdated) {
  const taken = {};
  const differences = [];
  for (const keys of [...RULES, ...SETTINGS]) {
    const [own, suggested] = [valuesOf(mine, keys), valuesOf(draft, keys)];
    const isRule = RULES.includes(keys);
    const isFree = isEmpty(own) || (earlier && isSame(own, valuesOf(earlier, keys)));
    const givesWay = isRule && outdated && !Object.values(own).includes(null) && isSame(own, valuesOf(outdated, keys));
    if (isFree || givesWay) Object.assign(taken, suggested);
    if (isRule && !isFree && !isSame(own, suggested)) differences.push({ name: keys[0], own, suggested, isTaken: givesWay });
  }
  return { taken, differences };
}

function differenceList(differences, rules, fail) {
  const element = h("div.stack");
  function words(values) {
    if (Object.values(values).includes(null)) return "see the rule text";
    return isEmpty(values) ? "automatic" : h("span.code", Object.values(values).flat().filter(Boolean).join("  "));
  }
  async function take(some, isTaken) {
    await rules.change(Object.assign({}, ...some.map((one) => (isTaken ? one.suggested : one.own))));
    for (const one of some) one.isTaken = isTaken;
    draw();
  }
  const button = (label, some, isTaken) => h("button.small", { type: "button", onclick: () => take(some, isTaken).catch(fail) }, label);
  const entry = (one) => h("div.correctable.entry", { "data-key": one.name },
    h("div", h("strong", LABELS[one.name]),
      h("small", one.isTaken ? "Before: " : "Yours, kept: ", words(one.own)),
      h("small", one.isTaken ? "Now: " : "Suggested: ", words(one.suggested))),
    !one.isTaken ? button("Use the suggestion", [one], true) : !Object.values(one.own).includes(null) && button("Put it back", [one], false));
  function draw() {
    const kept = differences.filter((one) => !one.isTaken);
    update(element, differences.map(entry), kept.length > 1 && h("div", button("Use all suggestions", kept, true)));
  }
  draw();
  return element;
}

function summary(differences) {
  const replaced = differences.filter((one) => one.isTaken).length;
  const kept = differences.length - replaced;
  return [
    "The suggested rules are filled in.",
    replaced && `They replace ${plural(replaced, "saved rule")}.`,
    kept && `${plural(kept, "rule")} of yours ${kept === 1 ? "differs, and is" : "differ, and are"} kept.`,
    "Check the preview, then save.",
  ].filter(Boolean).join(" ");
}

/** `rules` is the editor's. `onDraft(start)` is called when the form has the new rules. */
export function suggestion(rules, onDraft) {
  const messages = h("div.stack", { role: "status" });
  const button = h("button", { type: "button", onclick }, "Suggest rules");
  const fail = (error) => messages.append(notice("bad", rules.explain(error.message)));
  let earlier = null;

  async function suggest() {
    const { form: typed } = await rules.current();
    if (!typed.start?.length) throw new Error("enter the site's address first");
    const delay = parseFloat(typed.delay);
    const draft = await post("rules/suggest",
      { url: typed.start[0], delay: delay >= 0 ? Math.min(delay, MOST_DELAY) : 1, render: typed.render || "never" });
    const { form: mine } = await rules.current(); // the reader may have typed on
    const { taken, differences } = compare(mine, draft.form, earlier, rules.outdated(mine));
    if (!rules.isNew) delete taken.name;
    // A draft may name further start pages, without which its rules would miss sections.
    const ownStarts = mine.start.filter((url, index) => !index || !earlier?.start.slice(1).includes(url));
    taken.start = [...new Set([...ownStarts, ...draft.form.start.slice(1)])];
    // The draft's own text has its comments, and keys that the form lacks.
    if (rules.hasOwnText()) await rules.change(taken);
    else await rules.change(Object.assign(filled(mine), ...differences.map((one) => one.own), taken), draft.text);
    earlier = Object.fromEntries(Object.keys(taken).map((key) => [key, draft.form[key]]));
    messages.replaceChildren(h("div.stack",
      notice("good", summary(differences)),
      draft.notes?.length > 0 && h("ul.plain", draft.notes.map((note) => h("li", sentence(note)))),
      differences.length > 0 && differenceList(differences, rules, fail)));
    onDraft(typed.start[0]);
  }
  async function onclick() {
    button.disabled = true;
    const waiting = notice("info", "Reading the site, politely. This takes about half a minute…");
    for (const old of messages.querySelectorAll(".notice.bad")) old.remove();
    messages.prepend(waiting);
    await suggest().catch(fail);
    waiting.remove();
    button.disabled = false;
  }
  return [h("div.row", button, h("small", "Reads some pages of the site, and fills in the rest.")), messages];
}
