import { address, get } from "../api.js";
import { h, update } from "../dom.js";
import { moment, plural, relative } from "../format.js";
import { badge, choice, empty, facts, go, heading, notice, outsideLink, route, table } from "../parts.js";
import { taskLink } from "./task-table.js";

const PER_PAGE = 50;
// One call looks through a bounded stretch of the store. After this long, the reader decides.
const SEARCH_MS = 8000;
const KINDS = [["items", "Articles and items"], ["pages", "Pages"], ["failed", "Failed pages"]];

function item({ article_id: id, fields, url, task, fetched_at: fetched }) {
  const origin = [outsideLink(url), " · ", taskLink(task), ` · fetched ${relative(fetched)}`];
  if (!id) return h("div.stack.tight.entry", facts(Object.entries(fields)), h("small", origin));
  return h("div.stack.tight.entry",
    h("h3", { dir: "auto" }, h("a", { href: route("results", String(id)) }, fields.title || "Untitled")),
    h("small", [fields.source, fields.author, moment(fields.published)].filter(Boolean).join(" · ")),
    h("p.excerpt", { dir: "auto" }, fields.text),
    h("small", origin));
}

const remark = ({ verdict, duplicate_of: original }) =>
  (verdict && h("small", `Verdict: ${verdict}`)) || (original && h("small", "A copy of ", outsideLink(original)));

const rendering = ({ subrequests, refused, warning }) => subrequests !== null && [
  h("small", `Rendered, with ${plural(subrequests, "subrequest")}`),
  warning && h("small", `Warning: ${warning}`),
  refused.length > 0 && h("details", h("summary", h("small", `${refused.length} refused`)),
    refused.map(({ url, reason }) => h("div", h("small", `${url.slice(0, 200)}: ${reason}`)))),
];

const pageTable = (pages) => table([
  ["Page", (page) => [page.title, h("small", outsideLink(page.url), page.redirect_to && ` → ${page.redirect_to}`)], "name"],
  ["Result", (page) => [page.error ? [badge("failed"), h("small", page.error.slice(0, 300))] : [badge(String(page.status), "good"), remark(page)], rendering(page)], "name"],
  ["Task", (page) => taskLink(page.task), "name"],
  ["When", (page) => relative(page.fetched_at), "short"],
], pages);

function downloads({ kind, task }) {
  const formats = [["csv", "CSV"], ["jsonl", "JSON Lines"], ["parquet", "Parquet"], ...(kind === "items" ? [] : [["warc", "WARC"]])];
  const target = (format, unique) => address("api/export", { task, format, items: kind === "items", unique });
  const links = formats.map(([format, label]) => h("a.button", { href: target(format), download: true }, label));
  const onchange = (event) => links.forEach((link, at) => link.setAttribute("href", target(formats[at][0], event.target.checked)));
  return [
    h("small", `Download all ${kind === "items" ? "items" : "pages"}${task ? ` of ${task}` : ""}`),
    h("div.row", links, h("label.row", h("input", { type: "checkbox", onchange }), "Without copies")),
  ];
}

function searchForm(search) {
  const kind = choice(KINDS, { "aria-label": "Show" });
  const text = h("input", { type: "search", placeholder: "Words to look for", "aria-label": "Words to look for", value: search.text });
  const task = h("input", { placeholder: "Any task or site", "aria-label": "Task or site", list: "task-names", value: search.task });
  kind.value = search.kind;
  function onsubmit(event) {
    event.preventDefault();
    const wanted = route("results", "", { kind: kind.value, text: text.value.trim(), task: task.value.trim() });
    if (wanted === location.hash) dispatchEvent(new Event("hashchange"));
    else go(wanted);
  }
  kind.onchange = onsubmit;
  return h("form.row", { onsubmit }, kind, text, task, h("button.primary", "Search"));
}

export async function resultsView(root, _, query) {
  const asked = KINDS.find(([kind]) => kind === query.get("kind"))?.[0];
  const kind = asked ?? ((await get("items", { limit: 1 })).rows.length ? "items" : "pages");
  const search = { kind, text: query.get("text") ?? "", task: query.get("task") ?? "" };
  const [list, foot, names] = [h("div.stack"), h("div.stack"), h("datalist", { id: "task-names" })];
  root.append(heading("Results", downloads(search)), h("div.card", searchForm(search), names, list, foot));
  const rows = [];
  let cursor;

  async function loadMore() {
    const [wanted, until] = [rows.length + PER_PAGE, Date.now() + SEARCH_MS];
    update(foot, h("small", "Searching…"));
    let failure;
    try {
      do {
        const filters = { text: search.text, task: search.task, failed: kind === "failed" };
        const found = await get(kind === "items" ? "items" : "pages", { ...filters, before: cursor, limit: wanted - rows.length });
        rows.push(...found.rows);
        cursor = found.cursor;
        if (found.rows.length) update(list, kind === "items" ? rows.map(item) : pageTable(rows));
      } while (cursor !== null && rows.length < wanted && Date.now() < until && root.isConnected);
    } catch (error) {
      failure = notice("bad", error.message);
    }
    const filtered = search.text || search.task || kind === "failed";
    const more = failure ? "Try again" : rows.length < wanted ? "Search older results" : "Show more";
    if (cursor !== null) update(foot, failure, h("div.row", h("button", { onclick: loadMore }, more), h("small", `${rows.length} found so far`)));
    else if (rows.length) update(foot, h("small", `${plural(rows.length, "result")}, newest first`));
    else update(foot, filtered ? empty("Nothing matches") : empty("Nothing is stored yet", "Results show here as tasks and sites are crawled."));
  }

  loadMore();
  return ({ sites, schedules, tasks }) => {
    const ids = [...sites.map((site) => `site:${site.name}`), ...[...schedules, ...tasks.slice(-200)].map((one) => one.id)];
    update(names, ids.map((value) => h("option", { value })));
  };
}
