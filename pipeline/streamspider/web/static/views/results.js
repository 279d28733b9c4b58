// Searches what is stored. The search stands in the address, and a download holds what it finds.

import { address, get } from "../api.js";
import { h, update } from "../dom.js";
import { count, plural } from "../format.js";
import { choice, downloadLink, empty, go, heading, notice, route } from "../parts.js";
import { keep, kept } from "../place.js";
import { itemEntry, pageTable } from "./result-rows.js";

const PER_PAGE = 50;
const MOST_NAMES = 20;
// One call looks through a bounded stretch of the store. After this long, the reader decides.
const SEARCH_MS = 8000;
// Looking for newer results waits this many times as long as it last took.
const REST = 10;
const LONGEST_REST_MS = 10000;
const KINDS = [["items", "Articles and items"], ["pages", "Pages"], ["failed", "Failed pages"]];
const NOTHING = { rows: [], cursor: undefined, wanted: 0 };

const filters = ({ kind, text, task, unique }) => ({ text, task, unique, failed: kind === "failed" });
const isFiltered = (search) => Object.values(filters(search)).some(Boolean);
const ask = (search, before, limit) => get(search.kind === "items" ? "items" : "pages", { ...filters(search), before, limit });

function downloads(search, isOn) {
  const items = search.kind === "items";
  const formats = [["csv", "CSV"], ["jsonl", "JSON Lines"], ["parquet", "Parquet"], ...(items ? [] : [["warc", "WARC"]])];
  const link = ([format, label]) => isOn
    ? downloadLink(label, address("api/export", { ...filters(search), format, items }))
    : h("button", { disabled: true }, label);
  const what = `${search.kind === "failed" ? "failed " : ""}${items ? "items" : "pages"}`;
  return [
    h("small", `Download all ${what}`, search.task && ` of ${search.task}`, search.text && " that match"),
    h("div.row", formats.map(link)),
  ];
}

function searchForm(search) {
  const kind = choice(KINDS, { "aria-label": "Show", onchange: onsubmit });
  const text = h("input", { type: "search", placeholder: "Words to look for", "aria-label": "Words to look for", value: search.text });
  const task = h("input", { placeholder: "Any task or site", "aria-label": "Task or site", list: "task-names", value: search.task });
  const unique = h("input", { type: "checkbox", "aria-label": "Without copies", checked: search.unique, onchange: onsubmit });
  kind.value = search.kind;
  function onsubmit(event) {
    event.preventDefault();
    const wanted = route("results", "", { kind: kind.value, text: text.value.trim(), task: task.value.trim(), unique: unique.checked });
    if (wanted === location.hash) dispatchEvent(new Event("hashchange"));
    else go(wanted);
  }
  return h("form.row", { onsubmit }, kind, text, task, h("label.check", unique, "Without copies"), h("button.primary", "Search"));
}

export async function resultsView(root, _, query) {
  const asked = KINDS.find(([kind]) => kind === query.get("kind"))?.[0] ?? kept("kind");
  const kind = asked ?? ((await get("items", { limit: 1 })).rows.length ? "items" : "pages");
  keep("kind", kind);
  const search = { kind, text: query.get("text") ?? "", task: query.get("task") ?? "", unique: query.get("unique") === "true" };
  const [files, news, list, foot] = ["div.row", "div.stack", "div.stack", "div.stack"].map((selector) => h(selector));
  const names = h("datalist", { id: "task-names" });
  root.append(heading("Results", files), h("div.card", searchForm(search), names, news, list, foot));
  let shown = kept("shown") ?? NOTHING;
  let failure = null;
  let [isBusy, hasNewer, due] = [false, false, 0];
  let turn = 0; // grows with each load, so that an overtaken one is dropped

  /** Adds a page of rows to those of `from`. Unless `quietly`, they show as they are found. */
  async function load(from, quietly = false) {
    const [mine, until] = [++turn, Date.now() + SEARCH_MS];
    const isCurrent = () => mine === turn && root.isConnected;
    let found = { ...from, wanted: from.rows.length + PER_PAGE };
    isBusy = !quietly;
    draw();
    try {
      do {
        const step = await ask(search, found.cursor, found.wanted - found.rows.length);
        if (!isCurrent()) return;
        failure = null;
        found = { ...found, ...step, rows: [...found.rows, ...step.rows] };
        if (!quietly) show(found);
      } while (found.cursor !== null && found.rows.length < found.wanted && Date.now() < until);
      if (quietly && isBeingRead()) return;
      if (from === NOTHING) hasNewer = false;
      show(found);
    } catch (error) {
      if (!isCurrent()) return;
      failure = error;
    }
    isBusy = false;
    draw();
  }

  function show(found) {
    shown = found;
    keep("shown", shown);
    draw();
  }

  function ending() {
    const { rows, cursor, wanted, warning } = shown;
    if (cursor === null && !isBusy) {
      if (rows.length) return h("small", `${plural(rows.length, "result")}, the last fetched first`);
      if (warning) return notice("bad", warning);
      return isFiltered(search) ? empty("Nothing matches") : empty("Nothing is stored yet", "Results show here as tasks and sites are crawled.");
    }
    const label = isBusy ? "Searching…" : failure ? "Try again" : rows.length < wanted ? "Search older results" : "Show more";
    return h("div.row", h("button", { onclick: () => isBusy || load(shown) }, label), h("small", `${count(rows.length)} found so far`));
  }

  function draw() {
    update(files, downloads(search, !failure && (shown.rows.length > 0 || Boolean(shown.cursor))));
    update(news, hasNewer && h("div.row", h("button", { onclick: () => load(NOTHING) }, "There are newer results: show them")));
    update(list, shown.rows.length > 0 && (kind === "items" ? shown.rows.map(itemEntry) : pageTable(shown.rows)));
    update(foot, h("div.stack", failure && notice("bad", failure.message)), ending());
  }

  /** Then the list stays still. */
  const isBeingRead = () =>
    shown.rows.length > PER_PAGE || list.getBoundingClientRect().top < 0 || list.matches(":focus-within") || list.contains(getSelection().anchorNode);

  async function follow() {
    if (shown.cursor === undefined) return load(NOTHING, true); // the first try failed
    const [mine, known] = [turn, new Set(shown.rows.map((row) => JSON.stringify(row)))];
    const newest = await ask(search, undefined, PER_PAGE).catch((error) => error);
    if (mine !== turn) return;
    failure = newest instanceof Error ? newest : null;
    const differs = !failure && (newest.rows.some((row) => !known.has(JSON.stringify(row))) || (!known.size && newest.warning !== shown.warning));
    if (differs && !isBeingRead()) return load(NOTHING, true);
    hasNewer ||= differs;
    draw();
  }

  if (shown === NOTHING) load(NOTHING);
  else draw();
  let tasks = []; // only to suggest their names, so a failure does no harm
  get("task-list", { unfinished: MOST_NAMES, finished: MOST_NAMES })
    .then(({ unfinished, finished }) => { tasks = [...unfinished, ...finished].map((row) => row.task); }, () => {});
  return ({ sites, schedules }) => {
    const ids = [...sites.map((site) => `site:${site.name}`), ...[...schedules, ...tasks].map((one) => one.id)];
    update(names, ids.map((value) => h("option", { value })));
    if (isBusy || Date.now() < due) return;
    const began = Date.now();
    due = Infinity;
    follow().finally(() => { due = Date.now() + Math.min(REST * (Date.now() - began), LONGEST_REST_MS); });
  };
}
