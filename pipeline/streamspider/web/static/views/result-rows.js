// Stored items and pages, as Results lists them.

import { h } from "../dom.js";
import { moment, plural, relative } from "../format.js";
import { badge, facts, linkedFrom, outsideLink, route, table } from "../parts.js";
import { inDashboardWords } from "../wording.js";
import { taskLink } from "./task-table.js";

const keyOf = ({ task, url }) => `${task} ${url}`;

export function itemEntry(item) {
  const { article_id: id, fields, more_fields: more, url, task, fetched_at: fetched } = item;
  const entry = (...parts) => h("div.stack.tight.entry", { "data-key": keyOf(item) }, parts);
  const origin = [outsideLink(url), " · ", taskLink(task), ` · fetched ${relative(fetched)}`];
  const cut = more > 0 && h("small", `And ${plural(more, "more field")}, which a download has.`);
  if (!id) return entry(facts(Object.entries(fields)), cut, h("small", origin));
  return entry(
    h("h3.excerpt", { dir: "auto" }, h("a", { href: route("results", String(id)) }, fields.title || "Untitled")),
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

export const pageTable = (pages) => table([
  ["Page", (page) => [page.title && h("div.excerpt", page.title), h("small", outsideLink(page.url), page.redirect_to && ` → ${page.redirect_to}`), linkedFrom(page)], "name"],
  ["Result", (page) => [page.error ? [badge("failed"), h("small", inDashboardWords(page.error).slice(0, 300))] : [badge(String(page.status), "good"), remark(page)], rendering(page)], "name"],
  ["Task", (page) => taskLink(page.task), "name"],
  ["When", (page) => relative(page.fetched_at), "short"],
], pages, keyOf);
